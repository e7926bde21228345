//! Reads a payload from disk, in any layout.

use crate::{Digest, Entry, Error, Head, Index, LAUNCH_FILE, Layout, MAX_INDEX_SIZE, Result};
use crate::{TRAILER_SIZE, Trailer, find_certificate_table};
use crate::{error::create_index_size_error, records::MAX_HEAD_SIZE};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

/// The launcher tells the engine its own path in this variable.
pub const PAYLOAD_VARIABLE: &str = "SHIPMATRIX_PAYLOAD";

/// An export on disk. Opening it reads the head alone; the list of files is read on first need.
#[derive(Debug)]
pub struct Package {
    head: Head,
    /// The single file, or the launch file.
    path: PathBuf,
    /// That file's index.
    index_reader: FileReader,
    trailer: Option<Trailer>,
    index: OnceLock<Index>,
}

impl Package {
    /// Opens the payload of an executable: the one appended to it, else the one that its launch file describes.
    pub fn from_executable(executable: &Path) -> Result<Self> {
        match (Self::open_single(executable), executable.parent()) {
            (Err(Error::NoPayload), Some(directory)) => match directory.ancestors().nth(2) {
                Some(bundle) if directory.ends_with(Layout::App.get_program_directory()) => {
                    Self::open_directory(bundle)
                }
                _ => Self::open_directory(directory),
            },
            (opened, _) => opened,
        }
    }

    pub fn open_single(path: &Path) -> Result<Self> {
        let mut file = FileReader::open(path).map_err(Error::from_io(path))?;
        let start = file.read_up_to(4096).map_err(Error::from_io(path))?;
        let end = find_certificate_table(&start).filter(|table| *table <= file.size).unwrap_or(file.size);
        let trailer_offset = end.checked_sub(TRAILER_SIZE as u64).ok_or(Error::NoPayload)?;
        let mut bytes = [0; TRAILER_SIZE];
        file.slice_range(trailer_offset, TRAILER_SIZE as u64).read_exact(&mut bytes).map_err(Error::from_io(path))?;
        let trailer = Trailer::parse(&bytes, end)?;
        let stored = file.slice_range(trailer.index_offset, trailer.index_size);
        let head = trailer.parse_head(&stored.read_first_line().map_err(Error::from_io(path))?)?;
        Ok(Self { head, path: path.to_owned(), index_reader: stored, trailer: Some(trailer), index: OnceLock::new() })
    }

    /// Opens a directory, a depot or an `.app` by its root.
    pub fn open_directory(root: &Path) -> Result<Self> {
        let launch_file = |layout: Layout| (layout, root.join(layout.get_resource_directory()).join(LAUNCH_FILE));
        let actual = [Layout::Folder, Layout::App].map(launch_file).into_iter().find(|(_, path)| path.is_file());
        let (layout, path) = actual.ok_or(Error::NoPayload)?;
        let stored = FileReader::open(&path).map_err(Error::from_io(&path))?;
        if stored.size > MAX_INDEX_SIZE {
            return Err(create_index_size_error());
        }
        let head = Head::parse(&stored.read_first_line().map_err(Error::from_io(&path))?)?;
        if head.layout == Layout::Single || head.layout.get_resource_directory() != layout.get_resource_directory() {
            return Err(Error::Damaged(format!("{} describes another layout", path.display())));
        }
        Ok(Self { head, path, index_reader: stored, trailer: None, index: OnceLock::new() })
    }

    pub fn get_head(&self) -> &Head {
        &self.head
    }

    /// The directory that [`Head::get_location`] is relative to; for a single file, the directory that it is in.
    pub fn get_root(&self) -> &Path {
        let depth = 1 + self.head.layout.get_resource_directory().matches('/').count();
        self.path.ancestors().nth(depth).unwrap_or(&self.path)
    }

    /// The index as it is stored, unchecked.
    pub fn read_index_bytes(&self) -> Result<Vec<u8>> {
        self.index_reader.clone().read_up_to(MAX_INDEX_SIZE).map_err(Error::from_io(&self.path))
    }

