//! Rules for payload paths: each must be relative, and identify one file on every system.

use crate::{Error, Result};
use std::collections::HashSet;

const MAX_PATH: usize = 1024;
const MAX_NAME: usize = 255;

/// Rejects a `/`-separated path that could leave its directory, or that Windows or macOS cannot contain.
pub fn check_path(path: &str) -> Result<()> {
    let problem =
        if path.len() > MAX_PATH { Some("is over 1,024 bytes long") } else { path.split('/').find_map(find_violation) };
    problem.map_or(Ok(()), |problem| Err(create_path_error(path, problem)))
}

/// As [`check_path`], for a name with no directory.
pub(crate) fn check_name(name: &str) -> Result<()> {
    if name.contains('/') { Err(create_path_error(name, "must not contain a slash")) } else { check_path(name) }
}

/// Rejects two paths that differ at most in case, and a file that another path needs as its directory.
pub(crate) fn check_distinct(paths: &[&str]) -> Result<()> {
    let mut files = HashSet::with_capacity(paths.len());
    if let Some(duplicate) = paths.iter().find(|path| !files.insert(path.to_lowercase())) {
        return Err(create_path_error(
            duplicate,
            "is taken by another file of the export, perhaps in another letter case",
        ));
    }
    let mut checked = "";
    for path in paths {
        let Some((parent, _)) = path.rsplit_once('/').filter(|(parent, _)| *parent != checked) else { continue };
        let mut directories = parent.match_indices('/').map(|(end, _)| &parent[..end]).chain([parent]);
        if let Some(directory) = directories.find(|directory| files.contains(&directory.to_lowercase())) {
            return Err(create_path_error(
                path,
                &format!("needs a directory {directory:?}, but a file of the export has that name"),
            ));
        }
        checked = parent;
    }
    Ok(())
}

fn create_path_error(path: &str, problem: &str) -> Error {
    Error::Path { path: path.to_owned(), problem: problem.to_owned() }
}

fn find_violation(name: &str) -> Option<&'static str> {
    if matches!(name, "" | "." | "..") {
        Some("is not a plain relative path")
    } else if name.len() > MAX_NAME {
        Some("has a part over 255 bytes long")
    } else if name.bytes().any(|byte| matches!(byte, ..b' ' | b'<' | b'>' | b':' | b'"' | b'\\' | b'|' | b'?' | b'*')) {
        Some("contains a character that Windows reserves")
    } else if name.ends_with(['.', ' ']) {
        Some("has a part that ends in a dot or a space, which Windows drops")
    } else if is_device(name) {
        Some("has a part that is a Windows device name")
    } else {
        None
    }
}

fn is_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name).trim_end_matches(' ');
    let is_any = |text: &str, names: &[&str]| names.iter().any(|name| text.eq_ignore_ascii_case(name));
    let numbered = stem.split_at_checked(3).is_some_and(|(kind, number)| {
        is_any(kind, &["com", "lpt"]) && matches!(number.chars().collect::<Vec<_>>()[..], ['0'..='9' | '¹' | '²' | '³'])
    });
    numbered || is_any(stem, &["con", "prn", "aux", "nul", "conin$", "conout$"])
}
