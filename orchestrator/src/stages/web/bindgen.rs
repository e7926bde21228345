//! wasm-bindgen as a tool. It must have the exact version that the game links, so it is built for that version.

use crate::host::Cargo;
use crate::stages::compile::EmbeddedProject;
use cargo_metadata::semver::Version;
use fs_err as fs;
use shipmatrix_cache::{Cache, files};
use shipmatrix_model::{Result, compute_cache_key};
use std::path::{Path, PathBuf};

const NAME: &str = "shipmatrix-bindgen";
const MANIFEST: &str = include_str!("bindgen/manifest.toml");
const MAIN: &str = include_str!("bindgen/main.rs");

/// The tool's Cargo project. `bundled` has a directory for each version, with its Cargo.lock and its vendored crates.
pub fn create_tool_project(version: &Version, bundled: Option<&Path>, cache: &Cache) -> Result<EmbeddedProject> {
    let (manifest, bundled) = (render_manifest(version), bundled.map(|directory| directory.join(version.to_string())));
    let lock = bundled.clone().map_or_else(|| resolve_lock_directory(version, cache), Ok)?.join("Cargo.lock");
    let lock = fs::read(&lock)?;
    let sources = [("Cargo.toml", manifest.as_bytes()), ("Cargo.lock", &lock), ("src/main.rs", MAIN.as_bytes())];
    let mut tool =
        EmbeddedProject::from_sources(NAME, sources.map(|(path, bytes)| (path.into(), bytes)).into(), cache)?;
    if let Some(directory) = bundled {
        tool.tree.cargo = tool.tree.cargo.with_vendor_directory(&directory)?;
    }
    Ok(tool)
}

fn render_manifest(version: &Version) -> String {
    MANIFEST.replace("VERSION", &version.to_string())
}

/// Pins the tool's crates as that release of wasm-bindgen pinned them, so that the version alone determines them.
fn resolve_lock_directory(version: &Version, cache: &Cache) -> Result<PathBuf> {
    let manifest = render_manifest(version);
    let write_lock = |directory: &Path| {
        let temp_directory = cache.create_temp_directory()?;
        let create_project = |name: &str, manifest: &str| {
            let project = temp_directory.path().join(name);
            files::write_atomically(&project.join("Cargo.toml"), manifest)?;
            files::write_atomically(&project.join("src/main.rs"), MAIN)?;
            Cargo::new(&project, cache).map(|cargo| (cargo, project.join("Cargo.lock")))
        };
        // Only the command's crate comes with a lock, and only vendoring fetches a crate that has no library.
        let (command, _) = create_project("command", &manifest.replace("-cli-support", "-cli"))?;
        command.update_lockfile()?;
        let crates = temp_directory.path().join("crates");
        command.vendor_crates(&crates, "", "")?;
        let upstream_lock = crates.join(format!("wasm-bindgen-cli-{version}/Cargo.lock"));

        let (tool, tool_lock) = create_project("tool", &manifest)?;
        fs::copy(&upstream_lock, &tool_lock)?;
        tool.update_lockfile()?;
        fs::copy(&tool_lock, directory.join("Cargo.lock"))?;
        Ok(())
    };
    cache.get_or_create_directory("bindgen-locks-v1", compute_cache_key(&manifest), write_lock)
}
