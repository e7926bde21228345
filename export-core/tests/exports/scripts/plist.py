"""Prints a property list as JSON, with its data in hex."""

import json
import plistlib
import sys

with open(sys.argv[1], "rb") as file:
    json.dump(plistlib.load(file), sys.stdout, default=bytes.hex)
