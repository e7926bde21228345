//! Parsers for the headers of ELF, PE, Mach-O and wasm files.

mod elf;
mod macho;
mod metadata;
mod parsed;
mod pe;
mod wasm;

pub use metadata::{FileMetadata, Format, VersionFamily, VersionedSymbol, parse_version};
pub use parsed::{BinaryKind, FieldKind, GeneratedField, ParsedBinary, Section, VersionRequirement};

use crate::content::map_file;
use shipmatrix_model::{Error, ErrorCode, Result};
use std::fmt::Display;
use std::path::Path;

/// `name` identifies the file in the error message.
pub fn parse_binary(bytes: &[u8], name: &str) -> Result<ParsedBinary> {
    let create_error =
        |cause: &str| Error::input(ErrorCode::BadBinary, format!("cannot read {name} as a program: {cause}"));
    let format = Format::detect_with_wasm(bytes).ok_or_else(|| create_error("it is not ELF, PE, Mach-O or wasm"))?;
    let mut parsed = ParsedBinary::new(format, bytes.len() as u64);
    let result = match format {
        Format::Elf => elf::parse_elf(bytes, &mut parsed),
        Format::Pe => pe::parse_pe(bytes, &mut parsed),
        Format::MachO => macho::parse_macho(bytes, &mut parsed),
        Format::Wasm => wasm::parse_wasm(bytes, &mut parsed),
    };
    result.map_err(|cause| match cause {
        goblin::error::Error::Malformed(cause) => create_error(&cause),
        _ => create_error("it is truncated or corrupt"),
    })?;
    parsed.normalize_sections();
    Ok(parsed)
}

impl FileMetadata {
    pub fn from_file(path: &Path) -> Result<Self> {
        Self::from_bytes(&map_file(path)?, &path.display().to_string())
    }

    /// `name` is for the error message.
    pub fn from_bytes(bytes: &[u8], name: &str) -> Result<Self> {
        parse_binary(bytes, name).map(|parsed| parsed.metadata)
    }

    /// The flat imports that no system library can provide: the program would fail at startup.
    pub fn list_unresolvable_imports(&self) -> Vec<&str> {
        self.flat_imports.iter().map(String::as_str).filter(|name| macho::is_unresolvable(name)).collect()
    }
}

pub fn is_binary(start: &[u8]) -> bool {
    Format::detect_with_wasm(start)
        .is_some_and(|format| format != Format::Pe || pe::find_signature_offset(start).is_some())
}

pub fn create_binary_error(file: &Path, cause: impl Display) -> Error {
    Error::input(ErrorCode::BadBinary, format!("cannot use {}: {cause}", file.display()))
}
