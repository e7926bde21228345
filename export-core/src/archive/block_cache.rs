//! The cache of compressed files, each under its SHA-256.
//!
//! An entry is a table with one record a block, then the blocks. A block that does not shrink has a record only, and is
//! read from the source. Only bytes that matched their hash enter the cache, and each record has a checksum, so a
//! corrupt or missing entry costs time and nothing else.

use super::deflate::{self, BLOCK_SIZE};
use crate::content::{Content, ContentFile};
use rayon::prelude::*;
use shipmatrix_cache::Cache;
use shipmatrix_model::{Error, Hasher, Result};
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

/// Change it whenever the output of `deflate` changes.
const BUCKET: &str = "deflate-v1";

/// Smaller files are compressed together with adjacent parts, which gives a much better ratio.
pub const MIN_CACHED_SIZE: u64 = 8 * 1024;

/// A record is the block's offset, length, CRC before compression, and checksum, as four little-endian `u64`s.
const RECORD_SIZE: usize = 32;

/// Deflate blocks, with the CRC-32 and length of what they contain.
pub struct Chunk {
    pub deflated: Vec<u8>,
    pub crc: u32,
    pub size: u64,
}

impl Chunk {
    pub fn compress_bytes(uncompressed: &[u8]) -> Self {
        Self {
            deflated: deflate::encode_block(uncompressed),
            crc: crc32fast::hash(uncompressed),
            size: uncompressed.len() as u64,
        }
    }
}

pub fn count_blocks(file: &ContentFile) -> u64 {
    file.size.div_ceil(BLOCK_SIZE as u64)
}

pub fn get_block_size(file: &ContentFile, index: u64) -> usize {
    (file.size - index * BLOCK_SIZE as u64).min(BLOCK_SIZE as u64) as usize
}

/// How many blocks to work on at once: enough for the cores, within a bound on memory.
pub fn get_block_concurrency() -> usize {
    rayon::current_num_threads().clamp(2, 8)
}

/// Compresses the files that the cache lacks.
pub fn precompress_files(cache: &Cache, mut files: Vec<&ContentFile>) -> Result<()> {
    files.retain(|file| file.size >= MIN_CACHED_SIZE && !cache.get_entry_path(BUCKET, file.sha256).exists());
    if files.is_empty() {
        return Ok(());
    }
    files.sort_by_key(|file| (std::cmp::Reverse(file.size), file.sha256));
    files.dedup_by_key(|file| file.sha256);
    let (scratch, bucket) = (cache.create_temp_directory()?, cache.get_root().join(BUCKET));
    fs_err::create_dir_all(&bucket)?;
    // Largest first and one at a time, to balance the load between cores.
    files.into_iter().par_bridge().try_for_each(|file| {
        let (temp_path, entry) =
            (scratch.path().join(file.sha256.to_string()), cache.get_entry_path(BUCKET, file.sha256));
        write_entry(file, &temp_path)?;
        Ok(fs_err::rename(&temp_path, &entry)?)
    })
}

/// As `precompress_files`, for content that several rows export concurrently: one compresses while the others wait.
pub fn precompress_content(cache: &Cache, content: &Content) -> Result<()> {
    let _lock = cache.lock_entry(BUCKET, content.get_id())?;
    precompress_files(cache, content.get_files().iter().collect())
}

