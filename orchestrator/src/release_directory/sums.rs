//! SHA256SUMS, in the form that `sha256sum -c` reads.

use super::SUMS_FILE;
use rayon::prelude::*;
use shipmatrix_cache::files;
use shipmatrix_model::paths::get_relative_path;
use shipmatrix_model::record::{MATRIX_FILE, ReleaseRecord};
use shipmatrix_model::{Digest, Error, Result};
use std::collections::BTreeMap;
use std::path::Path;
use walkdir::WalkDir;

fn render_sums(hashes: BTreeMap<String, Digest>) -> String {
    hashes.iter().map(|(name, sha256)| format!("{sha256}  {name}\n")).collect()
}

/// Covers the files that `release` lists, and `json`, its serialized form.
pub fn render_release_sums(release: &ReleaseRecord, json: &[u8]) -> String {
    let listed = release.list_files().map(|file| (file.path.clone(), file.sha256));
    render_sums(listed.chain([(MATRIX_FILE.into(), Digest::from_bytes(json))]).collect())
}

/// Covers every file below `directory`, except its SHA256SUMS.
pub fn render_directory_sums(directory: &Path) -> Result<String> {
    let entries: Result<Vec<_>, _> = WalkDir::new(directory).into_iter().collect();
    let entries = entries.map_err(Error::from_io("list", directory))?;
    let sums_path = directory.join(SUMS_FILE);
    let hash_entry = |path: &Path| Ok((get_relative_path(path, directory)?, files::hash_file(path)?.0));
    let listed = entries.par_iter().filter(|entry| entry.file_type().is_file() && entry.path() != sums_path);
    listed.map(|entry| hash_entry(entry.path())).collect::<Result<_>>().map(render_sums)
}
