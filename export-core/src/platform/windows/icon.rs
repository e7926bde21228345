//! The icon resources.

use super::resources::{Name, ResourceTree, create_key};
use crate::content::le;
use crate::request::Icon;

const ICON: u32 = 3;
const ICON_GROUP: u32 = 14;

/// Small and large icons at 100% to 200% scaling, then the one for Explorer's largest view.
const SIZES: [u32; 8] = [16, 20, 24, 32, 40, 48, 64, 256];

/// Makes `icon` the first group, which Explorer and the taskbar show. A first group that the project embedded keeps
/// its name, since the engine may load it by that.
pub fn set_icon(tree: &mut ResourceTree, icon: &Icon) {
    let is_id_used = |tree: &ResourceTree, id| tree.keys().any(|path| path[..2] == create_key(ICON, id)[..2]);
    let mut group = le![0u16, 1u16, SIZES.len() as u16];
    for size in SIZES {
        let image = if size == 256 { icon.get_png(size).to_vec() } else { encode_bitmap(size, icon.get_rgba(size)) };
        let id = (1..).find(|&id| !is_id_used(tree, id)).unwrap_or_default();
        // A side of 256 is written as 0.
        group.extend(le![size as u8, size as u8, 0u16, 1u16, 32u16, image.len() as u32, id as u16]);
        tree.insert(create_key(ICON, id), image.into());
    }
    let first = tree.keys().find(|path| path[0] == Name::Number(ICON_GROUP)).cloned();
    let path = first.unwrap_or_else(|| create_key(ICON_GROUP, 1));
    tree.retain(|other, _| other[..2] != path[..2]);
    tree.insert(path, group.into());
}

/// A device-independent bitmap: colors, then a one-bit mask, both from the bottom row up.
fn encode_bitmap(size: u32, rgba: &[u8]) -> Vec<u8> {
    let rows = || rgba.as_chunks::<4>().0.chunks(size as usize).rev();
    let colors = rows().flatten().flat_map(|&[red, green, blue, alpha]| [blue, green, red, alpha]);
    let mask = rows().flat_map(|row| {
        let mut bits = vec![0u8; row.len().div_ceil(32) * 4];
        for (x, _) in row.iter().enumerate().filter(|(_, pixel)| pixel[3] == 0) {
            bits[x / 8] |= 0x80 >> (x % 8);
        }
        bits
    });
    let pixels: Vec<_> = colors.chain(mask).collect();
    [le![40u32, size, 2 * size, 1u16, 32u16, 0u32, pixels.len() as u32, 0u128], pixels].concat()
}
