//! Writes a tar.gz: GNU tar headers, in one gzip member.

use super::entry::{Entry, list_entries};
use super::gzip;
use crate::content::{Body, FileSink, Member, Part};
use shipmatrix_cache::Cache;
use shipmatrix_model::Result;
use std::io;
use tar::{EntryType, Header};

const RECORD_SIZE: u64 = 512;

pub fn write_tar_gz(members: &[Member], mtime: u64, cache: &Cache, sink: &mut FileSink) -> Result<()> {
    let parts = list_entries(members).flat_map(|entry| {
        let (parts, size) = match entry {
            Entry::Directory(_) => (&[][..], 0),
            Entry::Member(member) => (member.get_parts(), member.get_size()),
        };
        let padding = Part::from_zeros(size.next_multiple_of(RECORD_SIZE) - size);
        [encode_header(entry, size, mtime).into()]
            .into_iter()
            .chain(parts.iter().map(Part::as_borrowed))
            .chain([padding])
    });
    gzip::write_gzip(parts.chain([Part::from_zeros(2 * RECORD_SIZE)]), cache, |bytes| sink.write_bytes(bytes))
}

/// The entry's header, after those that carry a long name.
fn encode_header(entry: Entry, size: u64, mtime: u64) -> Vec<u8> {
    let mut header = Header::new_gnu();
    header.set_mode(entry.get_mode() & 0o777);
    header.set_uid(0);
    header.set_gid(0);
    header.set_mtime(mtime);
    header.set_size(size);
    let mut builder = tar::Builder::new(Vec::with_capacity(RECORD_SIZE as usize));
    match entry {
        Entry::Member(Member { body: Body::Link(target), path, .. }) => {
            header.set_entry_type(EntryType::Symlink);
            builder.append_link(&mut header, path, target)
        }
        _ => {
            header.set_entry_type(if let Entry::Directory(_) = entry {
                EntryType::Directory
            } else {
                EntryType::Regular
            });
            builder.append_data(&mut header, entry.get_path(), io::empty())
        }
    }
    .expect("paths that keep the payload rules fit a tar header");
    std::mem::take(builder.get_mut())
}
