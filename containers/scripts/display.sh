#!/bin/sh
# Runs a program on a new display, with both of its outputs on standard output. Twice a second, standard error
# gets a screenshot of its largest window: an XWD file, gzipped, in base64, between two marker lines.
set -u
mkfifo /tmp/display-ready
Xvfb -displayfd 3 -screen 0 1920x1200x24 -br -noreset -nolisten tcp 3>/tmp/display-ready 2>/tmp/display-log &
read -r number </tmp/display-ready || { cat /tmp/display-log >&2; exit 125; }
export DISPLAY=":$number"
echo shipmatrix-display-ready >&2

# Wine's own console and desktop are not the game's.
list_windows_by_size() {
    xwininfo -root -children | grep -v -e '("conhost.exe" ' -e '("explorer.exe" ' |
        sed -n 's/^ *\(0x[0-9a-f]*\) .*) *\([0-9]*\)x\([0-9]*\)[-+].*/\1 \2 \3/p' |
        while read -r id width height; do echo "$((width * height)) $id"; done | sort -rn
}

capture_frame() {
    list_windows_by_size | while read -r _ id; do
        # A message box means that the game failed to start.
        if xprop -id "$id" _NET_WM_WINDOW_TYPE | grep -q _DIALOG; then continue; fi
        # This fails on a window that is not on the screen.
        xwd -silent -nobdrs -id "$id" >/tmp/display-frame || continue
        echo shipmatrix-frame-begin
        gzip -1 </tmp/display-frame | base64 -w 16384
        echo shipmatrix-frame-end
        break
    done
}

while sleep 0.5; do capture_frame; done >&2 2>/dev/null &
# Unlike the shell, env passes an aarch64 program to qemu-sh.sh.
exec env "$@" 2>&1
