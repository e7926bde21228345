//! The single file: `launcher | files | index | trailer`.

use crate::error::{check_format, create_index_size_error};
use crate::{Digest, Error, FORMAT, Head, Index, Layout, MAX_INDEX_SIZE, Result, Role};
use std::collections::{BTreeMap, btree_map};

pub const TRAILER_SIZE: usize = 24;
const MAGIC: &[u8; 8] = b"SHIPMTRX";
/// A signing tool pads a PE file to this before it appends, which would hide an unaligned trailer.
const ALIGNMENT: u64 = 8;

/// How to write a single file: the launcher, then the files of `order` with nothing between them, then `tail`.
#[derive(Debug)]
pub struct SingleFile {
    /// Positions in [`Index::files`], one for each distinct hash. Content comes first, in path order, so those
    /// bytes are the same on every platform.
    pub order: Vec<usize>,
    /// The index and the trailer.
    pub tail: Vec<u8>,
    /// The length of the whole file.
    pub size: u64,
}

impl Index {
    /// Gives every file its offset behind a launcher of `launcher_size` bytes. Reads and writes nothing.
    pub fn assign_offsets(&mut self, launcher_size: u64) -> Result<SingleFile> {
        if self.head.layout != Layout::Single {
            return Err(Error::Invalid("only the single layout is appended to a launcher".into()));
        }
        let (mut order, mut offsets, mut end) = (Vec::new(), BTreeMap::new(), launcher_size);
        for role in [Role::Content, Role::Native, Role::Engine] {
            for (position, file) in self.files.iter_mut().enumerate().filter(|(_, file)| file.role == role) {
                file.offset = match offsets.entry(file.sha256) {
                    btree_map::Entry::Occupied(stored) => *stored.get(),
                    btree_map::Entry::Vacant(free) => {
                        order.push(position);
                        end += file.size;
                        *free.insert(end - file.size)
                    }
                };
            }
        }
        let mut tail = self.to_bytes()?;
        let index_size = (end + tail.len() as u64).next_multiple_of(ALIGNMENT) - end;
        tail.resize(index_size as usize, b' ');
        tail.extend(index_size.to_le_bytes());
        tail.extend(compute_head_checksum(&self.head.encode_line()));
        tail.extend(FORMAT.to_le_bytes());
        tail.extend(MAGIC);
        Ok(SingleFile { order, size: end + tail.len() as u64, tail })
    }
}

/// The last 24 bytes of a single file.
#[derive(Clone, Copy, Debug)]
pub struct Trailer {
    pub index_offset: u64,
    pub index_size: u64,
    head_checksum: [u8; 4],
}

impl Trailer {
    /// Parses the 24 bytes before `end`, which is the file's length or the start of its [`find_certificate_table`].
    pub fn parse(bytes: &[u8; TRAILER_SIZE], end: u64) -> Result<Self> {
        let (Some(size), Some(head_check), Some(format), Some(MAGIC)) =
            (read_field(bytes, 0), read_field(bytes, 8), read_field(bytes, 12), read_field(bytes, 16).as_ref())
        else {
            return Err(Error::NoPayload);
        };
        check_format(u32::from_le_bytes(format))?;
        let index_size = u64::from_le_bytes(size);
        if index_size > MAX_INDEX_SIZE {
            return Err(create_index_size_error());
        }
        let index_offset = end.checked_sub(index_size + TRAILER_SIZE as u64);
        let index_offset = index_offset.ok_or_else(|| Error::Damaged("its index is larger than the file".into()))?;
        Ok(Self { index_offset, index_size, head_checksum: head_check })
    }

    /// Parses and checks the `index_size` bytes at `index_offset`.
    pub fn parse_index(&self, bytes: &[u8]) -> Result<Index> {
        self.parse_head(bytes.split_inclusive(|byte| *byte == b'\n').next().unwrap_or_default())?;
        let index = Index::parse(bytes)?;
        let end = |file: &crate::Entry| file.offset.saturating_add(file.size);
        match index.files.iter().find(|file| end(file) > self.index_offset) {
            Some(file) => Err(Error::Damaged(format!("{} is outside the file", file.path))),
            None => Ok(index),
        }
    }

    pub(crate) fn parse_head(&self, line: &[u8]) -> Result<Head> {
        if compute_head_checksum(line) != self.head_checksum {
            return Err(Error::Damaged("its index does not match its trailer".into()));
        }
        let head = Head::parse(line)?;
        if head.layout != Layout::Single {
            return Err(Error::Damaged("its index describes another layout".into()));
        }
        Ok(head)
    }
}

/// The head contains the ids that cover the rest of the index; this covers the head.
fn compute_head_checksum(line: &[u8]) -> [u8; 4] {
    let [a, b, c, d, ..] = Digest::from_bytes(line).0;
    [a, b, c, d]
}

/// Where a signed PE file's certificate table starts, given its first 4,096 bytes. `None` for any other file.
pub fn find_certificate_table(start: &[u8]) -> Option<u64> {
    const SECURITY_DIRECTORY: usize = 4;
    let read_word = |bytes: &[u8], offset| read_field(bytes, offset).map(u32::from_le_bytes);
    start.strip_prefix(b"MZ")?;
    let optional_header = start.get(read_word(start, 0x3c)? as usize..)?.strip_prefix(b"PE\0\0")?.get(20..)?;
    let directories = match u16::from_le_bytes(read_field(optional_header, 0)?) {
        0x10b => 96,
        0x20b => 112,
        _ => return None,
    };
    let security = directories + 8 * SECURITY_DIRECTORY;
    let present = read_word(optional_header, directories - 4)? as usize > SECURITY_DIRECTORY;
    (present && read_word(optional_header, security + 4)? != 0).then_some(read_word(optional_header, security)?.into())
}

fn read_field<const N: usize>(bytes: &[u8], offset: usize) -> Option<[u8; N]> {
    bytes.get(offset..)?.first_chunk().copied()
}
