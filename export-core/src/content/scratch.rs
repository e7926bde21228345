//! Intermediate files of an export.

use super::file::ContentFile;
use super::member::Part;
use super::sink::write_parts;
use shipmatrix_cache::Cache;
use shipmatrix_model::{Error, Result};
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// A temporary directory that is removed on drop.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new(cache: &Cache) -> Result<Self> {
        cache.create_temp_directory().map(Self)
    }

    pub fn get_root(&self) -> &Path {
        self.0.path()
    }

    /// A new path ending in `name`: a signer may show or record the name.
    pub fn create_path(&self, name: &str) -> Result<PathBuf> {
        Ok(tempfile::tempdir_in(self.get_root())
            .map_err(Error::from_io("write in", self.get_root()))?
            .keep()
            .join(name))
    }

    /// Writes an executable file, whose payload path is `name`.
    pub fn write_program(&self, name: &str, parts: &[Part]) -> Result<ContentFile> {
        let source = self.create_path(name)?;
        let (sha256, size) = write_parts(&source, parts)?;
        Ok(ContentFile { path: name.into(), source, size, sha256, executable: true })
    }

    /// Writes a non-executable file whose payload path is `path`.
    pub fn write_file(&self, path: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Result<ContentFile> {
        Ok(ContentFile { path: path.into(), executable: false, ..self.write_program("file", &[bytes.into().into()])? })
    }
}
