//! One gzip member around spliced parts.

use super::splice::{SpliceInput, SpliceOutput, splice_streams};
use crate::content::Part;
use shipmatrix_cache::Cache;
use shipmatrix_model::Result;

/// Deflate, with no name, no time and an unknown system.
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 255];
/// The header, and the CRC and the size at the end.
pub const OVERHEAD: u64 = HEADER.len() as u64 + 8;

pub fn write_gzip<'a>(
    parts: impl Iterator<Item = Part<'a>>,
    cache: &Cache,
    mut write_bytes: impl FnMut(&[u8]) -> Result<()> + Send,
) -> Result<()> {
    write_bytes(&HEADER)?;
    splice_streams(cache, parts.map(SpliceInput::Part).chain([SpliceInput::End]), &mut |output| match output {
        SpliceOutput::Bytes(bytes) => write_bytes(bytes),
        // gzip keeps the size modulo 2^32.
        SpliceOutput::End(totals) => write_bytes([totals.crc, totals.size as u32].map(u32::to_le_bytes).as_flattened()),
    })
}
