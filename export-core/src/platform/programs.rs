//! The engine, the launcher and the native files of an export.

use crate::content::ContentFile;
use shipmatrix_model::Result;
use std::path::Path;

/// Each `path` is a bare file name.
pub struct Programs {
    pub engine: ContentFile,
    pub launcher: Option<ContentFile>,
    pub native: Vec<ContentFile>,
    /// For the `symbols` artifact.
    pub symbols: Vec<ContentFile>,
}

/// Hashes a program whose payload path is `name`.
pub fn hash_program(name: &str, path: &Path) -> Result<ContentFile> {
    Ok(ContentFile { executable: true, ..ContentFile::from_source(name, path)? })
}