    pub fn load_index(&self) -> Result<&Index> {
        if let Some(index) = self.index.get() {
            return Ok(index);
        }
        let bytes = self.read_index_bytes()?;
        let index = self.trailer.map_or_else(|| Index::parse(&bytes), |trailer| trailer.parse_index(&bytes))?;
        Ok(self.index.get_or_init(|| index))
    }

    /// A reader of one file where it is stored. The bytes are not checked against their hash.
    pub fn open(&self, file: &Entry) -> Result<FileReader> {
        if self.trailer.is_some() {
            return Ok(self.index_reader.slice_range(file.offset, file.size));
        }
        let path = self.check_present(file)?;
        FileReader::open(&path).map_err(Error::from_io(&path))
    }

    /// The bytes of one file, checked against its hash.
    pub fn read_entry(&self, file: &Entry) -> Result<Vec<u8>> {
        let bytes = self.open(file)?.read_up_to(file.size).map_err(Error::from_io(&self.path))?;
        file.verify_digest(Digest::from_bytes(&bytes))?;
        Ok(bytes)
    }

    /// The path of a file of a directory, an `.app` or a depot, if it is there and has its size.
    pub fn check_present(&self, file: &Entry) -> Result<PathBuf> {
        let location = self.head.get_location(file);
        let path = self.get_root().join(&location);
        let violation = match fs::metadata(&path) {
            Ok(actual) if actual.is_file() && actual.len() == file.size => return Ok(path),
            Ok(actual) => format!("has {} bytes instead of {}", actual.len(), file.size),
            Err(error) if error.kind() == io::ErrorKind::NotFound => "is missing".into(),
            Err(source) => return Err(Error::Io { path, source }),
        };
        let stored_as = if location == file.path { String::new() } else { format!(" ({location})") };
        Err(Error::Damaged(format!("{}{stored_as} {violation}", file.path)))
    }
}

impl Entry {
    /// Rejects bytes whose digest is not this file's.
    pub fn verify_digest(&self, actual: Digest) -> Result<()> {
        if actual == self.sha256 {
            return Ok(());
        }
        Err(Error::Damaged(format!("{} does not match its SHA-256", self.path)))
    }
}

/// A range of an open file. Each reader has its own position, so threads can share the file.
#[derive(Clone, Debug)]
pub struct FileReader {
    file: Arc<File>,
    start: u64,
    size: u64,
    position: u64,
}

impl FileReader {
    /// The whole of a plain file.
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        Ok(Self { size: file.metadata()?.len(), file: Arc::new(file), start: 0, position: 0 })
    }

    pub fn get_size(&self) -> u64 {
        self.size
    }

    fn slice_range(&self, start: u64, size: u64) -> Self {
        Self { file: Arc::clone(&self.file), start, size, position: 0 }
    }

    fn read_up_to(&mut self, limit: u64) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; usize::try_from(self.size.min(limit)).map_err(io::Error::other)?];
        self.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    fn read_first_line(&self) -> io::Result<Vec<u8>> {
        let mut line = Vec::new();
        BufReader::with_capacity(2048, self.clone().take(MAX_HEAD_SIZE)).read_until(b'\n', &mut line)?;
        Ok(line)
    }
}

impl Read for FileReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.size.saturating_sub(self.position).min(buffer.len() as u64) as usize;
        if length == 0 {
            return Ok(0);
        }
        let count = read_at(&self.file, &mut buffer[..length], self.start + self.position)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for FileReader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(distance) => self.size.checked_add_signed(distance),
            SeekFrom::Current(distance) => self.position.checked_add_signed(distance),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

#[cfg(unix)]
fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    std::os::unix::fs::FileExt::read_at(file, buffer, offset)
}

#[cfg(windows)]
fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    std::os::windows::fs::FileExt::seek_read(file, buffer, offset)
}

/// The web has no files, but the guest library's other parts must compile there.
#[cfg(not(any(unix, windows)))]
fn read_at(_: &File, _: &mut [u8], _: u64) -> io::Result<usize> {
    Err(io::ErrorKind::Unsupported.into())
}
