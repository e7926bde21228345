//! A `.git` with a single commit object, for build scripts that query git for the commit.
//! The real one can contain tokens, and its tags and branches change after a release.

use crate::host::Git;
use flate2::{Compression, write::ZlibEncoder};
use shipmatrix_cache::files;
use shipmatrix_model::{Error, ErrorCode, Result};
use std::{io::Write, path::Path};

pub fn read_commit_object(repository: &Path, commit: &str) -> Result<Vec<u8>> {
    let git = Git::discover(repository).ok_or_else(|| {
        let message = format!("{} is in no repository that has {commit}", repository.display());
        Error::input(ErrorCode::MissingCommit, message)
    })?;
    git.read_output(&["cat-file", "commit", commit])
}

pub fn write_git_directory(object: &[u8], commit: &str, destination: &Path) -> Result<()> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::none());
    write!(encoder, "commit {}\0", object.len())?;
    encoder.write_all(object)?;
    files::remove_directory(destination)?;
    Git::write_git_directory(destination, commit)?;
    let object_path = destination.join("objects").join(&commit[..2]).join(&commit[2..]);
    files::write_atomically(&object_path, encoder.finish()?)
}
