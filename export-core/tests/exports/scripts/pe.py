"""Prints what pefile finds in a Windows executable, as JSON."""

import json
import sys

import pefile

pe = pefile.PE(sys.argv[1])
fixed = pe.VS_FIXEDFILEINFO[0]
strings = next(info for info in pe.FileInfo[0] if info.Key == b"StringFileInfo").StringTable[0].entries
json.dump(
    {
        "subsystem": pe.OPTIONAL_HEADER.Subsystem,
        "version": [*divmod(fixed.FileVersionMS, 65536), *divmod(fixed.FileVersionLS, 65536)],
        "flags": fixed.FileFlags,
        "strings": {name.decode(): text.decode() for name, text in strings.items()},
        # A tiny program is mostly zeros, which pefile finds suspicious.
        "warnings": [warning for warning in pe.get_warnings() if not warning.startswith("Byte 0x")],
    },
    sys.stdout,
)
