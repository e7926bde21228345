#!/bin/bash
# Writes two layers of an image like Valve's SDK: Debian 11 with a merged /usr, and an overlay.
set -eu
create_tar() { tar --sort=name --mtime=@0 --owner=0 --group=0 "$@"; }
mkdir -p /tmp/{lower/etc,upper/etc}
ln -s usr/{bin,lib,lib64,sbin} /tmp/lower
echo old | tee /tmp/lower/etc/base-name >/tmp/lower/etc/removed
create_tar -cf /out/lower.tar --transform 's,^\(bin\|lib\|lib64\|sbin\)\(/\|$\),usr/\1\2,S' -C / bin lib lib64 sbin usr
create_tar -rf /out/lower.tar -C /tmp/lower .
echo "the studio's SDK" >/tmp/upper/etc/base-name
touch /tmp/upper/etc/.wh.removed
create_tar -c -C /tmp/upper . | gzip -n >/out/upper.tar.gz
