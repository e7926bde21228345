//! Path and text validation, and the errors that all platforms share.

use shipmatrix_payload::Error;
use std::io;

pub fn to_io_error(error: Error) -> io::Error {
    let kind = match &error {
        Error::Io { source, .. } => source.kind(),
        Error::Path { .. } => io::ErrorKind::InvalidInput,
        _ => io::ErrorKind::InvalidData,
    };
    io::Error::new(kind, error)
}

/// Rejects a path that could escape its directory, or that is invalid on any supported platform.
pub fn validate_path(path: &str) -> io::Result<()> {
    shipmatrix_payload::check_path(path).map_err(to_io_error)
}

pub fn create_not_found_error(path: &str) -> io::Error {
    io::Error::new(io::ErrorKind::NotFound, format!("{path} is not among the game's files"))
}

/// Decodes UTF-8 and strips a leading byte order mark.
pub fn decode_text(bytes: &[u8]) -> Option<&str> {
    str::from_utf8(bytes).ok().map(|text| text.trim_start_matches('\u{feff}'))
}
