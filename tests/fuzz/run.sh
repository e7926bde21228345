#!/bin/bash
# run.sh SECONDS [TARGET...]
# Seeds the corpus with small files of each format, then fuzzes each target for SECONDS. Needs cargo-fuzz.
set -euo pipefail
cd "$(dirname "$0")/../.."
seconds=$1
shift
repository=$PWD corpus=$PWD/tests/fuzz/corpus work_directory=$PWD/target/fuzz-seeds

add_seeds() {
    mkdir -p "$corpus/$1"
    cp "${@:2}" "$corpus/$1"
}

generate_corpus() {
    [[ -d $work_directory/tools ]] ||
        micromamba create --quiet --yes --prefix "$work_directory/tools" --channel conda-forge lld llvm-tools
    mkdir -p "$work_directory/game/assets"
    cd "$work_directory/game"
    PATH=$work_directory/tools/bin:$PATH sh "$repository/export-core/tests/exports/scripts/programs.sh" 2>/dev/null
    echo level >assets/level.txt
    read -r sha256 _ < <(sha256sum launcher.elf)
    echo "rows.linux-x86_64.appimage-runtime = { path = 'launcher.elf', sha256 = '$sha256' }" >shipmatrix.toml
    printf '\0asm\1\0\0\0\2\11\1\3env\1f\0\0\5\3\1\0\1' >engine.wasm
    add_seeds binaries engine.{elf,dwarf,exe,x86_64,arm64,wasm} libextra.dylib /bin/true
    add_seeds engines engine.{elf,dwarf,exe,x86_64,arm64}
    local export=(cargo run --quiet --release --manifest-path "$repository/Cargo.toml" -- export --id a.b --version 1.0.0)
    for layout in single folder depot; do
        for kind in elf exe arm64; do
            "${export[@]}" --name "$layout" --layout "$layout" --engine "engine.$kind" --launcher "launcher.$kind" \
                --package archive --package appimage --out ../exports &>/dev/null
        done
    done
    "${export[@]}" --name site --engine engine.wasm --out ../exports &>/dev/null
    add_seeds archives ../exports/*
    tar -xf ../exports/depot-*-linux-x86_64.tar.gz --strip-components=1 --wildcards '*/shipmatrix-launch.json'
    cd "$repository"
    add_seeds payload "$work_directory"/game/shipmatrix-launch.json "$work_directory"/exports/single-*{x86_64,.exe}
    add_seeds changelog CHANGELOG.md
    add_seeds matrix orchestrator/tests/version-1/MATRIX.json
    add_seeds recipe fixtures/game/shipmatrix.toml fixtures/tiny/shipmatrix.lock
    add_seeds scenario fixtures/game/selftest/smoke.json
}

[[ -d $corpus ]] || generate_corpus
targets=("$@")
(($#)) || mapfile -t targets < <(cargo fuzz list --fuzz-dir tests/fuzz)
for target in "${targets[@]}"; do
    # With no sanitizer it runs on stable Rust. Overflow checks are on.
    cargo fuzz run --fuzz-dir tests/fuzz --sanitizer none "$target" -- -max_total_time="$seconds" -timeout=10
done
