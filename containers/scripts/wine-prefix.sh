#!/bin/sh
# Makes a Wine prefix, and packs it into /out/prefix.tar.
set -eu
wine=/usr/lib/wine/wine64
$wine wineboot.exe --init
# Wine's own fixed display mode stands in for Xvfb's, whose refresh rate of zero makes winit panic.
for extension in UseXRandR UseXVidMode; do
    $wine reg.exe add 'HKCU\Software\Wine\X11 Driver' /v $extension /d N /f
done
/usr/lib/wine/wineserver64 --kill
/usr/lib/wine/wineserver64 --wait
cd "$WINEPREFIX"
[ -s system.reg ]
echo disable >.update-timestamp
# Nearly all of a prefix is copies of Wine's own files. As links they cost each run nothing.
find drive_c/windows -type f | while read -r copy; do
    original=/usr/lib/x86_64-linux-gnu/wine/x86_64-windows/${copy##*/}
    if cmp -s "$copy" "$original"; then ln -sf "$original" "$copy"; fi
done
tar -cf /out/prefix.tar --exclude ./wineserver .
