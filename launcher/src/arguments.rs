//! Makes relative paths in the arguments refer to the caller's directory, although the engine runs in another.
//!
//! Only the engine knows which arguments are paths. An argument is therefore rewritten only if it is unambiguously
//! a path. An ambiguous one is passed unchanged, and [`Redirections`] makes it work as a path too.

use crate::file_operations::{is_present, make_absolute};
use crate::redirections::Redirections;
use shipmatrix_payload::{Package, check_path};
use std::ffi::{OsStr, OsString};
use std::path::{self, Component, Path};

/// Returns the engine's arguments, and registers the ambiguous ones in `redirections`.
pub fn resolve_arguments(
    arguments: impl Iterator<Item = OsString>,
    package: &Package,
    redirections: &mut Redirections,
) -> Vec<OsString> {
    let mut resolved: Vec<OsString> = Vec::new();
    for argument in arguments {
        let is_scenario = resolved.last().is_some_and(|previous| previous == "--self-test");
        let (prefix, value) = split_option(&argument);
        let path = Path::new(value);
        let must_rewrite = if is_scenario {
            path.components().count() > 1 || path.extension().is_some_and(|suffix| suffix == "json") || path.is_file()
        } else {
            requires_rewrite(path, package, redirections)
        };
        let mut rewritten = prefix.to_owned();
        rewritten.push(if must_rewrite { make_absolute(value) } else { value.to_owned() });
        resolved.push(rewritten);
    }
    resolved
}

/// Splits `--name=value`, `name=value` and `-nvalue` before the value. Any other option has an empty value.
fn split_option(argument: &OsStr) -> (&OsStr, &OsStr) {
    let bytes = argument.as_encoded_bytes();
    let name_length = bytes.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(byte)).count();
    let value_start = match bytes {
        _ if bytes.get(name_length) == Some(&b'=') && !is_present(Path::new(argument)) => name_length + 1,
        // Only with a dot or a slash, since `-abc` may be a group of flags.
        [b'-', b'A'..=b'Z' | b'a'..=b'z', ..] if name_length < bytes.len() => 2,
        [b'-', ..] => bytes.len(),
        _ => 0,
    };
    let (prefix, value) = bytes.split_at(value_start);
    // SAFETY: the split is at either end or directly after an ASCII character.
    unsafe { (OsStr::from_encoded_bytes_unchecked(prefix), OsStr::from_encoded_bytes_unchecked(value)) }
}

fn requires_rewrite(path: &Path, package: &Package, redirections: &mut Redirections) -> bool {
    let first = match path.components().next() {
        Some(Component::Normal(first)) => Path::new(first),
        Some(Component::CurDir | Component::ParentDir) => {
            return is_present(path) || !redirections.is_game_path(path);
        }
        Some(Component::RootDir | Component::Prefix(_)) | None => return false,
    };
    let portable_path = path.to_string_lossy().replace(path::MAIN_SEPARATOR, "/");
    if package.get_head().in_place && package.load_index().is_ok_and(|index| index.find_entry(&portable_path).is_some())
    {
        return false;
    }
    if is_present(path) {
        // A plain word may be a subcommand or a value that happens to match a file name.
        return portable_path.contains('/') || has_file_extension(path) || !redirections.link_input(path);
    }
    if redirections.is_game_path(path) {
        return false;
    }
    if first.is_dir() {
        return true;
    }
    // A URL or a glob is not a file name, but a file name may contain a timestamp's colon.
    if redirections.is_game_path(first) || check_path(&portable_path.trim_end_matches('/').replace(':', "_")).is_err() {
        return false;
    }
    !redirections.expect_output(path, has_file_extension(path))
}

/// True for `out.txt` and `out.7z`; false for `1.5`, `example.com` and `example.de:80`.
fn has_file_extension(path: &Path) -> bool {
    const TOP_LEVEL_DOMAINS: [&str; 8] = ["com", "dev", "gg", "io", "lan", "local", "net", "org"];
    path.extension().and_then(OsStr::to_str).is_some_and(|extension| {
        extension.bytes().all(|byte| byte.is_ascii_alphanumeric())
            && extension.bytes().any(|byte| byte.is_ascii_alphabetic())
            && !TOP_LEVEL_DOMAINS.contains(&extension)
    })
}
