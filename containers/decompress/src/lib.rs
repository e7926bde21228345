//! The decompressors that package archives need.
//!
//! They are generic, and so are compiled at the optimisation level of whichever crate instantiates them.
//! This crate instantiates them, so that it alone needs to be optimised, in debug builds too.

use std::io::{self, BufReader, Read};

pub type Reader<'a> = Box<dyn Read + 'a>;

/// conda-forge's largest window is 128 MB.
const MAX_WINDOW_SIZE: u64 = 512 << 20;

pub fn decode_gzip(compressed: Reader) -> Reader {
    Box::new(flate2::read::MultiGzDecoder::new(compressed))
}

pub fn decode_xz(compressed: Reader) -> Reader {
    Box::new(lzma_rust2::XzReader::new(BufReader::new(compressed), true))
}

pub fn decode_zstd(compressed: Reader) -> io::Result<Reader> {
    let decoder =
        ruzstd::decoding::StreamingDecoder::new_with_max_window_size(BufReader::new(compressed), MAX_WINDOW_SIZE);
    Ok(Box::new(decoder.map_err(io::Error::other)?))
}
