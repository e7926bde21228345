#!/bin/sh
# Runs a Windows program in a copy of the cached prefix, which is deleted with the container.
set -eu
mkdir "$WINEPREFIX"
tar -xf /opt/wine-prefix/prefix.tar --no-same-owner -C "$WINEPREFIX"
exec /usr/lib/wine/wine64 "$@"
