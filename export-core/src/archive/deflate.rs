//! Raw deflate in blocks that end on a byte boundary and refer to nothing before them, so that they can be joined
//! in any order into any stream.

use flate2::{Compress, Compression, FlushCompress};

/// Resetting the compressor at this interval costs about 0.3% in size, and parallelizes files of a few megabytes.
pub const BLOCK_SIZE: usize = 1 << 20;

/// An empty final block, which ends a stream.
pub const FINAL_BLOCK: [u8; 2] = [0x03, 0x00];

/// Each segment of this length is either compressed or stored.
const SEGMENT_SIZE: usize = 64 * 1024;

/// How far back deflate can refer.
const WINDOW_SIZE: usize = 32 * 1024;

/// `None` when compression does not reduce the size. The result depends only on `uncompressed`.
pub fn try_compress(uncompressed: &[u8]) -> Option<Vec<u8>> {
    let compressible: Vec<bool> = uncompressed.chunks(SEGMENT_SIZE).map(is_compressible).collect();
    if !compressible.contains(&true) {
        return None;
    }
    let (mut output, mut rest) = (Vec::new(), uncompressed);
    for run in compressible.chunk_by(|a, b| a == b) {
        let bytes;
        (bytes, rest) = rest.split_at(rest.len().min(run.len() * SEGMENT_SIZE));
        if run[0] { append_compressed(bytes, &mut output) } else { append_stored(bytes, &mut output) }
    }
    (output.len() < uncompressed.len()).then_some(output)
}

pub fn encode_stored(uncompressed: &[u8]) -> Vec<u8> {
    let mut output = Vec::with_capacity(uncompressed.len() + uncompressed.len() / 4096 + 8);
    append_stored(uncompressed, &mut output);
    output
}

pub fn encode_block(uncompressed: &[u8]) -> Vec<u8> {
    try_compress(uncompressed).unwrap_or_else(|| encode_stored(uncompressed))
}

fn append_stored(uncompressed: &[u8], output: &mut Vec<u8>) {
    for chunk in uncompressed.chunks(u16::MAX.into()) {
        let length = chunk.len() as u16;
        output.push(0);
        output.extend(length.to_le_bytes());
        output.extend((!length).to_le_bytes());
        output.extend_from_slice(chunk);
    }
}

fn append_compressed(uncompressed: &[u8], output: &mut Vec<u8>) {
    // Above deflate's worst case, so that one call takes all the input and completes the flush.
    output.reserve(uncompressed.len() + uncompressed.len() / 4 + 256);
    let mut compressor = Compress::new(Compression::default(), false);
    compressor.compress_vec(uncompressed, output, FlushCompress::Sync).expect("a new compressor takes any input");
    assert_eq!(compressor.total_in(), uncompressed.len() as u64);
}

/// Deflate exploits skewed byte frequencies and repeats. Sampling for both is about fifty times faster than compressing
/// media that is already compressed.
fn is_compressible(segment: &[u8]) -> bool {
    segment.len() < 2048 || has_skewed_histogram(segment) || has_repeats(segment)
}

fn has_skewed_histogram(segment: &[u8]) -> bool {
    let mut counts = [0u64; 256];
    for strip in segment.chunks(segment.len() / 16) {
        strip.iter().take(256).for_each(|&byte| counts[usize::from(byte)] += 1);
    }
    let pairs = |count: u64| count * count.saturating_sub(1);
    let equal_pairs: u64 = counts.into_iter().map(pairs).sum();
    // In random bytes one pair in 256 is equal. At 12% more, Huffman codes save about 1%.
    equal_pairs * 256 * 100 > pairs(counts.iter().sum()) * 112
}

fn has_repeats(segment: &[u8]) -> bool {
    const NEEDLE_SIZE: usize = 6;
    (1..=8).map(|eighth| (segment.len() - NEEDLE_SIZE) * eighth / 8).any(|offset| {
        memchr::memmem::find(
            &segment[offset.saturating_sub(WINDOW_SIZE)..offset],
            &segment[offset..offset + NEEDLE_SIZE],
        )
        .is_some()
    })
}
