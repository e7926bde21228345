//! Hashes shipmatrix's own sources and Cargo.lock into `SHIPMATRIX_BUILD`, which MATRIX.json records.

use sha2::{Digest, Sha256};
use std::{fs, path::Path};
use walkdir::WalkDir;

const WORKSPACE: [&str; 7] =
    ["Cargo.lock", "Cargo.toml", "containers", "export-core", "launcher", "orchestrator", "recipes"];
/// In a published crate, Cargo.lock holds the checksums of the other shipmatrix crates.
const PACKAGE: [&str; 3] = ["Cargo.lock", "Cargo.toml", "src"];

fn main() -> std::io::Result<()> {
    let is_published = Path::new("Cargo.toml.orig").exists();
    let (root, parts) = if is_published { (".", &PACKAGE[..]) } else { ("..", &WORKSPACE[..]) };
    let mut hasher = Sha256::new();
    for part in parts {
        let start = Path::new(root).join(part);
        println!("cargo::rerun-if-changed={}", start.display());
        let shapes_the_tool = |entry: &walkdir::DirEntry| {
            let name = entry.file_name().to_string_lossy();
            !name.starts_with('.') && !["target", "tests", "examples"].contains(&name.as_ref())
        };
        for entry in WalkDir::new(start).sort_by_file_name().into_iter().filter_entry(shapes_the_tool) {
            let entry = entry?;
            if entry.file_type().is_file() {
                hasher.update(entry.path().to_string_lossy().replace('\\', "/"));
                hasher.update(Sha256::digest(fs::read(entry.path())?));
            }
        }
    }
    let hex: String = hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
    println!("cargo::rustc-env=SHIPMATRIX_BUILD={hex}");
    Ok(())
}
