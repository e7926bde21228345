#!/bin/dash
# shellcheck shell=dash
# /bin/sh of the qemu image. The kernel refuses to execute an aarch64 program, and glibc's execvp then
# runs `/bin/sh PROGRAM ARGUMENT...`, which lands here.
if [ -f "${1-}" ]; then
    case $(/usr/bin/od -An -tx1 -N20 -w20 -- "$1") in
    # The oldest 64-bit core in common use, so that a program that needs a newer one fails here too.
    " 7f 45 4c 46 "*" b7 00") exec /usr/bin/qemu-aarch64 -cpu cortex-a53 "$@" ;;
    esac
fi
exec /bin/dash "$@"
