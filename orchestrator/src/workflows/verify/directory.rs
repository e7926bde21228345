//! Checks that the release directory has only the listed files, and that its SHA256SUMS files are correct.

use super::{Check, Fault};
use crate::release_directory::{RUN_DIRECTORY, SUMS_FILE, list_unmanaged_files, sums};
use shipmatrix_model::Result;
use shipmatrix_model::paths::is_file_manager_metadata;
use shipmatrix_model::record::{MATRIX_FILE, ReleaseRecord};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use walkdir::WalkDir;

const MAX_SUMS_SIZE: u64 = 64 << 20;

pub fn check_directory(directory: &Path, matrix: &ReleaseRecord, json: &[u8]) -> Result<Vec<Fault>> {
    let report_unlisted =
        |name: &dyn ToString| Check::Files.create_fault(name.to_string(), "is not listed in the release");
    let mut unlisted = list_unmanaged_files(directory, matrix)?;
    unlisted.retain(|name| !(is_file_manager_metadata(&name.to_string_lossy()) && directory.join(name).is_file()));
    let mut faults: Vec<_> = unlisted.iter().map(|name| report_unlisted(&name.display())).collect();
    faults.extend(compare_sums(directory, "", &sums::render_release_sums(matrix, json)));

    // `run/` is not published, so it may be absent.
    let run_directory = directory.join(RUN_DIRECTORY);
    if run_directory.is_dir() {
        faults.extend(compare_sums(
            &run_directory,
            &format!("{RUN_DIRECTORY}/"),
            &sums::render_directory_sums(&run_directory)?,
        ));
        let entries = WalkDir::new(&run_directory).into_iter().flatten();
        let unlisted = entries.filter(|entry| !entry.file_type().is_file() && !entry.file_type().is_dir());
        faults.extend(
            unlisted
                .map(|entry| report_unlisted(&entry.path().strip_prefix(directory).unwrap_or(entry.path()).display())),
        );
    } else if run_directory.symlink_metadata().is_ok() {
        faults.push(report_unlisted(&RUN_DIRECTORY));
    }
    Ok(faults)
}

/// Up to `limit` bytes of a regular file. Opening anything else, such as a pipe, could block indefinitely.
pub fn read_text(path: &Path, limit: u64) -> Option<String> {
    let mut bytes = Vec::new();
    path.is_file().then(|| File::open(path)?.take(limit).read_to_end(&mut bytes))?.ok()?;
    Some(String::from_utf8_lossy(&bytes).into())
}

/// The directory's SHA256SUMS must equal `expected`. Reports each file whose line differs.
fn compare_sums(directory: &Path, prefix: &str, expected: &str) -> Vec<Fault> {
    let sums_name = format!("{prefix}{SUMS_FILE}");
    let Some(stored) = read_text(&directory.join(SUMS_FILE), MAX_SUMS_SIZE) else {
        return vec![Check::Files.create_fault(sums_name, "is missing")];
    };
    let remove_file_manager_metadata = |sums: &str| -> String {
        let is_metadata = |line: &str| line.split_once("  ").is_some_and(|(_, name)| is_file_manager_metadata(name));
        sums.split_inclusive('\n')
            .filter(|line| prefix.is_empty() || !is_metadata(line.trim_end_matches('\n')))
            .collect()
    };
    let (stored, expected) = (remove_file_manager_metadata(&stored), remove_file_manager_metadata(expected));
    if stored == expected {
        return Vec::new();
    }
    let mut hashes: BTreeMap<&str, [Option<&str>; 2]> = BTreeMap::new();
    for (index, text) in [&stored, &expected].into_iter().enumerate() {
        for (hash, name) in text.lines().filter_map(|line| line.split_once("  ")) {
            hashes.entry(name).or_default()[index] = Some(hash);
        }
    }
    let compare_hashes = |(name, hashes): (&str, [Option<&str>; 2])| {
        let (check, message) = match hashes {
            [stored, expected] if stored == expected => return None,
            [None, _] => (Check::Files, format!("is not listed in {sums_name}")),
            [_, None] => (Check::Files, format!("is listed in {sums_name}, but not in the release")),
            _ if prefix.is_empty() && name != MATRIX_FILE => {
                (Check::Hashes, format!("has another hash in {sums_name} than in {MATRIX_FILE}"))
            }
            _ => (Check::Hashes, format!("does not match its hash in {sums_name}")),
        };
        Some(check.create_fault(format!("{prefix}{name}"), message))
    };
    let faults: Vec<_> = hashes.into_iter().filter_map(compare_hashes).collect();
    if faults.is_empty() { vec![Check::Hashes.create_fault(sums_name, "was reordered or reformatted")] } else { faults }
}
