//! Compares unstructured bytes: a section, or a whole file.

use super::cause::{Cause, count_matching_before, expand_range, find_changed_range, measure_common_prefix};
use super::difference::Difference;
use super::text::{IndexedString, MAX_TEXT_SIZE, compare_lists, format_excerpts};
use std::ops::Range;

/// With more changed ranges than this, offsets have shifted, and only strings are compared.
const MAX_CHANGED_RANGES: usize = 8;
/// Changes closer than this are merged into one range, for example in two timestamps that share digits.
const MAX_GAP: usize = 16;
/// Shorter runs of printable bytes are mostly coincidental.
const MIN_STRING_LENGTH: usize = 6;
/// From 2020 to 2038.
const PLAUSIBLE_UNIX_TIMES: Range<u64> = 1_577_836_800..1 << 31;
/// Two builds of one source are seldom further apart.
const SECONDS_PER_YEAR: u64 = 365 * 24 * 3600;

fn is_printable(byte: &u8) -> bool {
    byte.is_ascii_graphic() || *byte == b' '
}

pub(super) fn compare_bytes(sides: [&[u8]; 2], is_code: bool) -> Difference {
    let (start, ends) = find_changed_range(sides);
    let mut difference = Difference::default();
    if let Some(ranges) = find_sparse_changes(sides, start) {
        ranges.into_iter().for_each(|range| explain_range(sides, range, is_code, &mut difference));
    } else if !is_code {
        difference = compare_lists([0, 1].map(|side| extract_strings(sides[side], start, ends[side])), format_offset);
    }
    if difference.causes.is_empty() { difference.with_cause(Cause::Content) } else { difference }
}

fn format_offset(position: usize) -> String {
    format!("offset {position:#x}")
}

pub(super) fn format_hex(bytes: &[u8]) -> String {
    const MAX_LENGTH: usize = 20;
    hex::encode(&bytes[..bytes.len().min(MAX_LENGTH)]) + if bytes.len() > MAX_LENGTH { "…" } else { "" }
}

/// The changed ranges of two inputs of equal size, if they are few and short.
fn find_sparse_changes([a, b]: [&[u8]; 2], mut start: usize) -> Option<Vec<Range<usize>>> {
    let mut ranges: Vec<Range<usize>> = Vec::new();
    while a.len() == b.len() && ranges.len() <= MAX_CHANGED_RANGES && ranges.last().is_none_or(|last| last.len() <= 256)
    {
        start += measure_common_prefix([&a[start..], &b[start..]]);
        match ranges.last_mut() {
            _ if start == a.len() => return Some(ranges),
            Some(last) if start - last.end < MAX_GAP => last.end = start + 1,
            _ => ranges.push(start..start + 1),
        }
        start += 1;
    }
    None
}

fn explain_range(sides: [&[u8]; 2], range: Range<usize>, is_code: bool, difference: &mut Difference) {
    let before = count_matching_before(sides[0], range.start, is_printable);
    let texts = sides.map(|bytes| expand_range(bytes, range.start, range.end, is_printable));
    if texts.iter().all(|text| text.len() >= MIN_STRING_LENGTH && text.iter().all(is_printable)) {
        let text_location = format_offset(range.start - before);
        return difference.add_change(Cause::from_texts(texts), text_location, format_excerpts(texts));
    }
    let location = format_offset(range.start);
    if let Some(times) = read_timestamps_at(sides, &range) {
        return difference.add_change(Cause::Timestamp, location, times.map(|time| Some(time.to_string())));
    }
    let of_strings = compare_lists(sides.map(|bytes| extract_strings(bytes, range.start, range.end)), format_offset);
    if is_code || of_strings.causes.is_empty() {
        difference.add_change(Cause::Content, location, sides.map(|bytes| Some(format_hex(&bytes[range.clone()]))));
    } else {
        difference.causes.extend(of_strings.causes);
        difference.changes.extend(of_strings.changes);
    }
}

/// Two little-endian Unix timestamps, in seconds or a finer unit, that cover `range` and start at or just before it.
fn read_timestamps_at(sides: [&[u8]; 2], range: &Range<usize>) -> Option<[u64; 2]> {
    let forms = [(8, 1), (8, 1_000), (8, 1_000_000), (8, 1_000_000_000), (4, 1)];
    let read = |position: usize, (width, per_second): (usize, u64)| {
        let number = |bytes: &[u8]| {
            Some(bytes.get(position..position + width)?.iter().rev().fold(0, |sum, byte| sum << 8 | u64::from(*byte)))
        };
        let times = [number(sides[0])?, number(sides[1])?];
        let is_plausible = times.iter().all(|time| PLAUSIBLE_UNIX_TIMES.contains(&(time / per_second)));
        (range.end <= position + width && is_plausible && times[0].abs_diff(times[1]) / per_second < SECONDS_PER_YEAR)
            .then_some(times)
    };
    // One pair of timestamps in 256 has the same lowest byte. Allowing for that in 4-byte values gives false positives.
    (forms.iter().find_map(|form| read(range.start, *form)))
        .or_else(|| forms[..4].iter().find_map(|form| read(range.start.checked_sub(1)?, *form)))
}

/// The strings that touch `start..end`.
fn extract_strings(bytes: &[u8], start: usize, end: usize) -> Vec<IndexedString<'_>> {
    let mut position = start - count_matching_before(bytes, start, is_printable);
    let runs = expand_range(bytes, start, end.min(start + MAX_TEXT_SIZE), is_printable)
        .split(|byte| !is_printable(byte))
        .map(|run| {
            position += run.len() + 1;
            (position - run.len() - 1, run)
        });
    runs.filter(|(_, run)| run.len() >= MIN_STRING_LENGTH).collect()
}
