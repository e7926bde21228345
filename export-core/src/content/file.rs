//! One file of a payload, identified by its SHA-256.

use serde::{Deserialize, Serialize};
use shipmatrix_model::{Digest, Error, ErrorCode, Result};
use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct ContentFile {
    /// Inside the payload, separated by `/`.
    pub path: String,
    /// Where the bytes are now. Not serialized, so that it stays out of cache keys.
    #[serde(skip)]
    pub source: PathBuf,
    pub size: u64,
    pub sha256: Digest,
    pub executable: bool,
}

impl ContentFile {
    /// Hashes `source`. The file is not marked executable.
    pub fn from_source(path: impl Into<String>, source: impl Into<PathBuf>) -> Result<Self> {
        let source = source.into();
        let (sha256, size) = shipmatrix_cache::files::hash_file(&source)?;
        Ok(Self { path: path.into(), source, size, sha256, executable: false })
    }

    /// Fails if the digest of `copy` differs from `sha256`, because the source was modified after it was hashed.
    pub fn check_copy(&self, copy: &Path) -> Result<()> {
        if shipmatrix_cache::files::hash_file(copy)?.0 == self.sha256 {
            return Ok(());
        }
        Err(Error::failed(ErrorCode::SourceChanged, format!("{} changed during the build", self.path))
            .with_hint("build again"))
    }

    pub(crate) fn create_changed_error(&self) -> Error {
        Error::failed(
            ErrorCode::ContentChanged,
            format!("{} changed while it was being packaged", self.source.display()),
        )
        .with_hint("wait until nothing is writing to it, and run again")
    }

    pub(crate) fn create_read_error(&self, cause: io::Error) -> Error {
        match cause.kind() {
            io::ErrorKind::UnexpectedEof => self.create_changed_error(),
            _ => Error::from_io("read", &self.source)(cause),
        }
    }
}

pub fn find_file<'a>(sorted: &'a [ContentFile], path: &str) -> Option<&'a ContentFile> {
    sorted.binary_search_by(|file| file.path.as_str().cmp(path)).ok().map(|index| &sorted[index])
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Engine,
    Launcher,
    Native,
    Content,
}

impl From<shipmatrix_payload::Role> for Role {
    fn from(role: shipmatrix_payload::Role) -> Self {
        match role {
            shipmatrix_payload::Role::Engine => Self::Engine,
            shipmatrix_payload::Role::Native => Self::Native,
            shipmatrix_payload::Role::Content => Self::Content,
        }
    }
}
