//! The cross-compiling scripts of the build image, and the environment that points Cargo at them.

use shipmatrix_model::{LayerPins, Origin, compute_cache_key};
use std::collections::BTreeMap;

macro_rules! embed_file {
    ($path:literal) => {
        embed_file!($path, $path)
    };
    ($path:literal, $source:literal) => {
        ($path, include_str!(concat!("../toolchain/", $source)))
    };
}

/// Each file's path under `/opt/shipmatrix`, and its text. Those under `bin/` are executable.
pub const FILES: &[(&str, &str)] = &[
    embed_file!("bin/link-linux-aarch64"),
    embed_file!("bin/link-macos"),
    embed_file!("bin/link-windows"),
    embed_file!("bin/llvm-rc"),
    embed_file!("bin/rustc-wrapper"),
    embed_file!("bin/windows-cmake"),
    embed_file!("cross.cmake"),
    embed_file!("kits.sh"),
    embed_file!("libc++.flags"),
    embed_file!("linux/libgcc_s.map"),
    embed_file!("macos/MacOSX.sdk/SDKSettings.json"),
    embed_file!("macos/frameworks"),
    embed_file!("macos/libraries"),
    embed_file!("macos/stubs.sh"),
    embed_file!("windows/imports.sh"),
    embed_file!("windows/libraries"),
    embed_file!("windows/msvc.s"),
    embed_file!("windows/pdb.sh"),
    embed_file!("windows/runtime.sh"),
    // These two scripts dispatch on the name that they are invoked as.
    embed_file!("bin/llvm-ar", "bin/llvm-tool"),
    embed_file!("bin/llvm-dlltool", "bin/llvm-tool"),
    embed_file!("bin/llvm-lib", "bin/llvm-tool"),
    embed_file!("bin/llvm-ranlib", "bin/llvm-tool"),
    embed_file!("bin/aarch64-apple-darwin-cc", "bin/cc"),
    embed_file!("bin/aarch64-apple-darwin-c++", "bin/cc"),
    embed_file!("bin/aarch64-apple-ios-cc", "bin/cc"),
    embed_file!("bin/aarch64-apple-ios-c++", "bin/cc"),
    embed_file!("bin/aarch64-unknown-linux-gnu-cc", "bin/cc"),
    embed_file!("bin/aarch64-unknown-linux-gnu-c++", "bin/cc"),
    embed_file!("bin/wasm32-unknown-unknown-cc", "bin/cc"),
    embed_file!("bin/wasm32-unknown-unknown-c++", "bin/cc"),
    embed_file!("bin/x86_64-apple-darwin-cc", "bin/cc"),
    embed_file!("bin/x86_64-apple-darwin-c++", "bin/cc"),
    embed_file!("bin/x86_64-pc-windows-msvc-cc", "bin/cc"),
    embed_file!("bin/x86_64-pc-windows-msvc-c++", "bin/cc"),
    embed_file!("bin/x86_64-unknown-linux-gnu-cc", "bin/cc"),
    embed_file!("bin/x86_64-unknown-linux-gnu-c++", "bin/cc"),
];

/// Files and variables for images with a matching layer only, so that editing them changes no other digest.
struct Extension {
    matches_layer: fn(&str) -> bool,
    files: &'static [(&'static str, &'static str)],
    environment: &'static str,
}

const EXTENSIONS: [Extension; 3] = [
    Extension {
        matches_layer: |layer| layer.starts_with("msvc"),
        files: &[
            embed_file!("bin/clang-cl"),
            embed_file!("bin/lld-link"),
            embed_file!("bin/rustc-msvc"),
            embed_file!("msvc.cmake"),
        ],
        environment: include_str!("../toolchain/msvc.environment"),
    },
    Extension {
        matches_layer: |layer| layer == "macos-sdk",
        files: &[],
        environment: include_str!("../toolchain/macos-sdk.environment"),
    },
    Extension {
        matches_layer: |layer| layer.ends_with("-linux-musl"),
        files: &[
            embed_file!("bin/aarch64-unknown-linux-musl-cc", "bin/musl-cc"),
            embed_file!("bin/aarch64-unknown-linux-musl-c++", "bin/musl-cc"),
            embed_file!("bin/aarch64-unknown-linux-musl-link", "bin/musl-link"),
            embed_file!("bin/x86_64-unknown-linux-musl-cc", "bin/musl-cc"),
            embed_file!("bin/x86_64-unknown-linux-musl-c++", "bin/musl-cc"),
            embed_file!("bin/x86_64-unknown-linux-musl-link", "bin/musl-link"),
        ],
        environment: include_str!("../toolchain/musl.environment"),
    },
];

fn select_extensions(layers: &[LayerPins]) -> impl Iterator<Item = &'static Extension> {
    EXTENSIONS.iter().filter(|extension| layers.iter().any(|layer| (extension.matches_layer)(&layer.request.name)))
}

pub(crate) fn list_files(layers: &[LayerPins]) -> impl Iterator<Item = &'static (&'static str, &'static str)> {
    FILES.iter().chain(select_extensions(layers).flat_map(|extension| extension.files))
}

/// The complete environment of a build in a default image. It is the same for every target, so that Cargo shares
/// build scripts and proc macros between them.
pub fn get_default_environment() -> BTreeMap<String, String> {
    parse_variables(include_str!("../toolchain/environment")).collect()
}

/// The complete environment of a build in an image of these layers.
pub(crate) fn get_image_environment(layers: &[LayerPins]) -> BTreeMap<String, String> {
    let mut environment = get_default_environment();
    environment.extend(select_extensions(layers).flat_map(|extension| parse_variables(extension.environment)));
    // Cargo does not detect a changed base image or toolchain. This variable gives each its own target directory.
    let is_custom = |layer: &&LayerPins| !matches!(layer.request.origin, Origin::Debian | Origin::CondaForge);
    let custom_pins: Vec<_> = layers.iter().filter(is_custom).map(|layer| &layer.packages).collect();
    let scripts: Vec<_> = select_extensions(layers).map(|extension| extension.files).collect();
    environment.extend(
        (!custom_pins.is_empty())
            .then(|| ("SHIPMATRIX_TOOLS".into(), compute_cache_key(&(custom_pins, scripts)).to_string())),
    );
    environment
}

fn parse_variables(text: &str) -> impl Iterator<Item = (String, String)> {
    let assignments = text.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once('='));
    assignments.map(|(name, value)| (name.into(), value.into()))
}
