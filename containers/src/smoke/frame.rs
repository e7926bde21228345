//! A window screenshot: decoded from XWD or PNG, tested for blankness, and result as PNG.

use shipmatrix_cache::files;
use shipmatrix_model::{Error, Result};
use std::path::Path;

/// A frame is blank unless this fraction of its pixels differs from its first pixel,
const MIN_FRACTION: f64 = 0.005;
/// by more than this in some channel, which dithering does not.
const MIN_DIFFERENCE: u8 = 8;

pub struct Frame {
    width: u32,
    height: u32,
    /// Red, green and blue, row by row. There is at least one.
    pixels: Vec<[u8; 3]>,
}

impl Frame {
    /// Reads the XWD format that Xvfb produces: 32 bits per pixel, in BGRX order.
    pub fn from_xwd(file: &[u8]) -> Option<Self> {
        const COLOUR_SIZE: usize = 12;
        let read_field = |index: usize| Some(u32::from_be_bytes(*file.get(4 * index..)?.first_chunk()?));
        let (header_size, width, height) = (read_field(0)? as usize, read_field(4)?, read_field(5)?);
        let (byte_order, bits_per_pixel, row_size, colour_count) =
            (read_field(7)?, read_field(11)?, read_field(12)?, read_field(19)?);
        if byte_order != 0 || bits_per_pixel != 32 || width == 0 || height == 0 || row_size / 4 < width {
            return None;
        }
        let rows = file.get(header_size..)?.get(COLOUR_SIZE.checked_mul(colour_count as usize)?..)?;
        let rows = rows.get(..(row_size as usize).checked_mul(height as usize)?)?.chunks(row_size as usize);
        let pixels = rows.flat_map(|row| &row.as_chunks().0[..width as usize]).map(|&[b, g, r, _]| [r, g, b]).collect();
        Some(Self { width, height, pixels })
    }

    /// Reads a browser's screenshot: 8 bits per channel, with or without alpha.
    pub fn from_png(file: &[u8]) -> Option<Self> {
        const MAX_SIZE: usize = 256 << 20;
        let mut reader = png::Decoder::new(std::io::Cursor::new(file)).read_info().ok()?;
        let mut bytes = vec![0; reader.output_buffer_size().filter(|size| *size <= MAX_SIZE)?];
        let png::OutputInfo { width, height, color_type, .. } = reader.next_frame(&mut bytes).ok()?;
        let pixels = bytes.chunks(color_type.samples()).map(|pixel| pixel.first_chunk().copied());
        Some(Self { width, height, pixels: pixels.collect::<Option<_>>()? })
    }

    pub fn is_blank(&self) -> bool {
        let first = self.pixels[0];
        let differs = |pixel: &&[u8; 3]| (0..3).any(|channel| pixel[channel].abs_diff(first[channel]) > MIN_DIFFERENCE);
        (self.pixels.iter().filter(differs).count() as f64) < MIN_FRACTION * self.pixels.len() as f64
    }

    pub fn write_png(&self, path: &Path) -> Result<()> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.width, self.height);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Fast);
        let result = encoder.write_header().and_then(|mut image| image.write_image_data(self.pixels.as_flattened()));
        result.map_err(Error::from_io("encode", path))?;
        files::write_atomically(path, bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_frame(changed_count: usize, green: u8) -> Frame {
        let mut pixels = vec![[0; 3]; 1000];
        pixels[1..=changed_count].fill([0, green, 0]);
        Frame { width: 100, height: 10, pixels }
    }

    #[test]
    fn half_a_percent_must_differ_by_more_than_eight() {
        assert!(!create_frame(5, 9).is_blank());
        assert!(create_frame(4, 255).is_blank());
        assert!(create_frame(999, 8).is_blank());
    }

    #[test]
    fn truncated_xwd_is_rejected() {
        let mut header = [0u32; 25];
        (header[0], header[4], header[5], header[11], header[12]) = (100, 2, 1, 32, 8);
        let mut file: Vec<u8> = header.iter().flat_map(|field| field.to_be_bytes()).collect();
        file.extend([1, 2, 3, 0, 4, 5, 6, 0]);
        assert_eq!(Frame::from_xwd(&file).unwrap().pixels, [[3, 2, 1], [6, 5, 4]]);
        assert!((0..file.len()).all(|length| Frame::from_xwd(&file[..length]).is_none()));
    }
}
