//! Replaces a release with a finished staging directory, and preserves every user file.

use super::managed_files::list_user_files;
use super::{STAGING_SUFFIX, is_signed, read_release_record};
use fs_err as fs;
use shipmatrix_cache::files;
use shipmatrix_model::{Error, Result};
use std::path::{Path, PathBuf};

/// Precedes [`STAGING_SUFFIX`] while the directory may contain user files. Without it, the directory can be deleted.
const SWAP_MARKER: &str = ".swap";

/// The warnings of a replacement: what was kept outside the release directory, and where.
pub type Warnings = Vec<String>;

fn get_swap_path(staging: &Path) -> PathBuf {
    let name = staging.file_name().unwrap_or_default().to_string_lossy();
    staging.with_file_name(format!("{}{SWAP_MARKER}{STAGING_SUFFIX}", name.trim_end_matches(STAGING_SUFFIX)))
}

/// Swaps `staging` with the release in `destination`. That release is deleted unless `keep_previous`.
pub fn replace_release(staging: &Path, destination: &Path, keep_previous: bool) -> Result<Warnings> {
    let old = get_swap_path(staging);
    fs::rename(staging, &old)?;
    exchange_directories(&old, destination).map_err(Error::from_io("replace", destination))?;
    if !keep_previous {
        return discard_release(&old, staging, destination);
    }
    move_user_files(&old, destination)?;
    let previous = find_previous_path(destination)?;
    fs::rename(&old, &previous)?;
    Ok(vec![format!("this release is incomplete, so the complete one is kept in {}", previous.display())])
}

/// Removes the staging directory of a killed run. `unique_part` is its name without the prefix and the suffix.
pub fn remove_abandoned_staging(abandoned: &Path, unique_part: &str, destination: &Path) -> Result<Warnings> {
    match unique_part.strip_suffix(SWAP_MARKER).unwrap_or(unique_part) {
        // It belongs to another release, such as `1.0.1` when this one is `1.0`.
        random if random.contains('.') => Ok(Warnings::new()),
        random if random == unique_part => files::remove_directory(abandoned).map(|()| Warnings::new()),
        random => {
            let name = destination.file_name().unwrap_or_default().display();
            let deletion_path = abandoned.with_file_name(format!(".{name}.{random}{STAGING_SUFFIX}"));
            discard_release(abandoned, &deletion_path, destination)
        }
    }
}

/// Moves the user's files out of `old` before it is renamed to `deletion_path` and deleted, so a kill loses nothing.
fn discard_release(old: &Path, deletion_path: &Path, destination: &Path) -> Result<Warnings> {
    let remaining = move_user_files(old, destination)?;
    let mut warnings = Warnings::new();
    if !remaining.is_empty() {
        let kept = list_sibling_paths(destination, "kept").find(|path| path.symlink_metadata().is_err());
        let kept = kept.expect("the sequence is infinite");
        remaining.iter().try_for_each(|path| move_path(&old.join(path), &kept.join(path)))?;
        let names: Vec<_> = remaining.iter().map(|path| path.display().to_string()).collect();
        let (kept, names) = (kept.display(), crate::events::format_list(&names));
        let reason = "files that were modified, or whose names the new release uses,";
        warnings.push(format!("{reason} were moved to {kept}:{names}"));
    }
    fs::rename(old, deletion_path)?;
    files::remove_directory(deletion_path).map(|()| warnings)
}

/// Moves the user's files from the release in `old` to the same paths in `destination`. Returns the unmoved ones.
fn move_user_files(old: &Path, destination: &Path) -> Result<Vec<PathBuf>> {
    let mut remaining = Vec::new();
    for file in list_user_files(old, &read_release_record(old)?.1)? {
        let target = destination.join(&file.path);
        let is_unused = target.symlink_metadata().is_err_and(|error| error.kind() == std::io::ErrorKind::NotFound);
        if is_unused && !file.is_modified_output {
            move_path(&old.join(&file.path), &target)?;
        } else if fs::remove_dir(old.join(&file.path)).is_err() {
            // Only an empty directory is removed above, and the new release has one of that name.
            remaining.push(file.path);
        }
    }
    Ok(remaining)
}

fn move_path(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to.parent().expect("the path is inside a directory"))?;
    Ok(fs::rename(from, to)?)
}

/// `<destination>.<label>`, `<destination>.<label>-2`, and so on.
fn list_sibling_paths(destination: &Path, label: &str) -> impl Iterator<Item = PathBuf> {
    let numbered = (2..).map(move |number| destination.with_added_extension(format!("{label}-{number}")));
    [destination.with_added_extension(label)].into_iter().chain(numbered)
}

/// The first `.previous` path that is unused, or that contains only an unsigned release, which is deleted.
fn find_previous_path(destination: &Path) -> Result<PathBuf> {
    let is_replaceable = |path: &PathBuf| {
        let Ok(metadata) = path.symlink_metadata() else { return true };
        let read_user_files = || list_user_files(path, &read_release_record(path)?.1);
        metadata.is_dir() && !is_signed(path) && read_user_files().is_ok_and(|user_files| user_files.is_empty())
    };
    let path = list_sibling_paths(destination, "previous").find(is_replaceable).expect("the sequence is infinite");
    files::remove_directory(&path).map(|()| path)
}

/// Swaps two directories, atomically where the operating system and the file system support it.
fn exchange_directories(first: &Path, second: &Path) -> std::io::Result<()> {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        match renameat_with(CWD, first, CWD, second, RenameFlags::EXCHANGE) {
            Err(rustix::io::Errno::INVAL) => {}
            result => return Ok(result?),
        }
    }
    let temporary = first.with_extension("previous");
    fs::rename(second, &temporary).and_then(|()| fs::rename(first, second)).and_then(|()| fs::rename(&temporary, first))
}
