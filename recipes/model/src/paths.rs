//! Source and payload paths: relative, with `/` as the separator.

use crate::{Error, ErrorCode, Result};
use std::path::Path;

/// Joins `parent`, which may be empty, and `path`. Removes empty and `.` components.
pub fn join_relative_path(parent: &str, path: &str) -> String {
    let parts = parent.split('/').chain(path.split('/')).filter(|part| !matches!(*part, "" | "."));
    parts.collect::<Vec<_>>().join("/")
}

/// Empty for a path with a single component.
pub fn get_parent_path(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

pub fn get_file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// `path` relative to `root`. Starts with `../` if `path` is outside `root`.
pub fn get_relative_path(path: &Path, root: &Path) -> Result<String> {
    let parts = pathdiff::diff_paths(path, root)
        .and_then(|relative| Some(relative.iter().map(|part| part.to_str()).collect::<Option<Vec<_>>>()?.join("/")));
    parts.ok_or_else(|| Error::input(ErrorCode::BadFileName, format!("{} is not a UTF-8 name", path.display())))
}

/// Whether `path` names a file that Finder, Explorer or Dolphin creates in the directories that it shows.
pub fn is_file_manager_metadata(path: &str) -> bool {
    let name = get_file_name(path);
    let known_names = [".DS_Store", ".directory", "Thumbs.db", "ehthumbs.db", "desktop.ini", "Icon\r"];
    name.starts_with("._") || known_names.iter().any(|known| known.eq_ignore_ascii_case(name))
}
