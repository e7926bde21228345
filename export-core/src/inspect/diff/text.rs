//! Compares text by its lines, and any two lists of strings.

use super::cause::{Cause, find_changed_range};
use super::difference::Difference;
use std::collections::HashMap;

/// Larger files are compared as bytes, which takes no memory.
pub(super) const MAX_TEXT_SIZE: usize = 32 << 20;
/// The length of an excerpt before the change, and in total.
const CONTEXT_LENGTH: usize = 24;
const EXCERPT_LENGTH: usize = 100;
/// The limit on strings that are paired by similarity, which takes quadratic time.
const MAX_MATCHED_STRINGS: usize = 200;

/// A line or a string, and its number or offset.
pub(super) type IndexedString<'a> = (usize, &'a [u8]);

/// None unless both sides are text.
pub(super) fn compare_text(sides: [&[u8]; 2]) -> Option<Difference> {
    let as_text = |bytes| {
        str::from_utf8(Some(bytes).filter(|bytes: &&[u8]| bytes.len() <= MAX_TEXT_SIZE && !bytes.contains(&0))?).ok()
    };
    let lines = [as_text(sides[0])?, as_text(sides[1])?]
        .map(|text| (1..).zip(text.lines().map(str::as_bytes)).collect::<Vec<_>>());
    if lines[0] == lines[1] {
        return Some(Difference::default().with_cause(Cause::LineEndings));
    }
    Some(compare_lists(lines, |line| format!("line {line}")))
}

/// Reports the strings that only one side contains or, if there are none, the first difference in order.
pub(super) fn compare_lists(lists: [Vec<IndexedString>; 2], format_location: impl Fn(usize) -> String) -> Difference {
    let mut difference = Difference::default();
    let (removed, mut added) = (subtract_multiset(&lists[0], &lists[1]), subtract_multiset(&lists[1], &lists[0]));
    if removed.is_empty() && added.is_empty() {
        if let Some((a, b)) = lists[0].iter().zip(&lists[1]).find(|(a, b)| a.1 != b.1) {
            difference.add_change(Cause::Ordering, format_location(a.0), format_excerpts([a.1, b.1]));
        }
        return difference;
    }
    let unmatched = removed.len().saturating_sub(MAX_MATCHED_STRINGS) + added.len().saturating_sub(MAX_MATCHED_STRINGS);
    added.truncate(MAX_MATCHED_STRINGS);
    let has_equal_counts = removed.len() == added.len();
    for (index, old_text) in removed.into_iter().take(MAX_MATCHED_STRINGS) {
        let shared = |other: &[u8]| {
            let (start, [end, _]) = find_changed_range([old_text, other]);
            start + old_text.len() - end
        };
        let best_match = (0..added.len()).rev().max_by_key(|position| shared(added[*position].1));
        match best_match.filter(|position| has_equal_counts || 3 * shared(added[*position].1) >= old_text.len()) {
            Some(position) => {
                let texts = [old_text, added.remove(position).1];
                difference.add_change(Cause::from_texts(texts), format_location(index), format_excerpts(texts));
            }
            None => {
                difference.add_change(Cause::Content, format_location(index), [Some(format_excerpt(old_text, 0)), None])
            }
        }
    }
    added.iter().for_each(|(index, text)| {
        difference.add_change(Cause::Content, format_location(*index), [None, Some(format_excerpt(text, 0))])
    });
    difference.more_changes += unmatched;
    difference
}

/// The multiset difference of `items` and `other_items`.
fn subtract_multiset<'a>(items: &[IndexedString<'a>], other_items: &[IndexedString<'a>]) -> Vec<IndexedString<'a>> {
    let mut counts: HashMap<&[u8], isize> = HashMap::new();
    other_items.iter().for_each(|(_, text)| *counts.entry(text).or_default() += 1);
    let is_missing = |(_, text): &IndexedString<'a>| {
        counts.get_mut(text).is_none_or(|count| {
            *count -= 1;
            *count < 0
        })
    };
    items.iter().copied().filter(is_missing).collect()
}

/// Both texts, from shortly before where they differ.
pub(super) fn format_excerpts(texts: [&[u8]; 2]) -> [Option<String>; 2] {
    let matches = texts.iter().all(|text| text.len() <= EXCERPT_LENGTH);
    let start = if matches { 0 } else { find_changed_range(texts).0.saturating_sub(CONTEXT_LENGTH) };
    texts.map(|text| Some(format_excerpt(text, start)))
}

pub(super) fn format_excerpt(text: &[u8], start: usize) -> String {
    let end = text.len().min(start + EXCERPT_LENGTH);
    let format_ellipsis = |is_truncated| if is_truncated { "…" } else { "" };
    format!(
        "{}{}{}",
        format_ellipsis(start > 0),
        String::from_utf8_lossy(&text[start..end]),
        format_ellipsis(end < text.len())
    )
}
