//! Helpers for the fuzz targets. No target may panic, hang or exhaust memory.

use shipmatrix_export_core::audit::{Limits, Subject, audit_subjects};
use shipmatrix_export_core::diff;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// Writes `bytes` to the file `name` in a new temporary directory.
pub fn write_temporary_file(name: &str, bytes: &[u8]) -> (TempDir, PathBuf) {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    (directory, path)
}

/// Audits the file, and compares it with a copy that has one bit flipped at an offset derived from the last byte.
pub fn audit_and_diff(path: &Path, bytes: &[u8]) {
    let limits = Limits { glibc: "2.31".into(), engine_size: u64::MAX, libraries: Vec::new() };
    drop(audit_subjects(&[Subject { path: path.into(), limits }]));
    let Some(last) = bytes.last() else { return };
    let mut mutated = bytes.to_vec();
    mutated[usize::from(*last) * bytes.len() / 256] ^= 1;
    let (_directory, mutated) = write_temporary_file("other", &mutated);
    if let Ok(difference) = diff::compare_paths(path, &mutated) {
        assert!(!difference.expect("the files differ").to_string().is_empty());
    }
}