fn write_entry(file: &ContentFile, path: &Path) -> Result<()> {
    let mut source = File::open(&file.source).map_err(Error::from_io("read", &file.source))?;
    let mut entry = File::create(path).map_err(Error::from_io("create", path))?;
    let (mut table, mut hasher) = (Vec::new(), Hasher::default());
    let mut offset =
        entry.seek(SeekFrom::Start(count_blocks(file) * RECORD_SIZE as u64)).map_err(Error::from_io("write", path))?;
    let (mut uncompressed, mut remaining) = (Vec::new(), file.size);
    while remaining > 0 {
        let length = remaining.min((get_block_concurrency() * BLOCK_SIZE) as u64);
        remaining -= length;
        uncompressed.clear();
        append_exactly(&mut source, length as usize, &mut uncompressed)
            .map_err(|cause| file.create_read_error(cause))?;
        let shrink = |block: &[u8]| (deflate::try_compress(block).unwrap_or_default(), crc32fast::hash(block));
        let (blocks, ()) = rayon::join(
            || uncompressed.par_chunks(BLOCK_SIZE).map(shrink).collect::<Vec<_>>(),
            || hasher.update(&uncompressed),
        );
        for (deflated, crc) in blocks {
            let checksum = compute_checksum(file, (table.len() / RECORD_SIZE) as u64, crc.into(), &deflated);
            table.extend([offset, deflated.len() as u64, crc.into(), checksum].map(u64::to_le_bytes).as_flattened());
            entry.write_all(&deflated).map_err(Error::from_io("write", path))?;
            offset += deflated.len() as u64;
        }
    }
    if hasher.finish() != file.sha256 {
        return Err(file.create_changed_error());
    }
    entry.rewind().and_then(|()| entry.write_all(&table)).map_err(Error::from_io("write", path))
}

fn compute_checksum(file: &ContentFile, index: u64, crc: u64, deflated: &[u8]) -> u64 {
    let mut hasher = crc32fast::Hasher::new();
    for field in [&file.sha256.0[..], &index.to_le_bytes(), &crc.to_le_bytes(), deflated] {
        hasher.update(field);
    }
    hasher.finalize().into()
}

/// One block of a file, from the cache if it is there and whole.
pub fn read_block(cache: &Cache, file: &ContentFile, index: u64) -> Result<Chunk> {
    let entry = cache.get_entry_path(BUCKET, file.sha256);
    let size = get_block_size(file, index);
    let uncompressed = || {
        let mut uncompressed = Vec::new();
        append_source(file, index * BLOCK_SIZE as u64, size, &mut uncompressed).map(|()| uncompressed)
    };
    match read_cached_block(&entry, file, index) {
        Ok((deflated, crc)) if !deflated.is_empty() => Ok(Chunk { deflated, crc, size: size as u64 }),
        Ok((_, crc)) => match uncompressed()? {
            uncompressed if crc32fast::hash(&uncompressed) == crc => {
                Ok(Chunk { deflated: deflate::encode_stored(&uncompressed), crc, size: size as u64 })
            }
            _ => Err(file.create_changed_error()),
        },
        Err(_) => {
            // The next run writes the entry again. It may be gone already.
            let _ = fs::remove_file(&entry);
            Ok(Chunk::compress_bytes(&uncompressed()?))
        }
    }
}

fn read_cached_block(entry: &Path, file: &ContentFile, index: u64) -> io::Result<(Vec<u8>, u32)> {
    let mut entry = File::open(entry)?;
    let mut record = [[0; 8]; RECORD_SIZE / 8];
    entry.seek(SeekFrom::Start(index * RECORD_SIZE as u64))?;
    entry.read_exact(record.as_flattened_mut())?;
    let [offset, length, crc, expected] = record.map(u64::from_le_bytes);
    let mut deflated = Vec::new();
    entry.seek(SeekFrom::Start(offset))?;
    append_exactly(&mut entry, length.min(BLOCK_SIZE as u64) as usize, &mut deflated)?;
    if compute_checksum(file, index, crc, &deflated) == expected {
        Ok((deflated, crc as u32))
    } else {
        Err(io::ErrorKind::InvalidData.into())
    }
}

/// Appends `length` bytes of a source file, from `offset`.
pub fn append_source(file: &ContentFile, offset: u64, length: usize, output: &mut Vec<u8>) -> Result<()> {
    let mut read = || {
        let mut source = File::open(&file.source)?;
        source.seek(SeekFrom::Start(offset))?;
        append_exactly(&mut source, length, output)
    };
    read().map_err(|cause| file.create_read_error(cause))
}

fn append_exactly(source: &mut File, length: usize, output: &mut Vec<u8>) -> io::Result<()> {
    output.reserve(length);
    if source.take(length as u64).read_to_end(output)? == length {
        Ok(())
    } else {
        Err(io::ErrorKind::UnexpectedEof.into())
    }
}
