//! The app's icon, and its scaled copies.

use serde::{Serialize, Serializer};
use shipmatrix_model::{Digest, Error, ErrorCode, Result};
use std::collections::BTreeMap;
use std::io::Cursor;
use std::path::Path;
use std::sync::{Arc, LazyLock, OnceLock};
use std::{fmt, fs, iter};

const MAX_SOURCE_SIZE: u32 = 4096;

/// The sizes that any platform requires.
const SIZES: [u32; 10] = [16, 20, 24, 32, 40, 48, 64, 128, 256, 512];

/// A square image. It serializes as a digest, and is scaled only when an export needs it.
#[derive(Clone)]
pub struct Icon {
    /// The width of the image as given.
    source_size: u32,
    /// The PNG file; none for the built-in icon. Its pixels may take 64 MB, so they are not kept.
    file: Option<Arc<[u8]>>,
    sizes: Arc<OnceLock<BTreeMap<u32, ScaledIcon>>>,
}

struct ScaledIcon {
    rgba: Vec<u8>,
    png: OnceLock<Vec<u8>>,
}

impl Icon {
    /// Rejects anything but a square PNG of at most 4096 pixels a side.
    pub fn from_file(path: &Path) -> Result<Self> {
        let load = || -> Result<Self, DecodeError> {
            let file = fs::read(path)?;
            Ok(Self { source_size: decode_png(&file)?.0, file: Some(file.into()), sizes: Arc::default() })
        };
        load().map_err(|cause| {
            Error::input(ErrorCode::BadIcon, format!("cannot use {} as the icon: {cause}", path.display()))
                .with_hint("give a square PNG of at most 4096 pixels a side; 512 is a good size")
        })
    }

    pub(crate) fn get_default() -> &'static Self {
        static ICON: LazyLock<Icon> = LazyLock::new(|| Icon { source_size: 512, file: None, sizes: Arc::default() });
        &ICON
    }

    fn get_scaled(&self, size: u32) -> &ScaledIcon {
        let scale_all = || {
            let pixels = match &self.file {
                Some(file) => decode_png(file).expect("it was decoded when it was loaded").1,
                None => (0..512 * 512).flat_map(compute_default_pixel).collect(),
            };
            let scaled = |size: u32| scale_pixels(self.source_size.into(), size.into(), pixels.as_chunks().0);
            SIZES.into_iter().map(|size| (size, ScaledIcon { rgba: scaled(size), png: OnceLock::new() })).collect()
        };
        &self.sizes.get_or_init(scale_all)[&size]
    }

    /// Whether to ship `size`: a small source image is not upscaled beyond 256 pixels.
    pub(crate) fn should_include_size(&self, size: u32) -> bool {
        size <= self.source_size.max(256)
    }

    pub(crate) fn get_rgba(&self, size: u32) -> &[u8] {
        &self.get_scaled(size).rgba
    }

    pub(crate) fn get_png(&self, size: u32) -> &[u8] {
        self.get_scaled(size).png.get_or_init(|| {
            let mut bytes = Vec::new();
            let mut encoder = png::Encoder::new(&mut bytes, size, size);
            encoder.set_color(png::ColorType::Rgba);
            let written = encoder.write_header().and_then(|mut writer| writer.write_image_data(self.get_rgba(size)));
            written.expect("the pixels fit the header");
            bytes
        })
    }

    fn compute_digest(&self) -> Digest {
        Digest::from_bytes(self.file.as_deref().unwrap_or_default())
    }
}

type DecodeError = Box<dyn std::error::Error>;

/// The image's width, and its pixels as RGBA.
fn decode_png(file: &[u8]) -> Result<(u32, Vec<u8>), DecodeError> {
    let mut decoder = png::Decoder::new(Cursor::new(file));
    decoder.set_transformations(png::Transformations::normalize_to_color8() | png::Transformations::ALPHA);
    let mut reader = decoder.read_info()?;
    let (width, height) = reader.info().size();
    if width != height || width > MAX_SOURCE_SIZE {
        return Err(format!("it is {width} by {height} pixels").into());
    }
    let mut pixels = vec![0; reader.output_buffer_size().unwrap_or_default()];
    let frame = reader.next_frame(&mut pixels)?;
    if (frame.width, frame.height) != (width, height) {
        return Err("its first frame does not fill it".into());
    }
    if frame.color_type == png::ColorType::GrayscaleAlpha {
        pixels = pixels.as_chunks().0.iter().flat_map(|&[gray, alpha]| [gray, gray, gray, alpha]).collect();
    }
    Ok((width, pixels))
}

/// A light triangle on a slate disc.
fn compute_default_pixel(index: i32) -> [u8; 4] {
    match (index % 512 - 256, index / 512 - 256) {
        (x, y) if x > -70 && y.abs() * 7 < (130 - x) * 4 => [0xf1, 0xf5, 0xf9, 0xff],
        (x, y) if x * x + y * y < 232 * 232 => [0x33, 0x41, 0x55, 0xff],
        _ => [0; 4],
    }
}

/// Averages by area in integer arithmetic, so that the result is the same on every host. Colors are weighted by alpha,
/// so that transparent pixels do not affect the edges.
fn scale_pixels(from: u64, to: u64, pixels: &[[u8; 4]]) -> Vec<u8> {
    // On a line `from * to` long, which source pixels each new one covers, and by how much.
    let covers: Vec<Vec<(usize, u64)>> = (0..to)
        .map(|new| {
            let (start, end) = (new * from, (new + 1) * from);
            let overlap = |old: u64| (old as usize, end.min((old + 1) * to) - start.max(old * to));
            (start / to..end.div_ceil(to)).map(overlap).collect()
        })
        .collect();
    let mut rgba = Vec::with_capacity((to * to * 4) as usize);
    for (rows, columns) in covers.iter().flat_map(|rows| iter::repeat(rows).zip(&covers)) {
        let (mut colors, mut alpha) = ([0; 3], 0);
        for &(y, height) in rows {
            for &(x, width) in columns {
                let [red, green, blue, opacity] = pixels[y * from as usize + x];
                let weight = width * height * u64::from(opacity);
                colors[0] += weight * u64::from(red);
                colors[1] += weight * u64::from(green);
                colors[2] += weight * u64::from(blue);
                alpha += weight;
            }
        }
        let rounded = |sum: u64, weight: u64| (sum + weight / 2).checked_div(weight).unwrap_or(0) as u8;
        rgba.extend(colors.map(|sum| rounded(sum, alpha)));
        rgba.push(rounded(alpha, from * from));
    }
    rgba
}

impl Serialize for Icon {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.compute_digest().serialize(serializer)
    }
}

impl fmt::Debug for Icon {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Icon({})", self.compute_digest())
    }
}
