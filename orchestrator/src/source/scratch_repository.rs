//! A temporary repository that checks files out as a fresh clone on Linux does, whatever the host's git settings.

use crate::host::{Attributes, Git};
use shipmatrix_cache::files;
use shipmatrix_model::Result;
use std::path::{Path, PathBuf};

/// The git directory that contains the objects of `git`, which all of its work trees share.
pub fn find_object_store(git: &Git) -> Result<PathBuf> {
    git.read_line(&["rev-parse", "--path-format=absolute", "--git-common-dir"]).map(PathBuf::from)
}

/// An empty repository in `directory` whose HEAD is `commit`. Its alternate is the git directory `store`.
/// It has no filter driver, so a checkout runs no program.
pub fn create_scratch_repository(store: &Path, commit: &str, directory: &Path) -> Result<Git> {
    let git_directory = directory.join(".git");
    Git::write_git_directory(&git_directory, commit)?;
    let alternates = format!("{}\n", store.join("objects").display());
    files::write_atomically(&git_directory.join("objects/info/alternates"), alternates)?;
    let git = Git::discover(directory).expect("the repository was just created").into_isolated();
    // The cache may be on a file system that has no executable bit.
    git.read_output(&["config", "core.fileMode", "false"])?;
    Ok(git)
}

pub fn is_lfs_tracked(attributes: &Attributes) -> bool {
    attributes.get("filter").is_some_and(|filter| filter == "lfs")
}

/// Whether a checkout on Linux may write other bytes than the blob's.
pub fn is_converted_on_checkout(attributes: &Attributes) -> bool {
    attributes.iter().any(|(name, value)| match name.as_str() {
        "eol" => value == "crlf",
        "ident" | "working-tree-encoding" => value != "unset",
        _ => false,
    })
}
