//! The resource tree of a PE file: type, name, language. What the project embedded, such as a manifest, is kept.

use super::image::Headers;
use crate::content::le;
use goblin::error::Error::Malformed;
use goblin::error::Result;
use scroll::{LE, Pread};
use std::borrow::Cow;
use std::collections::BTreeMap;

/// Set in an entry whose name is a string, or that resolves to another table.
const HIGH_BIT: u32 = 1 << 31;
const MAX_ENTRIES: usize = 20_000;
const MAX_NAME_LENGTH: u16 = 1024;
pub const ENGLISH: u16 = 0x409;

/// In the order that tables must have.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Name {
    Text(Vec<u16>),
    Number(u32),
}

pub type ResourceTree<'a> = BTreeMap<[Name; 3], Cow<'a, [u8]>>;

pub fn create_key(kind: u32, number: u32) -> [Name; 3] {
    [kind, number, ENGLISH.into()].map(Name::Number)
}

pub fn read_resources<'a>(bytes: &'a [u8], headers: &Headers) -> Result<ResourceTree<'a>> {
    let Some(address) = headers.get_resources_address() else { return Ok(ResourceTree::new()) };
    let root = headers.slice_at_address(bytes, address)?;
    let too_many = || Malformed("its resources are too many or too large".into());
    let mut level = vec![(Vec::new(), HIGH_BIT)];
    for _ in 0..3 {
        let mut next = Vec::new();
        for (path, pointer) in level {
            let table = (pointer ^ HIGH_BIT) as usize;
            let count = |offset| root.pread_with::<u16>(table + offset, LE).map(usize::from);
            for entry in (0..count(12)? + count(14)?).map(|index| table + 16 + 8 * index) {
                let name = read_name(root, root.pread_with(entry, LE)?)?;
                next.push(([&path[..], &[name]].concat(), root.pread_with(entry + 4, LE)?));
                if next.len() > MAX_ENTRIES {
                    return Err(too_many());
                }
            }
        }
        level = next;
    }
    let (mut tree, mut total) = (ResourceTree::new(), 0);
    for (path, leaf) in level {
        let size = root.pread_with::<u32>(leaf as usize + 4, LE)? as usize;
        total += size;
        let data = headers.slice_at_address(bytes, root.pread_with(leaf as usize, LE)?)?.get(..size);
        let data = data.filter(|_| total <= bytes.len().min(1 << 30)).ok_or_else(too_many)?;
        tree.insert(std::array::from_fn(|depth| path[depth].clone()), data.into());
    }
    Ok(tree)
}

fn read_name(root: &[u8], field: u32) -> Result<Name> {
    if field & HIGH_BIT == 0 {
        return Ok(Name::Number(field));
    }
    let offset = &mut ((field ^ HIGH_BIT) as usize);
    let length = root.gread_with::<u16>(offset, LE)?.min(MAX_NAME_LENGTH);
    Ok(Name::Text((0..length).map(|_| root.gread_with(offset, LE)).collect::<scroll::Result<_>>()?))
}

/// The bytes of a section at `address`.
pub fn encode_resources(tree: &ResourceTree, address: u32) -> Vec<u8> {
    let mut section = Vec::new();
    append_table(&mut section, &Vec::from_iter(tree), 0, address);
    section
}

/// Appends a table, then all that its entries lead to, and returns its offset.
fn append_table(output: &mut Vec<u8>, resources: &[(&[Name; 3], &Cow<[u8]>)], depth: usize, address: u32) -> u32 {
    let groups: Vec<_> = resources.chunk_by(|a, b| a.0[depth] == b.0[depth]).collect();
    let named = groups.iter().filter(|group| matches!(group[0].0[depth], Name::Text(_))).count();
    let start = append_aligned(output, &le![0u64, 0u32, named as u16, (groups.len() - named) as u16]);
    output.resize(output.len() + 8 * groups.len(), 0);
    for (index, group) in groups.into_iter().enumerate() {
        let (path, data) = group[0];
        let name = match &path[depth] {
            Name::Number(number) => *number,
            Name::Text(text) => {
                let units = [text.len() as u16].into_iter().chain(text.iter().copied());
                HIGH_BIT | append_aligned(output, &units.flat_map(u16::to_le_bytes).collect::<Vec<_>>())
            }
        };
        let pointer = if depth < 2 {
            HIGH_BIT | append_table(output, group, depth + 1, address)
        } else {
            let data_offset = append_aligned(output, data);
            append_aligned(output, &le![address + data_offset, data.len() as u32, 0u64])
        };
        output[start as usize + 16 + 8 * index..][..8].copy_from_slice(&le![name, pointer]);
    }
    start
}

fn append_aligned(output: &mut Vec<u8>, bytes: &[u8]) -> u32 {
    let offset = output.len().next_multiple_of(8);
    output.resize(offset, 0);
    output.extend_from_slice(bytes);
    offset as u32
}
