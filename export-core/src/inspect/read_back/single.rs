//! Reads a single-file executable.

use super::partial::{PartialContents, analyze_binary, convert_payload_error, verify_entry};
use crate::archive::create_damaged_error;
use crate::content::{Role, map_file};
use crate::request::Contents;
use rayon::prelude::*;
use shipmatrix_model::{Digest, Error, Layout, Result};
use shipmatrix_payload::{self as payload, Entry, Package};
use std::path::Path;

/// `entry_point` is where the file is once unpacked.
pub fn read_single_file(path: &Path, entry_point: &str) -> Result<Contents> {
    let package = Package::open_single(path).map_err(convert_payload_error)?;
    let index = package.load_index().map_err(convert_payload_error)?;

    let range = |entry: &Entry| (entry.offset, entry.size);
    let mut stored: Vec<&Entry> = index.files.iter().collect();
    stored.sort_unstable_by_key(|entry| range(entry));
    stored.dedup_by_key(|entry| range(entry));
    // Without gaps every byte is checked, and without overlaps the hashing work is bounded by the file size.
    if let Some(pair) = stored.windows(2).find(|pair| pair[0].offset + pair[0].size != pair[1].offset) {
        return Err(create_damaged_error(format_args!("{} does not start where {} ends", pair[1].path, pair[0].path)));
    }
    let hash = |entry: &&Entry| {
        Digest::from_reader(package.open(entry).map_err(convert_payload_error)?).map_err(Error::from_io("read", path))
    };
    let hashes = stored.par_iter().map(hash).collect::<Result<Vec<_>>>()?;
    let files = index.files.iter().map(|entry| {
        let (sha256, size) = hashes[stored.partition_point(|other| range(other) < range(entry))];
        verify_entry(entry.clone(), sha256, size)
    });
    let files = files.collect::<Result<Vec<_>>>()?;

    let bytes = map_file(path)?;
    let slice = |(offset, size): (u64, u64)| bytes.get(offset as usize..(offset + size) as usize).unwrap_or_default();
    let launcher_size = stored.first().map_or(0, |first| first.offset);
    let mut binaries = Vec::from_iter(analyze_binary("launcher", Role::Launcher, slice((0, launcher_size)))?);
    for (entry, file) in index.files.iter().zip(&files).filter(|(entry, _)| entry.role != payload::Role::Content) {
        binaries.extend(analyze_binary(&entry.path, file.role, slice(range(entry)))?);
    }
    let (app, launch) = (index.head.app.clone().into(), index.head.launch.clone());
    PartialContents { app, layout: Layout::Single, launch, entry_point: entry_point.into(), files, binaries }
        .into_contents()
}
