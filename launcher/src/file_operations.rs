//! File system operations that several modules share.

use crate::error::{PathContext, Result};
use crate::os;
use shipmatrix_payload::{Digest, Hasher};
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{self, Path, PathBuf};

/// Like `Path::exists`, but true for a dangling symlink too.
pub fn is_present(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Whether `path` can be created: it is absent, and its nearest existing ancestor is a directory.
pub fn is_vacant(path: &Path) -> bool {
    path.ancestors().find(|ancestor| is_present(ancestor)).is_some_and(|ancestor| ancestor != path && ancestor.is_dir())
}

pub fn make_absolute(path: &OsStr) -> OsString {
    path::absolute(path).map_or_else(|_| path.to_owned(), PathBuf::into_os_string)
}

pub fn open_lock_file(path: &Path) -> io::Result<File> {
    File::options().read(true).write(true).create(true).truncate(false).open(path)
}

pub fn create_parent(path: &Path) -> Result<()> {
    path.parent().map_or(Ok(()), |parent| fs::create_dir_all(parent).with_path(parent))
}

/// Renames `from`, creating the parent directories of `to`.
pub fn move_path(from: &Path, to: &Path) -> Result<()> {
    create_parent(to)?;
    os::rename(from, to).with_path(from)
}

pub fn ignore_not_found(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

pub fn remove_file_if_present(path: &Path) -> Result<()> {
    ignore_not_found(fs::remove_file(path)).with_path(path)
}

/// Replaces `path` by a rename. The caller holds the home's lock, which protects the temporary name.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let temporary = path.with_file_name("draft");
    fs::write(&temporary, bytes).and_then(|()| os::rename(&temporary, path)).with_path(path)
}

/// Copies a regular file with its mtime and permissions, or a symlink, to the new path `to`.
pub fn duplicate_file(from: &Path, to: &Path) -> io::Result<()> {
    let metadata = from.symlink_metadata()?;
    if metadata.is_symlink() {
        return os::symlink(fs::read_link(from)?, to);
    }
    if !metadata.is_file() {
        return Err(io::ErrorKind::Unsupported.into());
    }
    let mut output = File::create_new(to)?;
    copy_stream(&mut File::open(from)?, &mut output, &mut [0; 16 * 1024], &mut |_| {})?;
    output.set_modified(metadata.modified()?)?;
    output.set_permissions(metadata.permissions())?;
    output.sync_all()
}

pub fn copy_and_hash(from: &mut dyn Read, to: &mut dyn Write, buffer: &mut [u8]) -> io::Result<Digest> {
    let mut hasher = Hasher::default();
    copy_stream(from, to, buffer, &mut |bytes| hasher.update(bytes))?;
    Ok(hasher.finish())
}

/// Smaller than `io::copy`, and uses the caller's `buffer`.
pub fn copy_stream(
    from: &mut dyn Read,
    to: &mut dyn Write,
    buffer: &mut [u8],
    inspect: &mut dyn FnMut(&[u8]),
) -> io::Result<()> {
    loop {
        let count = from.read(buffer)?;
        if count == 0 {
            return Ok(());
        }
        inspect(&buffer[..count]);
        to.write_all(&buffer[..count])?;
    }
}
