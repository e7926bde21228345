//! Compares two programs by section, with linker- and signer-generated fields compared separately.

use super::bytes;
use super::cause::Cause;
use super::difference::Difference;
use crate::binary::{FieldKind, GeneratedField, ParsedBinary};
use rayon::prelude::*;
use shipmatrix_model::Digest;
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

const HEADERS: &str = "headers and padding";

struct Part<'a> {
    bytes: Cow<'a, [u8]>,
    is_code: bool,
    generated_field: Option<FieldKind>,
}

pub(super) fn compare_binaries(sides: [&[u8]; 2], parsed_binaries: [&ParsedBinary; 2]) -> Difference {
    let [a, b] = [0, 1].map(|side| split_parts(sides[side], parsed_binaries[side]));
    let names = Vec::from_iter(BTreeSet::from_iter(a.keys().chain(b.keys())));
    let mut parts: Vec<_> =
        names.par_iter().filter_map(|name| compare_part(name, [a.get(*name), b.get(*name)])).collect();
    // A longer string shifts all later offsets, which causes irrelevant changes in code and tables.
    let has_specific_cause = parts.iter().any(|part| part.causes.first().is_some_and(|cause| *cause < Cause::Content));
    parts.sort_by_key(|part| (part.causes.first().copied(), part.changes.is_empty()));
    let mut difference =
        Difference { programs: Some(sides.map(Digest::from_bytes)), ..Difference::default() }.with_parts(parts);
    if has_specific_cause {
        difference.causes.remove(&Cause::Content);
    }
    // Sections of the same bytes may are in another order.
    if difference.causes.is_empty() { difference.with_cause(Cause::Ordering) } else { difference }
}

fn compare_part(name: &str, parts: [Option<&Part>; 2]) -> Option<Difference> {
    let to_cause = |generated_field| match generated_field {
        FieldKind::Time => Cause::Timestamp,
        FieldKind::BuildId => Cause::BuildId,
        FieldKind::Checksum => Cause::Hash,
        FieldKind::Signature => Cause::Signature,
    };
    let generated_field = parts.iter().flatten().find_map(|part| part.generated_field);
    let [Some(a), Some(b)] = parts else {
        let sizes = parts.map(|part| part.map(|part| part.bytes.len() as u64));
        return Some(Difference {
            causes: [generated_field.map_or(Cause::Content, to_cause)].into(),
            ..Difference::from_sizes(name, sizes)
        });
    };
    let sides = [&a.bytes[..], &b.bytes[..]];
    let mut difference = Difference::default();
    match generated_field {
        _ if sides[0] == sides[1] => return None,
        Some(FieldKind::Time) => {
            let seconds = |bytes: &[u8]| Some(u32::from_le_bytes(*bytes.first_chunk()?).to_string());
            difference.add_change(Cause::Timestamp, "seconds since 1970", sides.map(seconds));
        }
        Some(FieldKind::BuildId) => {
            // A note's own header comes first.
            let id = |bytes: &[u8]| Some(bytes::format_hex(&bytes[bytes.len().saturating_sub(20)..]));
            difference.add_change(Cause::BuildId, "id", sides.map(id));
        }
        Some(other) => difference = difference.with_cause(to_cause(other)),
        None => difference = bytes::compare_bytes(sides, a.is_code),
    }
    Some(difference.with_name(name, sides))
}

/// Every byte belongs to one part. A generated field is a part of its own, and is zeroed in the enclosing part.
fn split_parts<'a>(bytes: &'a [u8], parsed: &ParsedBinary) -> BTreeMap<String, Part<'a>> {
    let mask_generated_fields = |range: &Range<usize>| {
        let mut part = Cow::from(&bytes[range.clone()]);
        let mut length = range.len();
        for GeneratedField { range: generated_field, .. } in parsed
            .generated_fields
            .iter()
            .filter(|region| region.range.start < range.end && range.start < region.range.end)
        {
            let (start, end) =
                (generated_field.start.saturating_sub(range.start), generated_field.end.min(range.end) - range.start);
            // A signature is at the end of its enclosing range, and its size varies.
            if end == range.len() { length = length.min(start) } else { part.to_mut()[start..end].fill(0) }
        }
        match part {
            Cow::Borrowed(part) => Cow::from(&part[..length]),
            Cow::Owned(part) => Cow::from(part[..length].to_vec()),
        }
    };
    let sections = parsed.sections.iter().map(|region| {
        (
            &region.name[..],
            Part { bytes: mask_generated_fields(&region.range), is_code: region.is_code, generated_field: None },
        )
    });
    let generated_fields = parsed.generated_fields.iter().map(|region| {
        (
            &region.name[..],
            Part { bytes: bytes[region.range.clone()].into(), is_code: false, generated_field: Some(region.kind) },
        )
    });
    let headers = parsed.list_ranges_outside(|_| true).iter().map(mask_generated_fields).collect::<Vec<_>>().concat();
    let headers = (HEADERS, Part { bytes: headers.into(), is_code: false, generated_field: None });

    let (mut parts, mut seen) = (BTreeMap::new(), BTreeMap::new());
    for (name, part) in sections.chain(generated_fields).chain([headers]).filter(|(_, part)| !part.bytes.is_empty()) {
        let count = *seen.entry(name).and_modify(|count| *count += 1).or_insert(1);
        parts.insert(if count == 1 { name.to_owned() } else { format!("{name} ({count})") }, part);
    }
    parts
}
