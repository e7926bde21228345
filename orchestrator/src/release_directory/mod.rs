//! The layout of a release directory, and its atomic replacement.

mod managed_files;
mod record_file;
mod replace;
pub mod signature;
mod staging;
pub mod sums;

pub use record_file::{get_current_tool, read_release_record};
pub use staging::Staging;

use shipmatrix_model::record::{MATRIX_FILE, ReleaseRecord, RowRecord};
use shipmatrix_model::{ArtifactKind, Result};
use std::{ffi::OsString, path::Path};

/// The default parent of a project's release directories; `--out` overrides it.
pub const RELEASES_DIRECTORY: &str = "dist/release";
/// Marks a staging directory, so that other builds exclude it from their source.
pub const STAGING_SUFFIX: &str = ".shipmatrix-partial";
pub const SUMS_FILE: &str = "SHA256SUMS";
pub const SIGNATURE_FILES: [&str; 3] = ["MATRIX.json.minisig", "SHA256SUMS.minisig", KEY_FILE];
pub const KEY_FILE: &str = "minisign.pub";
pub const RUN_DIRECTORY: &str = "run";
/// In `run/`. Contains the non-reproducible data: the runtime, timings and smoke test images.
pub const RUN_METADATA_FILE: &str = "run.json";

pub fn is_signed(directory: &Path) -> bool {
    SIGNATURE_FILES.iter().any(|name| directory.join(name).symlink_metadata().is_ok())
}

/// The top-level entries of a release directory that shipmatrix did not write.
pub fn list_unmanaged_files(directory: &Path, release: &ReleaseRecord) -> Result<Vec<OsString>> {
    let managed_names: Vec<_> = release
        .list_files()
        .map(|file| file.path.as_str())
        .chain([MATRIX_FILE, SUMS_FILE, RUN_DIRECTORY])
        .chain(SIGNATURE_FILES)
        .chain(release.rows.iter().filter_map(|row| Some(find_web_site(row)?.1)))
        .collect();
    let names = fs_err::read_dir(directory)?.flatten().map(|entry| entry.file_name());
    Ok(names.filter(|name| !managed_names.iter().any(|managed| name == managed)).collect())
}

/// The zip of a web row, and the name of the sibling directory that it is extracted to.
pub fn find_web_site(record: &RowRecord) -> Option<(&str, &str)> {
    let is_web = record.targets.iter().any(|target| target.starts_with("wasm"));
    let zip = &record.artifacts.iter().find(|artifact| is_web && artifact.kind == ArtifactKind::Archive)?.path;
    Some((zip, zip.strip_suffix(".zip")?))
}

/// Null for a release without `run/`.
pub fn read_run_metadata(directory: &Path) -> serde_json::Value {
    let json = fs_err::read(directory.join(RUN_DIRECTORY).join(RUN_METADATA_FILE)).unwrap_or_default();
    serde_json::from_slice(&json).unwrap_or_default()
}
