//! Deterministic tar.gz and zip writers that splice in cached deflate blocks, and the archive walker.

mod block_cache;
mod deflate;
mod entry;
pub mod gzip;
mod splice;
mod tar_gz;
mod walk;
mod zip;

pub use block_cache::{precompress_content, precompress_files};
pub use splice::{SpliceInput, SpliceOutput, splice_streams};
pub use walk::limits::{ARCHIVE_LIMIT, ArchiveBudget};
pub use walk::tar_stream::{TarEntry, walk_tar};
pub use walk::{
    ArchiveEntry, EntryKind, EntryVisitor, Walker, create_damaged_error, is_tar, read_entry_data, read_header,
};

use crate::content::{ContentFile, FileSink, Member};
use shipmatrix_cache::Cache;
use shipmatrix_model::{Digest, Result};
use std::path::Path;

#[derive(Clone, Copy)]
pub enum ArchiveFormat {
    TarGz,
    Zip,
}

impl ArchiveFormat {
    pub fn get_extension(self) -> &'static str {
        match self {
            Self::TarGz => ".tar.gz",
            Self::Zip => ".zip",
        }
    }

    /// Returns the digest and size of the file written at `path`.
    pub fn write_archive(self, members: &[Member], mtime: u64, cache: &Cache, path: &Path) -> Result<(Digest, u64)> {
        let mut sink = FileSink::create(path)?;
        match self {
            Self::TarGz => tar_gz::write_tar_gz(members, mtime, cache, &mut sink)?,
            Self::Zip => zip::write_zip(members, mtime, cache, &mut sink)?,
        }
        sink.finish()
    }
}

/// Writes `files` as a tar.gz that unpacks to `directory`, and returns its hash and size. They carry no payload.
pub fn pack_tar_gz(
    files: &[ContentFile],
    directory: &str,
    mtime: u64,
    cache: &Cache,
    path: &Path,
) -> Result<(Digest, u64)> {
    let members: Vec<_> = files.iter().map(|file| Member::from_file(&file.path, file).with_parent(directory)).collect();
    let written = ArchiveFormat::TarGz.write_archive(&members, mtime, cache, path)?;
    // There is no read-back to detect a file that was modified during the write.
    files.iter().try_for_each(|file| file.check_copy(&file.source))?;
    Ok(written)
}
