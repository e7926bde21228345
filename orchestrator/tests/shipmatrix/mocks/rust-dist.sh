#!/bin/bash
# Packages the image's Rust toolchain as rustup components of the nightly channel.
set -eu
host=x86_64-unknown-linux-gnu
pack_component() {
    local component=$1
    shift
    tar --sort=name --mtime=@0 --owner=0 --group=0 --transform "s,^,$component-nightly-$host/$component/,S" -c "$@"
}
mkdir /tmp/share
echo 'from the dist server' >/tmp/share/origin
cd /opt/rust
pack_component rustc bin/rustc lib/*.so* lib/rustlib/$host/bin -C /tmp share >/out/rustc
pack_component rust-std lib/rustlib/$host/lib >/out/rust-std
pack_component cargo bin/cargo | xz -0 >/out/cargo
