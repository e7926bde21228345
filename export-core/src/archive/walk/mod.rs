//! The archive walker: visits the entries of a tar, a tar.gz, a zip or a directory within an `ArchiveBudget`.

pub mod limits;
mod readers;
pub mod tar_stream;

use crate::content::{Role, is_file_name, map_file, to_slash_path};
use flate2::bufread::MultiGzDecoder;
use limits::ArchiveBudget;
use rayon::prelude::*;
use readers::{BUFFER_SIZE, CloneableReader, read_ahead};
use shipmatrix_model::paths::is_file_manager_metadata;
use shipmatrix_model::{Error, ErrorCode, Result};
use shipmatrix_payload::FileReader;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use tar_stream::walk_tar;

const MAX_PATH_LENGTH: usize = 4096;
/// The number of leading bytes that identify a file's format.
const HEADER_SIZE: usize = 4096;

#[derive(Clone, Default, PartialEq)]
pub enum EntryKind {
    #[default]
    File,
    Directory,
    Symlink(String),
    HardLink(String),
    /// A device, a FIFO or a sparse file.
    Special,
}

/// A property that the format does not store is `None`.
#[derive(Clone, Default)]
pub struct ArchiveEntry {
    pub path: String,
    pub kind: EntryKind,
    /// As declared; see `read_entry_data`.
    pub size: u64,
    /// Sorts entries in storage order.
    pub position: u64,
    pub role: Option<Role>,
    /// Set for a file of a directory.
    pub disk_path: Option<PathBuf>,
    pub mode: Option<u32>,
    pub unix_time: Option<u64>,
    pub dos_time: Option<zip::DateTime>,
    /// User id and group id.
    pub owner: Option<(u64, u64)>,
}

impl ArchiveEntry {
    pub fn is_executable(&self) -> bool {
        self.mode.is_some_and(|mode| mode & 0o100 != 0)
    }
}

/// Called from several threads, with a reader of the entry's data.
pub type EntryVisitor<'a> = &'a (dyn Fn(ArchiveEntry, &mut dyn Read) -> Result<()> + Sync);

pub struct Walker<'a> {
    pub budget: &'a ArchiveBudget,
    /// Rejects entries that are unsafe to unpack, and duplicate names in a zip. Audit and diff accept any entry.
    pub is_strict: bool,
    pub visitor: EntryVisitor<'a>,
}

