//! Detects external modification of a cached directory that is too large to hash on every build.

use shipmatrix_model::{Digest, Hasher, compute_cache_key};
use std::path::Path;
use walkdir::WalkDir;

/// The digest of each file's name, size and mtime. A CI cache preserves all three.
pub fn compute_inventory_digest(directory: &Path) -> Digest {
    let read_metadata = |entry: walkdir::DirEntry| {
        let metadata = entry.metadata().ok().filter(|metadata| metadata.is_file())?;
        let name = entry.path().strip_prefix(directory).ok()?.to_string_lossy().into_owned();
        Some((name, metadata.len(), metadata.modified().ok()?.duration_since(std::time::UNIX_EPOCH).ok()))
    };
    let mut hasher = Hasher::default();
    let entries = WalkDir::new(directory).sort_by_file_name().into_iter().flatten();
    entries.filter_map(read_metadata).for_each(|file| hasher.update(compute_cache_key(&file).0));
    hasher.finish()
}
