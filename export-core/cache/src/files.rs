//! Atomic file operations.

use shipmatrix_model::{Digest, Error, Result};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::time::SystemTime;
use tempfile::NamedTempFile;

pub(crate) const TEMPORARY_PREFIX: &str = ".shipmatrix-";

/// A temporary file in the directory of `destination`, so that `persist` is a rename. Its mode follows the umask.
pub fn create_temp_file_for(destination: &Path) -> Result<NamedTempFile> {
    let directory = destination.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs_err::create_dir_all(directory)?;
    tempfile::Builder::new()
        .prefix(TEMPORARY_PREFIX)
        .make_in(directory, |path| File::options().read(true).write(true).create_new(true).open(path))
        .map_err(Error::from_io("write in", directory))
}

pub fn write_atomically(destination: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    let mut file = create_temp_file_for(destination)?;
    file.write_all(bytes.as_ref()).map_err(Error::from_io("write", destination))?;
    file.persist(destination).map(drop).map_err(Error::from_io("write", destination))
}

/// The digest and size of a file.
pub fn hash_file(path: &Path) -> Result<(Digest, u64)> {
    File::open(path).and_then(Digest::from_reader).map_err(Error::from_io("read", path))
}

/// Reads a file as text, replacing invalid UTF-8.
pub fn read_lossy(path: &Path) -> Result<String> {
    Ok(String::from_utf8_lossy(&fs_err::read(path)?).into_owned())
}

/// Removes a directory, if it is there.
pub fn remove_directory(path: &Path) -> Result<()> {
    match fs::remove_dir_all(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result.map_err(Error::from_io("remove", path)),
    }
}

/// Whether `directory` does not exist or has no entries.
pub fn is_missing_or_empty(directory: &Path) -> bool {
    !directory.exists() || fs::read_dir(directory).is_ok_and(|mut entries| entries.next().is_none())
}

/// The only two modes that occur in a source, an image or an artifact.
pub fn get_file_mode(is_executable: bool) -> u32 {
    if is_executable { 0o755 } else { 0o644 }
}

/// Sets Unix permission bits, regardless of the umask. Other systems have none.
pub fn set_mode(path: &Path, mode: u32) -> Result<()> {
    #[cfg(unix)]
    fs_err::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode))?;
    #[cfg(not(unix))]
    let _ = (path, mode);
    Ok(())
}

pub fn create_symlink(link: &Path, target: &str) -> Result<()> {
    #[cfg(unix)]
    return Ok(fs_err::os::unix::fs::symlink(target, link)?);
    #[cfg(windows)]
    return Ok(fs_err::os::windows::fs::symlink_file(target, link)?);
}

pub(crate) fn get_last_use_time(path: &Path) -> Option<SystemTime> {
    path.symlink_metadata().and_then(|metadata| metadata.modified()).ok()
}
