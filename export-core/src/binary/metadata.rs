//! The format of a binary, and its requirements on the system.

use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    #[default]
    Elf,
    Pe,
    MachO,
    Wasm,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FileMetadata {
    pub format: Format,
    /// Rust's names for them; several in a universal binary.
    pub archs: Vec<String>,
    pub size: u64,
    /// The libraries required at startup, as named in the file.
    pub libraries: Vec<String>,
    /// The newest glibc version that the file requires.
    pub glibc: Option<String>,
    /// Every glibc import, newest version first.
    pub glibc_symbols: Vec<VersionedSymbol>,
    /// The oldest macOS on which some slice starts.
    pub minimum_os: Option<String>,
    /// Mach-O imports that name no library, and are looked up only when a player starts the program.
    pub flat_imports: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct VersionedSymbol {
    pub name: String,
    pub version: String,
}

impl Format {
    /// Detects a native binary format from the first eight bytes of a file.
    pub fn detect_native(start: &[u8]) -> Option<Self> {
        match start {
            [0x7f, b'E', b'L', b'F', ..] => Some(Self::Elf),
            [b'M', b'Z', ..] => Some(Self::Pe),
            [0xcf | 0xce, 0xfa, 0xed, 0xfe, ..] | [0xfe, 0xed, 0xfa, 0xcf | 0xce, ..] => Some(Self::MachO),
            // A Java class file has the same magic number, with its version (45 or more) at the offset of the slice
            // count.
            [0xca, 0xfe, 0xba, 0xbe, 0, 0, 0, ..45, ..] => Some(Self::MachO),
            _ => None,
        }
    }

    pub(crate) fn detect_with_wasm(start: &[u8]) -> Option<Self> {
        Self::detect_native(start).or(start.starts_with(b"\0asm").then_some(Self::Wasm))
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Orders dotted versions by number: 2.9 before 2.31, and 2.31 equal to 2.31.0.
pub fn parse_version(version: &str) -> [u32; 3] {
    let mut parts = version.split('.').map(|part| part.parse().unwrap_or(0));
    std::array::from_fn(|_| parts.next().unwrap_or(0))
}

/// A library or operating system whose version a binary can require.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum VersionFamily {
    #[serde(rename = "glibc")]
    Glibc,
    #[serde(rename = "GLIBCXX")]
    Glibcxx,
    #[serde(rename = "CXXABI")]
    Cxxabi,
    Windows,
    #[serde(rename = "macOS")]
    Macos,
    #[serde(rename = "iOS")]
    Ios,
}

impl fmt::Display for VersionFamily {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl VersionFamily {
    /// Reads an ELF version name such as `GLIBC_2.31`.
    pub fn from_version_name(name: &str) -> Option<(Self, String)> {
        let (family, version) = match name.split_once('_')? {
            ("GLIBC", "ABI_DT_RELR") => (Self::Glibc, "2.36"),
            ("GLIBC", version) => (Self::Glibc, version),
            ("GLIBCXX", version) => (Self::Glibcxx, version),
            ("CXXABI", version) => (Self::Cxxabi, version),
            _ => return None,
        };
        version.starts_with(|c: char| c.is_ascii_digit()).then(|| (family, version.into()))
    }
}
