//! Compares two releases, or any two files or directories.

use crate::release_directory::{RUN_DIRECTORY, SIGNATURE_FILES, read_release_record};
use shipmatrix_export_core::diff;
use shipmatrix_export_core::diff::{Difference, Pair};
use shipmatrix_model::Result;
use shipmatrix_model::paths::is_file_manager_metadata;
use shipmatrix_model::record::MATRIX_FILE;
use std::collections::BTreeMap;
use std::path::Path;
use walkdir::WalkDir;

/// Whether a user's path names a release, by its directory or its MATRIX.json.
pub fn is_release(path: &Path) -> bool {
    path.ends_with(MATRIX_FILE) || path.join(MATRIX_FILE).is_file()
}

/// Returns `None` if they are equal. A difference displays as the text that explains it.
///
/// Two releases are compared by their reproducible set, which leaves out `run/` and the signature files. Files are
/// paired regardless of the version in their names.
pub fn compare_paths(a: &Path, b: &Path) -> Result<Option<Difference>> {
    if !is_release(a) || !is_release(b) {
        return diff::compare_paths(a, b);
    }
    let mut pairs: BTreeMap<(bool, String), Pair> = BTreeMap::new();
    for (index, release) in [a, b].into_iter().enumerate() {
        let (directory, matrix) = read_release_record(release)?;
        let stem = format!("{}-{}", matrix.name, matrix.version);
        let is_reproducible = |entry: &walkdir::DirEntry| {
            entry.depth() != 1 || !SIGNATURE_FILES.iter().chain([&RUN_DIRECTORY]).any(|name| entry.file_name() == *name)
        };
        for entry in WalkDir::new(&directory).into_iter().filter_entry(is_reproducible) {
            let path = entry.map_err(std::io::Error::from)?.into_path();
            if path.is_file() && !path.file_name().is_some_and(|name| is_file_manager_metadata(&name.to_string_lossy()))
            {
                let name = path.strip_prefix(&directory).unwrap_or(&path).display().to_string();
                let key = name.strip_prefix(&stem).map_or((true, name.clone()), |suffix| (false, suffix.into()));
                let pair = pairs.entry(key).or_insert(Pair { name: name.clone(), files: [None, None] });
                (pair.name, pair.files[index]) = (name, Some(path));
            }
        }
    }
    diff::compare_pairs(a, b, &Vec::from_iter(pairs.into_values()))
}
