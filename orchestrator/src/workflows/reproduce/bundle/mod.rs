//! A bundle: one deterministic tar with every input of a rebuild, for when mirrors no longer serve the pinned files.

mod crate_proofs;
mod read;
mod restore_crates;
mod write;

pub use read::Bundle;
pub use write::{BundleInputs, write_bundle};

use super::commit_proof::CommitProof;
use serde::{Deserialize, Serialize};

/// Contains the output of `cargo vendor`, which Cargo.lock does not pin.
const VENDORED_FORMAT: u32 = 1;
/// Contains the files that Cargo.lock pins, from which `reproduce` derives the vendor directories.
const PROVEN_FORMAT: u32 = 2;

const INDEX_FILE: &str = "bundle.json";
const COMMIT_FILE: &str = "commit";
const README_FILE: &str = "README.txt";
const SOURCE_DIRECTORY: &str = "source";
const RELEASE_DIRECTORY: &str = "release";
const PACKAGES_DIRECTORY: &str = "packages";
const DOWNLOADS_DIRECTORY: &str = "downloads";
const CRATES_DIRECTORY: &str = "crates";

/// The subdirectories of `CRATES_DIRECTORY`, one for each Cargo workspace. wasm-bindgen's has one for each version.
const PROJECT_CRATES: &str = "project";
const LAUNCHER_CRATES: &str = "launcher";
const BINDGEN_CRATES: &str = "wasm-bindgen";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Index {
    format: u32,
    /// The source's root in the bundle. Path dependencies outside the root are in its ancestors.
    root: String,
    files: Vec<String>,
    /// Layers of the lock that may not be redistributed.
    #[serde(rename = "leftOut")]
    omitted_layers: Vec<String>,
    #[serde(default)]
    proof: CommitProof,
}
