//! Turns parts into deflate streams on all cores. Where blocks begin depends on the parts alone, so the bytes are the
//! same regardless of the number of cores and the state of the cache.

use super::block_cache::{self, Chunk};
use super::deflate::{self, BLOCK_SIZE};
use crate::content::{ContentFile, Part};
use rayon::prelude::*;
use shipmatrix_cache::Cache;
use shipmatrix_model::Result;
use std::borrow::Cow;
use std::mem;

/// Parts, and markers that end one stream and start the next.
pub enum SpliceInput<'a> {
    Part(Part<'a>),
    End,
}

/// Compressed bytes and stream totals, in input order.
pub enum SpliceOutput<'a> {
    Bytes(&'a [u8]),
    End(Totals),
}

#[derive(Clone, Copy)]
pub struct Totals {
    pub crc: u32,
    pub size: u64,
    pub deflated_size: u64,
}

enum Job<'a> {
    /// Headers and small files, compressed together.
    Buffered(Vec<Part<'a>>),
    Block(&'a ContentFile, u64),
    End,
}

/// The fixed cost of a job in bytes, which bounds the length of a batch of small jobs.
const JOB_WEIGHT: usize = 1024;

pub fn splice_streams<'a>(
    cache: &Cache,
    inputs: impl Iterator<Item = SpliceInput<'a>>,
    emit: &mut (impl FnMut(SpliceOutput) -> Result<()> + Send),
) -> Result<()> {
    let mut splicer = Splicer {
        cache,
        stream: Stream { emit, crc: crc32fast::Hasher::new(), size: 0, deflated_size: 0 },
        buffered: Vec::new(),
        buffered_size: 0,
        batch: Vec::new(),
        batch_weight: 0,
        ready: Vec::new(),
    };
    for input in inputs {
        splicer.push_input(input)?;
    }
    // Once to compress the last batch, once to write it.
    splicer.process_batch()?;
    splicer.process_batch()
}

struct Splicer<'a, 'c, E> {
    cache: &'c Cache,
    stream: Stream<'c, E>,
    buffered: Vec<Part<'a>>,
    buffered_size: usize,
    batch: Vec<Job<'a>>,
    batch_weight: usize,
    /// The previous batch, compressed. `None` ends a stream.
    ready: Vec<Option<Chunk>>,
}

impl<'a, E: FnMut(SpliceOutput) -> Result<()> + Send> Splicer<'a, '_, E> {
    fn push_input(&mut self, input: SpliceInput<'a>) -> Result<()> {
        match input {
            SpliceInput::End => {
                self.flush_buffered()?;
                self.queue_job(Job::End, 0)
            }
            SpliceInput::Part(Part::File(file)) if file.size >= block_cache::MIN_CACHED_SIZE => {
                self.flush_buffered()?;
                (0..block_cache::count_blocks(file)).try_for_each(|index| {
                    self.queue_job(Job::Block(file, index), block_cache::get_block_size(file, index))
                })
            }
            SpliceInput::Part(Part::Bytes(Cow::Borrowed(bytes))) => {
                bytes.chunks(BLOCK_SIZE).try_for_each(|chunk| self.buffer_part(Part::Bytes(chunk.into())))
            }
            SpliceInput::Part(part) => self.buffer_part(part),
        }
    }

    fn buffer_part(&mut self, part: Part<'a>) -> Result<()> {
        self.buffered_size += part.get_size() as usize;
        self.buffered.push(part);
        if self.buffered_size >= BLOCK_SIZE { self.flush_buffered() } else { Ok(()) }
    }

    fn flush_buffered(&mut self) -> Result<()> {
        let (parts, size) = (mem::take(&mut self.buffered), mem::take(&mut self.buffered_size));
        if size == 0 { Ok(()) } else { self.queue_job(Job::Buffered(parts), size) }
    }

    fn queue_job(&mut self, job: Job<'a>, size: usize) -> Result<()> {
        self.batch.push(job);
        self.batch_weight += size + JOB_WEIGHT;
        if self.batch_weight >= block_cache::get_block_concurrency() * BLOCK_SIZE {
            self.process_batch()
        } else {
            Ok(())
        }
    }

    /// Writes one batch while compressing the next.
    fn process_batch(&mut self) -> Result<()> {
        let (batch, ready, cache) = (mem::take(&mut self.batch), mem::take(&mut self.ready), self.cache);
        self.batch_weight = 0;
        let (written, compressed) = rayon::join(
            || ready.into_iter().try_for_each(|chunk| self.stream.write_chunk(chunk)),
            || batch.into_par_iter().map(|job| run_job(job, cache)).collect::<Result<_>>(),
        );
        self.ready = compressed?;
        written
    }
}

fn run_job(job: Job, cache: &Cache) -> Result<Option<Chunk>> {
    match job {
        Job::End => Ok(None),
        Job::Block(file, index) => block_cache::read_block(cache, file, index).map(Some),
        Job::Buffered(parts) => {
            let mut uncompressed = Vec::with_capacity(parts.iter().map(Part::get_size).sum::<u64>() as usize);
            for part in parts {
                match part {
                    Part::Bytes(bytes) => uncompressed.extend_from_slice(&bytes),
                    Part::File(file) => block_cache::append_source(file, 0, file.size as usize, &mut uncompressed)?,
                }
            }
            Ok(Some(Chunk::compress_bytes(&uncompressed)))
        }
    }
}

struct Stream<'c, E> {
    emit: &'c mut E,
    crc: crc32fast::Hasher,
    size: u64,
    deflated_size: u64,
}

impl<E: FnMut(SpliceOutput) -> Result<()>> Stream<'_, E> {
    fn write_chunk(&mut self, chunk: Option<Chunk>) -> Result<()> {
        let Some(chunk) = chunk else {
            (self.emit)(SpliceOutput::Bytes(&deflate::FINAL_BLOCK))?;
            return (self.emit)(SpliceOutput::End(Totals {
                crc: mem::take(&mut self.crc).finalize(),
                size: mem::take(&mut self.size),
                deflated_size: mem::take(&mut self.deflated_size) + deflate::FINAL_BLOCK.len() as u64,
            }));
        };
        self.crc.combine(&crc32fast::Hasher::new_with_initial_len(chunk.crc, chunk.size));
        self.size += chunk.size;
        self.deflated_size += chunk.deflated.len() as u64;
        (self.emit)(SpliceOutput::Bytes(&chunk.deflated))
    }
}
