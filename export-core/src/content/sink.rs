//! A new file that is hashed as it is written.

use super::member::Part;
use shipmatrix_model::{Digest, Error, Hasher, Result};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

pub struct FileSink {
    path: PathBuf,
    file: BufWriter<HashingWriter>,
    size: u64,
}

struct HashingWriter(File, Hasher);

impl Write for HashingWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.0.write(bytes)?;
        self.1.update(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl FileSink {
    pub fn create(path: &Path) -> Result<Self> {
        let file = HashingWriter(File::create(path).map_err(Error::from_io("create", path))?, Hasher::default());
        Ok(Self { path: path.to_owned(), file: BufWriter::with_capacity(256 * 1024, file), size: 0 })
    }

    pub fn write_bytes(&mut self, bytes: &[u8]) -> Result<()> {
        self.size += bytes.len() as u64;
        self.file.write_all(bytes).map_err(Error::from_io("write", &self.path))
    }

    pub fn get_size(&self) -> u64 {
        self.size
    }

    pub fn finish(self) -> Result<(Digest, u64)> {
        let HashingWriter(_, hasher) = self.file.into_inner().map_err(Error::from_io("write", &self.path))?;
        Ok((hasher.finish(), self.size))
    }
}

/// Writes `parts` to a new file at `path`, and returns its digest and size.
pub fn write_parts(path: &Path, parts: &[Part]) -> Result<(Digest, u64)> {
    let mut sink = FileSink::create(path)?;
    parts.iter().try_for_each(|part| part.copy_to(&mut sink.file, path))?;
    Ok((sink.finish()?.0, parts.iter().map(Part::get_size).sum()))
}
