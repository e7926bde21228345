#!/bin/sh
# Regenerates this directory and docs/errors.md from the command's own definitions.
set -eu
cd "$(dirname "$0")"
cargo build --workspace --bin shipmatrix
shipmatrix=${CARGO_TARGET_DIR:-../target}/debug/shipmatrix

mkdir -p completions
"$shipmatrix" completions bash >completions/shipmatrix.bash
"$shipmatrix" completions zsh >completions/_shipmatrix
"$shipmatrix" completions fish >completions/shipmatrix.fish
"$shipmatrix" completions powershell >completions/_shipmatrix.ps1
"$shipmatrix" man >shipmatrix.1
"$shipmatrix" schema matrix >matrix.schema.json
"$shipmatrix" schema recipe >recipe.schema.json

introduction=$(sed '/^## /,$d' ../docs/errors.md)
tables=$(cargo run --quiet --package shipmatrix-model --example error_reference)
printf '%s\n%s\n' "$introduction" "$tables" >../docs/errors.md
