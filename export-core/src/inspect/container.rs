//! Opens any directory, archive or export. Members are extracted only under temporary names.

use crate::archive::{ArchiveBudget, ArchiveEntry, EntryKind, EntryVisitor, Walker, read_header};
use crate::binary::is_binary;
use crate::content::map_file;
use crate::package::{Packager, detect_packager, find_packager_by_magic, get_packager};
use memmap2::Mmap;
use shipmatrix_model::{ArtifactKind, Digest, Error, ErrorCode, Result};
use shipmatrix_payload::{self as payload, Package};
use std::fmt::Display;
use std::fs;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use tempfile::{NamedTempFile, TempPath};

const BUFFER_SIZE: usize = 256 * 1024;

/// A file, or a copy of a member.
pub struct MappedFile {
    pub bytes: Mmap,
    path: PathBuf,
    _copy: Option<TempPath>,
}

/// A directory or file that has entries.
#[derive(Clone, Copy)]
pub struct Container<'a> {
    path: &'a Path,
    /// `None` for a directory.
    packager: Option<&'static dyn Packager>,
    is_strict: bool,
}

pub fn create_archive_error(cause: impl Display) -> Error {
    Error::input(ErrorCode::BadArchive, format!("it is corrupt: {cause}"))
}

impl MappedFile {
    pub fn open(path: &Path) -> Result<Self> {
        let create_error =
            |cause: &dyn Display| Error::input(ErrorCode::NoFile, format!("cannot read {}: {cause}", path.display()));
        if !fs::metadata(path).map_err(|cause| create_error(&cause))?.is_file() {
            return Err(create_error(&"it is neither a file nor a directory"));
        }
        Ok(Self { bytes: map_file(path)?, path: path.into(), _copy: None })
    }

    /// A member may be larger than memory, so its copy is a temporary file.
    pub fn from_entry(member: &ArchiveEntry, reader: &mut dyn Read) -> Result<Self> {
        if let Some(path) = &member.disk_path {
            return Self::open(path);
        }
        let mut copy = BufWriter::with_capacity(
            BUFFER_SIZE,
            NamedTempFile::new().map_err(Error::from_io("write in", std::env::temp_dir()))?,
        );
        io::copy(reader, &mut copy).and_then(|_| copy.flush()).map_err(Error::from_io("extract", &member.path))?;
        let path = copy.into_parts().0.into_temp_path();
        Ok(Self { bytes: map_file(&path)?, path: path.to_path_buf(), _copy: Some(path) })
    }

    /// The budget of this file as an outermost archive.
    pub fn create_budget(&self) -> ArchiveBudget {
        ArchiveBudget::new(self.bytes.len() as u64)
    }

    /// `None` if the file is not a container.
    pub fn open_container(&self) -> Result<Option<Container<'_>>> {
        let create_container = |packager| Container { path: &self.path, packager: Some(packager), is_strict: false };
        if !is_binary(&self.bytes) {
            return Ok(find_packager_by_magic(&self.bytes).map(create_container));
        }
        // The magic number of an AppImage.
        if self.bytes.get(8..11) == Some(b"AI\x02") {
            return Container::open_artifact(&self.path);
        }
        match Package::open_single(&self.path) {
            Ok(_) => Ok(Some(create_container(get_packager(ArtifactKind::Executable)))),
            Err(payload::Error::NoPayload) => Ok(None),
            Err(cause) => Err(create_archive_error(cause)),
        }
    }
}

impl<'a> Container<'a> {
    pub fn from_directory(path: &'a Path, is_strict: bool) -> Self {
        Self { path, packager: None, is_strict }
    }

    /// Opens a package for a strict walk. `None` for a single-file executable or an unknown format.
    pub fn open_artifact(path: &'a Path) -> Result<Option<Self>> {
        Ok(detect_packager(path)?.map(|packager| Self { path, packager: Some(packager), is_strict: true }))
    }

    /// Visits every entry of an outermost container.
    pub fn walk_entries(self, visitor: EntryVisitor) -> Result<()> {
        self.walk_with_budget(&ArchiveBudget::new(fs_err::metadata(self.path)?.len()), visitor)
    }

    /// Visits files and links, within a `budget` that is shared with the enclosing archives.
    pub fn walk_files(self, budget: &ArchiveBudget, visitor: EntryVisitor) -> Result<()> {
        let result = self.walk_with_budget(budget, &|entry, reader| match entry.kind {
            EntryKind::Directory | EntryKind::Special => Ok(()),
            EntryKind::File | EntryKind::Symlink(_) | EntryKind::HardLink(_) => visitor(entry, reader),
        });
        result.map_err(|error| match error.code {
            ErrorCode::ArtifactDamaged if !self.is_strict => create_archive_error(error),
            _ => error,
        })
    }

    fn walk_with_budget(self, budget: &ArchiveBudget, visitor: EntryVisitor) -> Result<()> {
        let walker = Walker { budget, is_strict: self.is_strict, visitor };
        budget.override_result(match self.packager {
            Some(packager) => packager.walk_entries(self.path, &walker),
            None => walker.walk_directory(self.path),
        })
    }
}

/// Searches `artifact` recursively for the program with the digest `sha256`, and returns its bytes.
pub fn find_program(artifact: &Path, sha256: Digest) -> Result<Option<impl AsRef<[u8]> + use<>>> {
    fn search_file(
        file: MappedFile,
        sha256: Digest,
        depth: usize,
        budget: &ArchiveBudget,
        match_slot: &OnceLock<MappedFile>,
    ) -> Result<()> {
        if let Some(container) = file.open_container()? {
            budget.check_depth(depth)?;
            return container.walk_files(budget, &|member, reader| {
                let header = read_header(reader)?;
                if match_slot.get().is_some() || !is_binary(&header) {
                    return Ok(());
                }
                let member_file = MappedFile::from_entry(&member, &mut header.chain(reader))?;
                search_file(member_file, sha256, depth + 1, budget, match_slot)
            });
        }
        if Digest::from_bytes(&file) == sha256 {
            match_slot.get_or_init(|| file);
        }
        Ok(())
    }
    let match_slot = OnceLock::new();
    let file = MappedFile::open(artifact)?;
    let budget = file.create_budget();
    search_file(file, sha256, 0, &budget, &match_slot)?;
    Ok(match_slot.into_inner())
}

impl AsRef<[u8]> for MappedFile {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}
