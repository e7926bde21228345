//! Iterates over a tar stream within an `ArchiveBudget`.

use super::limits::ArchiveBudget;
use shipmatrix_model::{Error, Result};
use std::cell::Cell;
use std::io::{self, Read};
use std::rc::Rc;

/// The bytes that the headers of one member may take. The tar reader loads a long name into memory whole.
const MAX_HEADER_BYTES: u64 = 64 * 1024;

pub type TarEntry<'a, R> = tar::Entry<'a, HeaderLimitReader<R>>;

/// Calls `visit` for each member, then reads the stream to its end, where a gzip has its checksum.
/// `to_error` describes a malformed stream.
pub fn walk_tar<R: Read>(
    reader: R,
    budget: &ArchiveBudget,
    to_error: impl Fn(io::Error) -> Error,
    mut visit: impl FnMut(&mut TarEntry<R>) -> Result<()>,
) -> Result<()> {
    let remaining_bytes = Rc::new(Cell::new(MAX_HEADER_BYTES));
    let mut archive = tar::Archive::new(HeaderLimitReader { reader, remaining_bytes: remaining_bytes.clone() });
    for entry in archive.entries().map_err(&to_error)? {
        let mut entry = entry.map_err(&to_error)?;
        let name_length = entry.path_bytes().len() + entry.link_name_bytes().map_or(0, |target| target.len());
        budget.add_member(name_length, entry.size())?;
        remaining_bytes.set(u64::MAX);
        visit(&mut entry)?;
        // The next header follows the content. A sparse member is skipped by its stored size, without its holes.
        let unread_size = match entry.header().entry_type().is_gnu_sparse() {
            true => entry.header().entry_size(),
            false => io::copy(&mut entry, &mut io::sink()).map(|_| 0),
        };
        remaining_bytes.set(unread_size.map_err(&to_error)?.saturating_add(MAX_HEADER_BYTES));
    }
    io::copy(&mut archive.into_inner().reader, &mut io::sink()).map(drop).map_err(to_error)
}

pub struct HeaderLimitReader<R> {
    reader: R,
    remaining_bytes: Rc<Cell<u64>>,
}

impl<R: Read> Read for HeaderLimitReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.reader.read(buffer)?;
        let remaining_bytes = self.remaining_bytes.get().checked_sub(length as u64);
        self.remaining_bytes.set(remaining_bytes.ok_or_else(|| io::Error::other("a tar header is too long"))?);
        Ok(length)
    }
}
