//! Paths of the machine that built a binary: they name its user, and change the bytes from one machine to the next.

use crate::binary::{ParsedBinary, Section};
use memchr::memmem::Finder;
use std::collections::BTreeSet;
use std::sync::LazyLock;

/// Home directories, and the working directories of CI runners.
const ROOTS: [&str; 6] = ["/home/", "/root/", "/Users/", ":\\Users\\", "/builds/", ":\\a\\"];
/// Name prefixes of large sections that contain no text.
const NUMERIC_SECTIONS: [&str; 7] =
    [".rel", ".eh_frame", ".gcc_except_table", ".symtab", ".dynsym", ".gnu.hash", ".pdata"];
/// Roots are searched in chunks of this size, which fit in the L2 cache.
const CHUNK_SIZE: usize = 128 * 1024;
const MAX_PATH_LENGTH: usize = 300;
/// A binary may contain one path for each of thousands of source files.
const MAX_PATHS: usize = 100;

static FINDERS: LazyLock<[Finder; ROOTS.len()]> = LazyLock::new(|| ROOTS.map(Finder::new));

pub fn find_host_paths(bytes: &[u8], parsed: &ParsedBinary) -> Vec<String> {
    let mut paths = BTreeSet::new();
    let is_non_text =
        |section: &Section| section.is_code || NUMERIC_SECTIONS.iter().any(|table| section.name.starts_with(table));
    for data in parsed.list_ranges_outside(is_non_text).into_iter().map(|range| &bytes[range]) {
        for start in (0..data.len()).step_by(CHUNK_SIZE) {
            for finder in FINDERS.iter() {
                let chunk = &data[start..data.len().min(start + CHUNK_SIZE + finder.needle().len() - 1)];
                for match_offset in finder.find_iter(chunk) {
                    paths.extend(read_path_at(data, start + match_offset));
                    if paths.len() == MAX_PATHS {
                        return Vec::from_iter(paths);
                    }
                }
            }
        }
    }
    Vec::from_iter(paths)
}

fn read_path_at(data: &[u8], root: usize) -> Option<String> {
    let start =
        if data[root] == b':' { root.checked_sub(1).filter(|drive| data[*drive].is_ascii_alphabetic())? } else { root };
    let is_in_path = |byte: &u8| byte.is_ascii_alphanumeric() || b"/\\._-+~@".contains(byte);
    // Rust's strings have no terminator, so other text may come straight before. A slash there means a longer path.
    let before = &data
        [start - data[..start].iter().rev().take(MAX_PATH_LENGTH).take_while(|byte| is_in_path(byte)).count()..start];
    if before.contains(&b'/') && !before.ends_with(b".rs") && !before.ends_with(b"//") {
        return None;
    }
    let end = root + 1 + data[root + 1..].iter().take(MAX_PATH_LENGTH).take_while(|byte| is_in_path(byte)).count();
    let path = String::from_utf8_lossy(&data[start..end]);
    let path = path.find(".rs").map_or(&*path, |extension| &path[..extension + 3]);
    // `/home/` and `/home/%s` are ordinary string literals.
    (path.split(['/', '\\']).filter(|name| !name.is_empty()).count() > 2).then(|| path.to_owned())
}
