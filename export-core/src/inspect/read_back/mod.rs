//! Reads artifacts back. The input is untrusted: every file is hashed, and paths and memory use are bounded.

mod listing;
mod partial;
mod single;
pub mod unpack;

use super::container::Container;
use crate::request::{Contents, VerifiedExecutable};
use listing::Listing;
use partial::create_not_an_export_error;
use shipmatrix_model::{Error, ErrorCode, Result};
use std::path::Path;

/// Reads the contents of an artifact or an unpacked export. Programs are copied to the temporary directory.
pub fn read_back(artifact: &Path) -> Result<Contents> {
    read_back_with_executable(artifact, None)
}

/// As `read_back`, for another artifact of the row whose executable is `known`.
pub fn read_back_with_executable(artifact: &Path, known: Option<VerifiedExecutable>) -> Result<Contents> {
    let scratch = tempfile::tempdir().map_err(Error::from_io("write in", std::env::temp_dir()))?;
    read_artifact(artifact, scratch.path(), known)
}

pub fn read_artifact(artifact: &Path, scratch: &Path, known: Option<VerifiedExecutable>) -> Result<Contents> {
    let name = artifact.file_name().unwrap_or_default().to_string_lossy();
    let is_directory = artifact.is_dir();
    let container = if is_directory {
        Some(Container::from_directory(artifact, true))
    } else {
        Container::open_artifact(artifact)?
    };
    match container {
        Some(_) if is_directory && !contains_index(artifact) => Err(create_not_an_export_error()),
        Some(container) => Listing::from_container(container, scratch, known).and_then(Listing::into_contents),
        None => single::read_single_file(artifact, &name),
    }
    .map_err(|mut error| {
        if error.code != ErrorCode::Io {
            error.message = format!("{name}: {}", error.message);
        }
        error
    })
}

/// Avoids hashing an unrelated directory. The deepest index is `<directory>/<app>/Contents/Resources/<index>`.
fn contains_index(directory: &Path) -> bool {
    let mut entries = walkdir::WalkDir::new(directory).max_depth(5).into_iter().flatten();
    entries.any(|entry| entry.file_name().to_str().is_some_and(listing::is_index))
}
