//! Heuristics that classify the difference between two strings.

use serde::Serialize;
use std::fmt;

/// In the order in which they are reported.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    Timestamp,
    Path,
    Ordering,
    LineEndings,
    Permissions,
    Packing,
    Content,
    Signature,
    BuildId,
    Hash,
}

/// `9` stands for a digit, and `A` and `a` for letters of each case.
const TIME_PATTERNS: [&str; 8] =
    ["99:99:99", "9999-99-99", "9999/99/99", "99999999T999999", "Aaa 99 9999", "Aaa  9 9999", "99 Aaa 9999", "T99:99"];
/// Prefixes of machine-specific paths.
const ROOTS: &str = r"/home/ /Users/ /root/ /tmp/ /var/ /build /work /mnt/ /opt/ /srv/ /usr/ /private/ /src/ :\";

impl Cause {
    /// Any other change to a file changes these too.
    pub(super) fn is_derived(self) -> bool {
        self > Self::Content
    }

    /// What to do about it, where there is general advice.
    pub fn get_advice(self) -> Option<&'static str> {
        Some(match self {
            Self::Timestamp => "something reads the clock while building; have it use SOURCE_DATE_EPOCH",
            Self::Path => "something records where it was built; use a relative path, or remap the prefix",
            Self::Ordering => "something follows the order of a hash map or of a directory listing; sort it",
            Self::LineEndings => "git may have converted them; set `eol=lf` or `-text` in .gitattributes",
            Self::Permissions => "the archive took its modes or owners from the machine; set fixed ones",
            Self::Packing => "the files inside are the same; the compressor, its level or the headers differ",
            Self::BuildId => "the linker made a random one, or hashed debug information that was then stripped",
            Self::Content | Self::Signature | Self::Hash => return None,
        })
    }

    pub(super) fn from_texts(texts: [&[u8]; 2]) -> Self {
        let (start, ends) = find_changed_range(texts);
        let matches_both =
            |test: fn(&[u8], usize, usize) -> bool| (0..2).all(|side| test(texts[side], start, ends[side]));
        if matches_both(is_in_timestamp) {
            Self::Timestamp
        } else if matches_both(is_in_path) {
            Self::Path
        } else if matches_both(is_in_hash) {
            Self::Hash
        } else if is_reordered(
            [0, 1].map(|side| expand_range(texts[side], start, ends[side], u8::is_ascii_alphanumeric)),
        ) {
            Self::Ordering
        } else {
            Self::Content
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Timestamp => "a timestamp",
            Self::Path => "a path",
            Self::Ordering => "ordering",
            Self::LineEndings => "line endings",
            Self::Permissions => "permissions or owners",
            Self::Packing => "compression",
            Self::Content => "changed content",
            Self::Signature => "a signature",
            Self::BuildId => "a build id",
            Self::Hash => "a hash",
        })
    }
}

/// Comparing whole blocks runs at memory bandwidth.
const BLOCK_SIZE: usize = 256;

pub(super) fn measure_common_prefix([a, b]: [&[u8]; 2]) -> usize {
    let blocks =
        a.chunks_exact(BLOCK_SIZE).zip(b.chunks_exact(BLOCK_SIZE)).take_while(|(a, b)| a == b).count() * BLOCK_SIZE;
    blocks + a[blocks..].iter().zip(&b[blocks..]).take_while(|(a, b)| a == b).count()
}

/// The offset of the first difference, and the offset of the common suffix on each side.
pub(super) fn find_changed_range([a, b]: [&[u8]; 2]) -> (usize, [usize; 2]) {
    let start = measure_common_prefix([a, b]);
    let (a, b) = (&a[start..], &b[start..]);
    let blocks =
        a.rchunks_exact(BLOCK_SIZE).zip(b.rchunks_exact(BLOCK_SIZE)).take_while(|(a, b)| a == b).count() * BLOCK_SIZE;
    let (a, b) = (&a[..a.len() - blocks], &b[..b.len() - blocks]);
    let shared = a.iter().rev().zip(b.iter().rev()).take_while(|(a, b)| a == b).count();
    (start, [start + a.len() - shared, start + b.len() - shared])
}

/// `text[start..end]`, extended in both directions over the bytes that match `predicate`.
pub(super) fn expand_range(text: &[u8], start: usize, end: usize, predicate: impl Fn(&u8) -> bool) -> &[u8] {
    &text[start - count_matching_before(text, start, &predicate)
        ..end + text[end..].iter().take_while(|byte| predicate(byte)).count()]
}

pub(super) fn count_matching_before(text: &[u8], offset: usize, predicate: impl Fn(&u8) -> bool) -> usize {
    text[..offset].iter().rev().take_while(|byte| predicate(byte)).count()
}

fn is_in_timestamp(text: &[u8], start: usize, end: usize) -> bool {
    let matches = |(byte, pattern): (&u8, u8)| match pattern {
        b'9' => byte.is_ascii_digit(),
        b'A' => byte.is_ascii_uppercase(),
        b'a' => byte.is_ascii_lowercase(),
        literal => *byte == literal,
    };
    // The fraction of a second, or the day of the week, may are just outside the shape.
    let context = &text[start.saturating_sub(19)..text.len().min(end + 12)];
    let has_pattern = TIME_PATTERNS
        .iter()
        .any(|pattern| context.windows(pattern.len()).any(|window| window.iter().zip(pattern.bytes()).all(matches)));
    // Seconds or finer since 1970, from 2017 to 2033; or a date and time with no separators.
    let number = expand_range(text, start, end, |byte| byte.is_ascii_digit() || *byte == b'.');
    let is_count = number.iter().all(|byte| byte.is_ascii_digit() || *byte == b'.')
        && number.windows(10).any(|window| {
            matches!(window, [b'1', b'5'..=b'9', ..] | [b'2', b'0', ..]) && window.iter().all(u8::is_ascii_digit)
        });
    (is_count && !is_in_hash(text, start, end))
        || (has_pattern && end - start <= 40 && text[start..end].iter().any(u8::is_ascii_digit))
}

fn is_in_path(text: &[u8], start: usize, end: usize) -> bool {
    let predicate = |byte: &u8| byte.is_ascii_graphic() && !b"\"'<>=".contains(byte);
    let (word, before) = (expand_range(text, start, start, predicate), count_matching_before(text, start, predicate));
    // Rust's strings have no terminator: what follows a source file's name is another string.
    let string_start = memchr::memmem::rfind(&word[..before], b".rs").map_or(0, |extension| extension + 3);
    let (word, before) = (&word[string_start..], before - string_start);
    let is_rooted =
        word.starts_with(b"/") && word.iter().filter(|byte| **byte == b'/').count() > 1 && !word.starts_with(b"//");
    let has_root = ROOTS
        .split(' ')
        .any(|root| memchr::memmem::find(word, root.as_bytes()).is_some_and(|offset| offset <= before + 1));
    let is_address = word.windows(3).any(|window| window == b"://") && !word.starts_with(b"file:");
    (is_rooted || has_root) && !is_address && end - start <= 1024
}

fn is_in_hash(text: &[u8], start: usize, end: usize) -> bool {
    let word = expand_range(text, start, end, u8::is_ascii_hexdigit);
    word.len() >= 32 && word.iter().all(u8::is_ascii_hexdigit)
}

/// Whether both contain the same words, and more than one.
fn is_reordered(texts: [&[u8]; 2]) -> bool {
    let [a, b] = texts.map(|text| {
        let mut words: Vec<_> =
            text.split(|byte| !byte.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let in_order = words.clone();
        words.sort_unstable();
        (words, in_order)
    });
    a.0 == b.0 && a.1 != b.1
}
