//! The format of the tracer's records, shared with the host that reads them.
//!
//! A record is a file of entries. An entry is one tag byte, then a value, then NUL.

/// The directory of the records, relative to Cargo's target directory. No profile name starts with a dot.
pub const RECORDS_DIRECTORY: &str = ".observations";
/// The record of Cargo itself, and of any child process that is not a compilation unit.
pub const CARGO_RECORD: &str = "cargo";
/// This file exists if any process of any build in the target directory was not fully observed.
pub const INCOMPLETE_MARKER: &str = "incomplete";

/// The unit's `CARGO_MANIFEST_DIR`.
pub const PACKAGE_DIRECTORY: u8 = b'p';
/// The `--crate-name` of a rustc run.
pub const CRATE_NAME: u8 = b'n';
/// The `OUT_DIR` of a build script run.
pub const OUT_DIRECTORY: u8 = b'o';
/// A source path that did not exist.
pub const MISSING: u8 = b'x';
/// A source path whose file type, or link target, was used.
pub const FILE_TYPE: u8 = b't';
/// A source path whose size and mode were visible.
pub const METADATA: u8 = b'm';
/// A source file or directory that was opened.
pub const CONTENT: u8 = b'c';
/// The directory name of a vendored crate in which any path was accessed.
pub const VENDORED_CRATE: u8 = b'v';
/// A path in the source or the target directory that the unit wrote, or tried to.
pub const WRITTEN: u8 = b'w';

/// The tag and value of each entry. An entry that a killed tracer left unterminated is skipped.
pub fn split_entries(record: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    let entries = record.split_inclusive(|byte| *byte == 0).filter_map(|entry| entry.strip_suffix(&[0]));
    entries.filter_map(|entry| entry.split_first().map(|(tag, value)| (*tag, value)))
}