impl Walker<'_> {
    /// Validates `entry` and passes it to the visitor. The caller has counted it in the budget.
    pub fn visit_entry(&self, mut entry: ArchiveEntry, reader: &mut dyn Read) -> Result<()> {
        if self.is_strict {
            let path = &mut entry.path;
            path.drain(..if path.starts_with("./") { 2 } else { 0 });
            path.truncate(path.trim_end_matches('/').len());
            if entry.kind == EntryKind::Directory && matches!(path.as_str(), "" | ".") {
                return Ok(());
            }
            if matches!(entry.kind, EntryKind::HardLink(_) | EntryKind::Special) {
                return Err(create_damaged_error(format_args!(
                    "{path:.200?} is not a file, a directory or a symbolic link"
                )));
            }
            if path.len() > MAX_PATH_LENGTH || !path.split('/').all(is_file_name) {
                return Err(create_damaged_error(format_args!(
                    "the member {path:.200?} has a name that is not safe to unpack"
                )));
            }
        }
        (self.visitor)(entry, reader)
    }

    /// Counts `entry` in the budget, then visits it.
    pub fn count_and_visit_entry(&self, entry: ArchiveEntry, reader: &mut dyn Read) -> Result<()> {
        let target_length = if let EntryKind::Symlink(target) = &entry.kind { target.len() } else { 0 };
        self.budget.add_member(entry.path.len() + target_length, entry.size)?;
        self.visit_entry(entry, reader)
    }

    /// Symbolic links are listed, never followed. Only a strict walk reads sizes and modes, and counts the files in
    /// the budget: for audit and diff, each file is an outermost archive with a budget of its own.
    pub fn walk_directory(&self, root: &Path) -> Result<()> {
        let visit = if self.is_strict { Self::count_and_visit_entry } else { Self::visit_entry };
        walkdir::WalkDir::new(root).min_depth(1).into_iter().par_bridge().try_for_each(|file| {
            let file = file.map_err(Error::from_io("list", root))?;
            let path = to_slash_path(file.path().strip_prefix(root).unwrap_or(file.path()));
            let mut entry = ArchiveEntry { path, ..ArchiveEntry::default() };
            if file.file_type().is_symlink() {
                entry.kind = EntryKind::Symlink(to_slash_path(&fs_err::read_link(file.path())?));
                return visit(self, entry, &mut io::empty());
            }
            if !file.file_type().is_file() || (self.is_strict && is_file_manager_metadata(&entry.path)) {
                return Ok(());
            }
            if self.is_strict {
                let metadata = fs_err::symlink_metadata(file.path())?;
                #[cfg(unix)]
                let mode = std::os::unix::fs::MetadataExt::mode(&metadata);
                #[cfg(not(unix))]
                let mode = if entry.path.ends_with(".exe") || entry.path.ends_with(".dll") { 0o755 } else { 0o644 };
                (entry.size, entry.mode) = (metadata.len(), Some(mode));
            }
            let mut reader = File::open(file.path()).map_err(Error::from_io("read", file.path()))?;
            visit(self, ArchiveEntry { disk_path: Some(file.into_path()), ..entry }, &mut reader)
        })
    }

    /// Walks a zip, a gzip or else a tar, according to the first bytes of the file at `path`.
    pub fn walk_archive(&self, path: &Path) -> Result<()> {
        let file = FileReader::open(path).map_err(Error::from_io("read", path))?;
        match read_header(&mut file.clone())?[..] {
            // A plain tar starts with a member name, which may be `PKG-INFO`.
            [b'P', b'K', record_type, ..] if self.is_strict || matches!(record_type, 3 | 5) => {
                self.walk_zip(path, file)
            }
            [0x1f, 0x8b, ..] => {
                let gzip = self.budget.count_inflated(MultiGzDecoder::new(BufReader::with_capacity(BUFFER_SIZE, file)));
                // Audit and diff already process many files in parallel.
                if self.is_strict {
                    read_ahead(gzip, |reader| self.walk_inflated(reader))
                } else {
                    self.walk_inflated(&mut BufReader::with_capacity(BUFFER_SIZE, gzip))
                }
            }
            _ => self.walk_tar(&mut BufReader::with_capacity(BUFFER_SIZE, file)),
        }
    }

    fn walk_inflated(&self, reader: &mut dyn Read) -> Result<()> {
        let header = read_header(reader)?;
        if self.is_strict || is_tar(&header) {
            return self.walk_tar(&mut header.chain(reader));
        }
        self.visit_entry(ArchiveEntry { path: "gunzipped".into(), ..Default::default() }, &mut header.chain(reader))
    }

    fn walk_tar(&self, reader: &mut dyn Read) -> Result<()> {
        walk_tar(reader, self.budget, create_damaged_error, |member| {
            let (header, path) = (member.header(), member.path_bytes());
            let read_target = || String::from_utf8_lossy(&member.link_name_bytes().unwrap_or_default()).into_owned();
            let kind = match header.entry_type() {
                tar::EntryType::XGlobalHeader => return Ok(()),
                tar::EntryType::Regular if self.is_strict => {
                    header.mode().map(|_| EntryKind::File).map_err(create_damaged_error)?
                }
                tar::EntryType::Regular => EntryKind::File,
                tar::EntryType::Directory => EntryKind::Directory,
                tar::EntryType::Symlink => EntryKind::Symlink(read_target()),
                tar::EntryType::Link => EntryKind::HardLink(read_target()),
                _ => EntryKind::Special,
            };
            let path = String::from_utf8_lossy(&path);
            let path = if self.is_strict { &path } else { path.trim_start_matches("./") }.to_owned();
            let (size, position, mode) = (member.size(), member.raw_header_position(), header.mode().ok());
            let (unix_time, owner) = (header.mtime().ok(), header.uid().ok().zip(header.gid().ok()));
            let entry = ArchiveEntry { path, kind, size, position, mode, unix_time, owner, ..Default::default() };
            self.visit_entry(entry, member)
        })
    }

    fn walk_zip(&self, path: &Path, file: FileReader) -> Result<()> {
        self.budget.check_zip64_member_count(&map_file(path)?)?;
        let mut zip = zip::ZipArchive::new(CloneableReader(BufReader::new(file))).map_err(create_damaged_error)?;
        self.budget.add_zip(&mut zip)?;
        if self.is_strict && zip.has_duplicate_names() {
            return Err(create_damaged_error("two members have the same name"));
        }
        let visit_member = |zip: &mut zip::ZipArchive<CloneableReader>, index| {
            let mut member = zip.by_index(index).map_err(create_damaged_error)?;
            let (path, size) = (member.name().map_err(create_damaged_error)?.into_owned(), member.size());
            let (mode, dos_time) = (member.unix_mode().map(|mode| mode & 0o7777), member.last_modified());
            let mut entry = ArchiveEntry { path, size, position: index as u64, mode, dos_time, ..Default::default() };
            if member.is_dir() {
                entry.kind = EntryKind::Directory;
            } else if member.is_symlink() {
                let target = match String::from_utf8(read_header(&mut member)?) {
                    Err(cause) if !self.is_strict => String::from_utf8_lossy(cause.as_bytes()).into_owned(),
                    result => result.map_err(create_damaged_error)?,
                };
                self.budget.add_name(target.len())?;
                return self.visit_entry(ArchiveEntry { kind: EntryKind::Symlink(target), ..entry }, &mut io::empty());
            }
            // Only the declared size is counted. One more byte reaches the end, where the CRC is checked.
            self.visit_entry(entry, &mut member.take(size.saturating_add(1)))
        };
        (0..zip.len()).into_par_iter().try_for_each_init(|| zip.clone(), visit_member)
    }
}

pub fn is_tar(header: &[u8]) -> bool {
    header.get(257..262) == Some(b"ustar")
}

/// Reads the leading bytes that identify a file's format.
pub fn read_header(reader: &mut dyn Read) -> Result<Vec<u8>> {
    let mut header = Vec::with_capacity(HEADER_SIZE);
    reader.take(HEADER_SIZE as u64).read_to_end(&mut header).map_err(create_damaged_error)?;
    Ok(header)
}

pub fn create_damaged_error(cause: impl Display) -> Error {
    Error::failed(ErrorCode::ArtifactDamaged, cause.to_string())
}

/// Passes the data of `entry` to `consume` one buffer at a time, and checks that it has the declared size.
pub fn read_entry_data(
    entry: &ArchiveEntry,
    reader: &mut dyn Read,
    mut consume: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let ArchiveEntry { path, size, .. } = entry;
    let (mut buffer, mut total) = (vec![0; size.saturating_add(1).min(64 * 1024) as usize], 0);
    while total <= *size {
        match reader
            .read(&mut buffer)
            .map_err(|cause| create_damaged_error(format_args!("cannot read {path}: {cause}")))?
        {
            0 => break,
            length => total += consume(&buffer[..length]).map(|()| length as u64)?,
        }
    }
    if total == *size {
        Ok(())
    } else {
        Err(create_damaged_error(format_args!("{path} does not have its declared {size} bytes")))
    }
}
