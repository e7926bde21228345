#!/bin/bash
# Installs the committed shipmatrix in both ways, from `cargo package`'s crates and with `cargo install --git`.
# Each must then release a project as an unprivileged user, after the checkout is deleted.
# Arguments, such as --debug, go to Cargo.
set -euo pipefail
repository=$(cd "$(dirname "$0")/.." && pwd)
work_directory=$(mktemp -d)
trap 'rm -rf "$work_directory"' EXIT
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$repository/target/install}
git clone --quiet "$repository" "$work_directory/checkout"
cp -r "$work_directory/checkout/fixtures/tiny" "$work_directory/project"

cargo install --locked --git "file://$work_directory/checkout" --root "$work_directory/from-git" "$@" shipmatrix

cargo package --manifest-path "$work_directory/checkout/Cargo.toml" --workspace \
    --exclude shipmatrix-bench --exclude shipmatrix-fuzz --no-verify --target-dir "$work_directory/packaged"
mkdir "$work_directory/crates"
patches=()
for crate in "$work_directory"/packaged/package/*.crate; do
    tar -xf "$crate" -C "$work_directory/crates"
    crate_directory=$(basename "$crate" .crate)
    # The unpacked crates replace their registry versions.
    [[ ${crate_directory%-*} == shipmatrix ]] ||
        patches+=(--config "patch.crates-io.${crate_directory%-*}.path='$work_directory/crates/$crate_directory'")
done
rm -rf "$work_directory/checkout"
cd "$work_directory"/crates/shipmatrix-[0-9]*
cargo metadata --format-version=1 "${patches[@]}" >/dev/null
cargo install --locked --path . --root "$work_directory/from-crates" "${patches[@]}" "$@"
cd "$work_directory/project"
rm -rf "$work_directory/crates" "$work_directory/packaged"

for method in from-git from-crates; do
    "$repository/tests/run-as-other-user.sh" "$work_directory" \
        "$work_directory/$method/bin/shipmatrix" build --out "$work_directory/$method/release"
done
cmp "$work_directory"/from-{git,crates}/release/tiny-1.0.0-linux-x86_64.tar.gz
echo "Both installations produce identical archives."
