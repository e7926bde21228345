#!/bin/sh
# Process 1 of every container. Arguments: NAME=VALUE... PROGRAM ARGUMENT...
# The kill below must never reach beyond the container.
[ $$ = 1 ] || { echo "the container has no process namespace of its own" >&2; exit 125; }
umask 022
# Standard input closes when shipmatrix terminates for any reason; EOF then kills the container.
exec 3<&0 </dev/null
{ read -r _ <&3; kill -s KILL -- -1; } >/dev/null 2>&1 &
echo shipmatrix-container-started >&2
# Not exec: process 1 ignores signals such as abort()'s, and has orphans to reap.
/usr/bin/env -i "$@" 3<&-
exit $?
