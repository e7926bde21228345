#!/bin/sh
# Runs `micromamba create` on conda-forge, with all its state in the working directory and downloads in ./downloads.
# Arguments: PLATFORM CREATE-ARGUMENT... Exits 127 when this machine has no micromamba.
set -eu
command -v micromamba >/dev/null || { echo "micromamba is not installed" >&2; exit 127; }
platform=$1
shift
# Solve for the build image, not for this machine.
export CONDA_OVERRIDE_GLIBC=2.31 CONDA_OVERRIDE_LINUX=5.10 CONDA_OVERRIDE_ARCHSPEC=x86_64 CONDA_OVERRIDE_CUDA=
export MAMBA_ROOT_PREFIX="$PWD" CONDA_PKGS_DIRS="$PWD/packages" XDG_CACHE_HOME="$PWD/cache"
mkdir -p downloads
micromamba create --yes --quiet --prefix "$PWD/unused" --override-channels --channel conda-forge \
    --platform "$platform" --no-pin "$@"
# Keep the channel's index for the next call, but not the copies that micromamba unpacks.
find packages -name cache -prune -o -type f -name '*.conda' -exec mv {} downloads \;
find packages -mindepth 1 -maxdepth 1 ! -name cache -exec rm -rf {} +
rm -rf unused
