//! Copies files for a container, with normalized modes and mtimes.

use crate::source::is_executable;
use shipmatrix_cache::files;
use shipmatrix_export_core::ContentFile;
use shipmatrix_model::{Error, Result};
use std::fs::File;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use walkdir::WalkDir;

/// 1980-01-02: representable in a zip in any time zone, in case a build script archives source files.
pub fn get_fixed_mtime() -> SystemTime {
    UNIX_EPOCH + Duration::from_secs(315_619_200)
}

/// Verifies the copy against the hash of `file`, and sets its mode and mtime independently of the host's.
pub fn copy_for_build(file: &ContentFile, destination: &Path, mtime: SystemTime) -> Result<()> {
    // `std::fs::File`, because `io::copy` uses `copy_file_range` only for that type.
    let mut copy = File::create_new(destination).map_err(Error::from_io("create", destination))?;
    let copied = File::open(&file.source).and_then(|mut source| std::io::copy(&mut source, &mut copy));
    copied.map_err(Error::from_io("copy", &file.source))?;
    file.check_copy(destination)?;
    copy.set_modified(mtime).map_err(Error::from_io("set the mtime of", destination))?;
    files::set_mode(destination, files::get_file_mode(file.executable))
}

/// Sets the mtime of a link itself, not of its target.
pub fn set_fixed_mtime(path: &Path) -> Result<()> {
    let mtime = get_fixed_mtime().into();
    filetime::set_symlink_file_times(path, mtime, mtime).map_err(Error::from_io("set the mtime of", path))
}

/// Replaces the modes and mtimes below `directory`, which depend on the host's umask and clock.
pub fn normalize_metadata(directory: &Path) -> Result<()> {
    for entry in WalkDir::new(directory) {
        let entry = entry.map_err(Error::from_io("list", directory))?;
        if !entry.path_is_symlink() {
            let metadata = fs_err::symlink_metadata(entry.path())?;
            files::set_mode(entry.path(), files::get_file_mode(metadata.is_dir() || is_executable(&metadata)))?;
        }
        set_fixed_mtime(entry.path())?;
    }
    Ok(())
}
