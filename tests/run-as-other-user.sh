#!/bin/bash
# run-as-other-user.sh DIRECTORY COMMAND...
# Runs a command in a different environment: with an empty cache in DIRECTORY, and another umask, time zone and locale.
# As root, it runs the command as an unprivileged user who owns DIRECTORY and a copy of Cargo.
set -euo pipefail
directory=$1
shift
export SHIPMATRIX_CACHE=$directory/home/cache TZ=Pacific/Chatham LANG=tr_TR.UTF-8 SOURCE_DATE_EPOCH=1
umask 077
((EUID == 0)) || exec "$@"

nobody_id=65534
if [[ ! -d $directory/home/bin ]]; then
    sysroot=$(rustc --print sysroot)
    mkdir -p "$directory"/home/{bin,lib}
    cp "$sysroot"/bin/{cargo,rustc} "$directory/home/bin"
    cp "$sysroot"/lib/*.so* "$directory/home/lib"
    chown -R $nobody_id:$nobody_id "$directory"
fi
engine_group=$(stat --format=%g /var/run/docker.sock 2>/dev/null || echo $nobody_id)
export HOME=$directory/home CARGO_HOME=$directory/home/cargo PATH=$directory/home/bin:$PATH
exec setpriv --reuid=$nobody_id --regid=$nobody_id --groups="$engine_group" "$@"
