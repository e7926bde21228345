#!/bin/sh
# Packs the headers and x86-64 libraries of one Windows installer in /src into /out/files.tar.
set -eu
mkdir /tmp/files
msiextract --directory /tmp/files "/src/$1" >/dev/null
cd /tmp/files
find . -type f \( -ipath '*/include/*' -o -ipath '*/lib/*/x64/*' \) -print0 | tar --null -T - -cf /out/files.tar
