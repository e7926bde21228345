//! Universal binaries: Mach-O slices behind a table.

use crate::binary::create_binary_error;
use crate::content::{ContentFile, Part, Scratch, be, map_file};
use goblin::mach::MultiArch;
use goblin::mach::fat::FAT_MAGIC;
use goblin::mach::header::MH_MAGIC_64;
use scroll::{BE, LE, Pread};
use shipmatrix_model::{Error, ErrorCode, Result};
use std::path::{Path, PathBuf};

/// As a power of two: the 16 KiB page of arm64.
const ALIGNMENT: u32 = 14;
const MAX_SLICES: usize = 16;

pub struct Slice<'a> {
    /// The type and the subtype.
    cpu: [u32; 2],
    parts: Vec<Part<'a>>,
}

impl<'a> Slice<'a> {
    /// `original` is one of the slices that `split_slices` gave; `parts` replace it.
    pub fn new(original: &[u8], parts: Vec<Part<'a>>) -> Self {
        Self { cpu: [4, 8].map(|offset| original.pread_with(offset, LE).unwrap_or_default()), parts }
    }
}

/// The slices of a universal binary, or a thin one itself.
pub fn split_slices<'a>(bytes: &'a [u8], path: &Path) -> Result<Vec<&'a [u8]>> {
    let mut slices = vec![bytes];
    if bytes.pread_with(0, BE).is_ok_and(|magic: u32| magic == FAT_MAGIC) {
        let table = MultiArch::new(bytes).map_err(|cause| create_binary_error(path, cause))?;
        let table_slices = table.iter_arches().take(MAX_SLICES).map(|arch| Ok(arch?.slice(bytes)));
        slices =
            table_slices.collect::<goblin::error::Result<_>>().map_err(|cause| create_binary_error(path, cause))?;
    }
    let is_code = |slice: &&[u8]| slice.pread_with(0, LE).is_ok_and(|magic: u32| magic == MH_MAGIC_64);
    if !slices.is_empty() && slices.iter().all(is_code) {
        Ok(slices)
    } else {
        Err(create_binary_error(path, "it contains something other than 64-bit Mach-O code"))
    }
}

/// The parts of a universal binary, or of a thin one if there is one slice.
pub fn assemble_slices(mut slices: Vec<Slice>) -> Result<Vec<Part>> {
    if let [thin] = &mut slices[..] {
        return Ok(std::mem::take(&mut thin.parts));
    }
    slices.sort_by_key(|slice| slice.cpu);
    if slices.windows(2).any(|pair| pair[0].cpu == pair[1].cpu) {
        return Err(Error::input(ErrorCode::BadBinary, "two slices of a universal binary are for the same processor"));
    }
    let (mut table, mut parts) = (be![FAT_MAGIC, slices.len() as u32], Vec::new());
    let mut end = 8 + 20 * slices.len() as u64;
    for slice in slices {
        let (offset, size) =
            (end.next_multiple_of(1 << ALIGNMENT), slice.parts.iter().map(Part::get_size).sum::<u64>());
        table.extend(be![slice.cpu[0], slice.cpu[1], offset as u32, size as u32, ALIGNMENT]);
        parts.push(Part::from_zeros(offset - end));
        parts.extend(slice.parts);
        end = offset + size;
    }
    if u32::try_from(end).is_err() {
        return Err(Error::input(ErrorCode::BadBinary, "a universal binary cannot be over 4 GiB"));
    }
    parts.insert(0, table.into());
    Ok(parts)
}

pub fn join_programs(name: &str, paths: &[PathBuf], scratch: &Scratch) -> Result<ContentFile> {
    let files = paths.iter().map(|path| map_file(path)).collect::<Result<Vec<_>>>()?;
    let mut slices = Vec::new();
    for (bytes, path) in files.iter().zip(paths) {
        slices.extend(
            split_slices(bytes, path)?.into_iter().map(|slice| Slice::new(slice, vec![Part::Bytes(slice.into())])),
        );
    }
    scratch.write_program(name, &assemble_slices(slices)?)
}
