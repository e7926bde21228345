//! The transfer sizes of a site's files, and the precompressed copies that some servers use.

use crate::archive::{SpliceInput, SpliceOutput, gzip, precompress_files, splice_streams};
use crate::content::{ContentFile, Part, Scratch, map_file};
use shipmatrix_cache::Cache;
use shipmatrix_model::{Error, Result};

/// Level 11 takes minutes on a large engine.
const BROTLI_QUALITY: i32 = 9;

/// The blocks are those that the zip is spliced from, so nothing large is compressed twice.
pub fn measure_gzip_sizes(files: &[&ContentFile], cache: &Cache) -> Result<Vec<u64>> {
    precompress_files(cache, files.to_vec())?;
    let mut sizes = Vec::with_capacity(files.len());
    splice_streams(
        cache,
        files.iter().flat_map(|file| [SpliceInput::Part(Part::File(file)), SpliceInput::End]),
        &mut |output| {
            if let SpliceOutput::End(totals) = output {
                sizes.push(totals.deflated_size + gzip::OVERHEAD);
            }
            Ok(())
        },
    )?;
    Ok(sizes)
}

pub fn compress_gzip(file: &ContentFile, cache: &Cache, scratch: &Scratch) -> Result<ContentFile> {
    let mut bytes = Vec::new();
    gzip::write_gzip([Part::File(file)].into_iter(), cache, |more| {
        bytes.extend_from_slice(more);
        Ok(())
    })?;
    scratch.write_file(format!("{}.gz", file.path), bytes)
}

pub fn compress_brotli(file: &ContentFile, scratch: &Scratch) -> Result<ContentFile> {
    let settings = brotli::enc::BrotliEncoderParams { quality: BROTLI_QUALITY, ..Default::default() };
    let mut bytes = Vec::new();
    brotli::BrotliCompress(&mut &map_file(&file.source)?[..], &mut bytes, &settings)
        .map_err(Error::from_io("compress", &file.source))?;
    scratch.write_file(format!("{}.br", file.path), bytes)
}
