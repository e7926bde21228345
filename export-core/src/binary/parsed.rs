//! The parsed headers of a binary. Parsing reads a few pages, regardless of the file's size.

use super::metadata::{FileMetadata, Format, VersionFamily};
use goblin::error::Error as Malformed;
use serde::Serialize;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

pub type ParseResult<T = ()> = goblin::error::Result<T>;

/// Longer than any library name or search path. Bounds the work when many entries point to one unterminated string.
const MAX_NAME_LENGTH: usize = 16 * 1024;
/// The limit on sections, libraries or versions in one file.
pub const MAX_ENTRIES: usize = 1 << 16;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum BinaryKind {
    Executable,
    Library,
    /// An object file, detached debug information or a core dump: nothing that a player loads.
    #[default]
    Other,
}

#[derive(Default)]
pub struct ParsedBinary {
    pub metadata: FileMetadata,
    pub kind: BinaryKind,
    /// The soname or install name of a library.
    pub library_name: Option<String>,
    pub interpreter: Option<String>,
    pub rpaths: Vec<String>,
    pub requirements: Vec<VersionRequirement>,
    pub hardening: BTreeMap<&'static str, bool>,
    /// In file order, inside the file, and with no overlaps.
    pub sections: Vec<Section>,
    pub generated_fields: Vec<GeneratedField>,
}

/// A version that the file requires, and the symbol, library or header that requires it.
pub struct VersionRequirement {
    pub family: VersionFamily,
    pub version: String,
    pub required_by: Option<String>,
}

pub struct Section {
    pub name: String,
    pub range: Range<usize>,
    pub is_code: bool,
}

/// A field that a linker or a signer generates.
pub struct GeneratedField {
    pub name: String,
    pub range: Range<usize>,
    pub kind: FieldKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FieldKind {
    Time,
    BuildId,
    Checksum,
    Signature,
}

impl ParsedBinary {
    pub fn new(format: Format, size: u64) -> Self {
        Self { metadata: FileMetadata { format, size, ..FileMetadata::default() }, ..Self::default() }
    }

    /// Sorts the sections by offset, and trims those that overlap.
    pub fn normalize_sections(&mut self) {
        self.sections.sort_by_key(|section| section.range.start);
        let mut end = 0;
        self.sections.retain_mut(|Section { range, .. }| {
            range.start = range.start.max(end);
            end = end.max(range.end);
            range.start < range.end
        });
    }

    pub fn add_section(&mut self, name: String, offset: u64, size: u64, is_code: bool) -> ParseResult {
        let range = self
            .check_range(offset, size)
            .ok_or_else(|| create_parse_error(format!("its section {name} is truncated")))?;
        self.sections.push(Section { name, range, is_code });
        Ok(())
    }

    /// A field outside the file is omitted: a launcher is read without the signature that follows its payload.
    pub fn add_field(&mut self, name: impl Into<String>, kind: FieldKind, offset: u64, size: u64) {
        let field = self.check_range(offset, size).map(|range| GeneratedField { name: name.into(), range, kind });
        self.generated_fields.extend(field);
    }

    pub fn add_requirement(&mut self, family: VersionFamily, version: impl Into<String>, required_by: Option<String>) {
        self.requirements.push(VersionRequirement { family, version: version.into(), required_by });
    }

    /// A universal binary has a protection only if every slice has it.
    pub fn record_hardening(&mut self, protection: &'static str, is_enabled: bool) {
        *self.hardening.entry(protection).or_insert(true) &= is_enabled;
    }

    pub fn check_range(&self, offset: u64, size: u64) -> Option<Range<usize>> {
        offset.checked_add(size).filter(|end| *end <= self.metadata.size).map(|end| offset as usize..end as usize)
    }

    /// The parts of the file that are outside the chosen sections.
    pub fn list_ranges_outside(&self, is_selected: impl Fn(&Section) -> bool) -> Vec<Range<usize>> {
        let (mut gaps, mut start) = (Vec::new(), 0);
        for section in self.sections.iter().filter(|section| is_selected(section)) {
            gaps.push(start..section.range.start);
            start = section.range.end;
        }
        gaps.push(start..self.metadata.size as usize);
        gaps
    }
}

pub fn create_parse_error(cause: impl Into<String>) -> Malformed {
    Malformed::Malformed(cause.into())
}

/// The bytes from `offset` on; none when it is outside.
pub fn slice_from(bytes: &[u8], offset: u64) -> &[u8] {
    usize::try_from(offset).ok().and_then(|offset| bytes.get(offset..)).unwrap_or_default()
}

/// The NUL-terminated name at `offset`.
pub fn read_name_at(bytes: &[u8], offset: u64) -> ParseResult<Cow<'_, str>> {
    let rest = slice_from(bytes, offset);
    let length = memchr::memchr(0, &rest[..rest.len().min(MAX_NAME_LENGTH)]);
    length
        .map(|length| String::from_utf8_lossy(&rest[..length]))
        .ok_or_else(|| create_parse_error("a name is not terminated"))
}

/// A name in a field of fixed width.
pub fn read_padded_name(field: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(field.split(|byte| *byte == 0).next().unwrap_or_default())
}
