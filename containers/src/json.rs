//! Reads JSON files.

use shipmatrix_model::{Error, Result};
use std::path::Path;

/// Ignores a byte order mark, which Microsoft's manifests can have.
pub fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T> {
    let text = fs_err::read_to_string(path)?;
    serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(Error::from_io("parse", path))
}
