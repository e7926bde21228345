#!/bin/bash
# Writes a minimal mock of MacOSX.sdk to /out, with one framework that the built-in stubs lack.
set -eu
framework=System/Library/Frameworks/Chime.framework
cd /out
mkdir -p usr/{include,lib} $framework/Versions/A/Headers
cp /opt/zig/lib/zig/libc/darwin/libSystem.tbd usr/lib
for library in c m iconv; do ln -s libSystem.tbd usr/lib/lib$library.tbd; done
echo 'typedef int pitch_t;' >usr/include/pitch.h
printf '#include <pitch.h>\npitch_t ChimePitch(void);\n' >$framework/Versions/A/Headers/Chime.h
ln -s Versions/A/Headers $framework/Headers
cat >$framework/Chime.tbd <<END
--- !tapi-tbd
tbd-version: 4
targets: [ x86_64-macos, arm64-macos ]
install-name: '/$framework/Versions/A/Chime'
exports:
  - targets: [ x86_64-macos, arm64-macos ]
    symbols: [ _ChimePitch ]
...
END
