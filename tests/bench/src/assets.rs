//! Synthetic assets: by size, 60% incompressible media, 25% meshes and 15% JSON.

use fastrand::Rng;
use std::io::Write;

type Generator = fn(&mut Rng, usize) -> Vec<u8>;

/// Directory, extension, percentage of bytes, percentage of files, and generator of each asset kind.
pub const ASSET_KINDS: [(&str, &str, usize, usize, Generator); 3] = [
    ("media", "ogg", 60, 30, generate_media),
    ("meshes", "mesh", 25, 20, generate_mesh),
    ("levels", "json", 15, 50, generate_level),
];

/// Returns the fixed-length prefix of an asset. It is random, so overwriting it in place misses every cache.
pub fn generate_revision() -> String {
    format!("{{\"revision\":\"{:016x}\",", fastrand::u64(..))
}

fn generate_media(random: &mut Rng, size: usize) -> Vec<u8> {
    let mut bytes = vec![0; size];
    random.fill(&mut bytes);
    bytes
}

/// Terrain: for each point of a grid its position, normal and texture coordinates, then two triangles a point.
fn generate_mesh(random: &mut Rng, size: usize) -> Vec<u8> {
    let (points, width) = ((size / 56) as u32, random.u32(16..128));
    let (mut bytes, mut height) = (Vec::with_capacity(size), 0.0);
    for point in 0..points {
        let (x, z, slope) = ((point % width) as f32, (point / width) as f32, random.f32() - 0.5);
        height += slope;
        let length = slope.hypot(1.0);
        let vertex = [x, height, z, -slope / length, 1.0 / length, 0.0, x / width as f32, z / width as f32];
        bytes.extend(vertex.map(f32::to_le_bytes).as_flattened());
    }
    for point in 0..points {
        bytes.extend([0, 1, width, 1, width + 1, width].map(|step| (point + step).to_le_bytes()).as_flattened());
    }
    bytes
}

fn generate_level(random: &mut Rng, size: usize) -> Vec<u8> {
    const NAMES: [&str; 8] = ["crate", "torch", "guard", "door", "coin", "tree", "platform", "checkpoint"];
    let mut text = b"\"entities\":[\n".to_vec();
    for id in 0.. {
        let (name, health) = (NAMES[random.usize(..NAMES.len())], random.u8(..100));
        let [x, y, z] = [(); 3].map(|()| random.f32() * 500.0);
        let fields = format_args!(r#""position":[{x:.2},{y:.2},{z:.2}],"mesh":"meshes/{name}.mesh""#);
        write!(text, r#"  {{"id":{id},"kind":"{name}",{fields},"health":{health}}}"#)
            .expect("writing to a Vec cannot fail");
        if text.len() >= size {
            break;
        }
        text.extend(b",\n");
    }
    text.extend(b"\n]}\n");
    text
}
