//! Rules for content paths: each must identify one file on Linux, Windows and macOS.

use shipmatrix_model::{Error, ErrorCode, Result};
use shipmatrix_payload::{LAUNCH_FILE, MAX_FILES, check_path};
use std::collections::HashMap;
use std::path::Path;
use unicode_normalization::UnicodeNormalization;

pub const DESCRIPTION_FILE: &str = "shipmatrix-app.json";
/// The macOS icon, in `Contents/Resources` with the content.
pub const ICON_FILE: &str = "shipmatrix-icon.icns";

/// The files that exports add next to the content.
const RESERVED_NAMES: [&str; 3] = [LAUNCH_FILE, DESCRIPTION_FILE, ICON_FILE];

/// Limits the length of the error message.
const MAX_REPORTED_VIOLATIONS: usize = 20;

/// Folds case and Unicode form. Names with equal results collide on some file system.
pub fn fold_name(name: &str) -> String {
    if name.is_ascii() {
        name.to_ascii_lowercase()
    } else {
        name.nfd().collect::<String>().to_uppercase().to_lowercase()
    }
}

pub fn check_paths<'a>(paths: impl ExactSizeIterator<Item = &'a str>) -> Result<()> {
    if paths.len() > MAX_FILES {
        let message = format!("the payload has {} files; the limit is {MAX_FILES}", paths.len());
        return Err(
            Error::input(ErrorCode::PayloadInvalid, message).with_hint("pack small files together, or exclude some")
        );
    }
    let mut violations = Vec::new();
    // Directory names end in a slash in the values, but not in the keys.
    let mut spellings: HashMap<String, &str> = HashMap::with_capacity(paths.len());
    for path in paths {
        if let Err(violation) = check_path(path) {
            violations.push(violation.to_string());
            continue;
        }
        if RESERVED_NAMES.contains(&fold_name(path.split('/').next().unwrap_or(path)).as_str()) {
            violations.push(format!("the name {path:?} is reserved for a file that exports add"));
        }
        for name in path.match_indices('/').map(|(slash, _)| &path[..=slash]).chain([path]) {
            match spellings.insert(fold_name(name.trim_end_matches('/')), name) {
                Some(other) if other != name => violations.push(describe_collision(other, name)),
                Some(_) if name == path => violations.push(format!("{path:?} is listed twice")),
                _ => {}
            }
        }
    }
    let hint = "rename these files, or leave them out with `exclude` under [payload]";
    report_violations(ErrorCode::PayloadPath, violations, hint)
}

fn describe_collision(first: &str, second: &str) -> String {
    let cause = if first.ends_with('/') != second.ends_with('/') {
        "are a file and a directory of one name"
    } else if first.nfd().eq(second.nfd()) {
        "differ only in Unicode form, and are one name on macOS"
    } else {
        "differ only in letter case, and are one name on Windows and macOS"
    };
    format!("{first:?} and {second:?} {cause}")
}

/// Returns one error that lists all `violations`, if there are any.
pub fn report_violations(code: ErrorCode, mut violations: Vec<String>, hint: &str) -> Result<()> {
    if violations.len() > MAX_REPORTED_VIOLATIONS {
        let more = violations.split_off(MAX_REPORTED_VIOLATIONS).len();
        violations.push(format!("and {more} more"));
    }
    if violations.is_empty() { Ok(()) } else { Err(Error::input(code, violations.join("\n")).with_hint(hint)) }
}

pub fn is_file_name(name: &str) -> bool {
    !name.contains('/') && check_path(name).is_ok()
}

/// Resolves `relative` against `directory`. `None` if the result is outside the root.
pub fn resolve_relative_path(directory: &str, relative: &str) -> Option<String> {
    let mut names = Vec::new();
    for name in directory.split('/').chain(relative.split('/')) {
        match name {
            "" | "." => {}
            ".." => _ = names.pop()?,
            name => names.push(name),
        }
    }
    (!relative.starts_with('/')).then(|| names.join("/"))
}

pub fn to_slash_path(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
