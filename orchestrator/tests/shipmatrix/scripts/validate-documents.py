"""Validates an SBOM and a provenance statement against the schemas that Debian's packages provide."""

import glob
import os
import subprocess
import sys

from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
from google.protobuf import json_format

sbom, statement = (open(path, encoding="utf-8").read() for path in sys.argv[1:])
if error := JsonStrictValidator(SchemaVersion.V1_6).validate_str(sbom):
    sys.exit(str(error))

# in-toto and SLSA publish their schemas as protocol buffers. The parser rejects unknown fields and wrong types.
[root] = glob.glob("/usr/share/gocode/src/github.com/in-toto/attestation/protos")
names = ["v1/statement", "v1/resource_descriptor", "predicates/provenance/v1/provenance"]
os.chdir(root)
subprocess.run(["protoc", "--python_out=/tmp", *(f"in_toto_attestation/{name}.proto" for name in names)], check=True)
sys.path.insert(0, "/tmp")
from in_toto_attestation.predicates.provenance.v1.provenance_pb2 import Provenance
from in_toto_attestation.v1.statement_pb2 import Statement

parsed = json_format.Parse(statement, Statement())
provenance = json_format.Parse(json_format.MessageToJson(parsed.predicate), Provenance())

# Requirements of the specifications that protocol buffers cannot express.
assert parsed.type == "https://in-toto.io/Statement/v1"
assert parsed.predicate_type == "https://slsa.dev/provenance/v1"
assert parsed.subject and all(subject.digest for subject in parsed.subject)
definition = provenance.build_definition
assert definition.build_type and definition.external_parameters and provenance.run_details.builder.id
assert all(dependency.digest for dependency in definition.resolved_dependencies)
