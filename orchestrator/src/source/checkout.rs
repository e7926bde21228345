//! Checks out one commit, with its submodules and Git LFS files, without modifying the user's repository.

use super::hashes::{LFS_POINTER_LIMIT, parse_lfs_pointer};
use super::scratch_repository::{create_scratch_repository, find_object_store, is_lfs_tracked};
use crate::host::{FileMode, Git, ObjectFormat};
use shipmatrix_cache::{Cache, files};
use shipmatrix_model::paths::{get_relative_path, join_relative_path};
use shipmatrix_model::{Error, ErrorCode, Result};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// A commit, checked out in a temporary directory.
pub struct Checkout {
    /// The recipe's directory in it.
    pub project: PathBuf,
    _scratch: TempDir,
}

impl Checkout {
    /// Checks out the project in `directory` at `revision`.
    pub fn from_project(directory: &Path, revision: &str, cache: &Cache) -> Result<Self> {
        let git = Git::discover(directory).ok_or_else(|| {
            Error::input(ErrorCode::MissingCommit, format!("{} is not in a git repository", directory.display()))
        })?;
        Self::new(&git, revision, &get_relative_path(directory, git.get_top_level())?, cache)
    }

    /// `project` is the recipe's directory in the repository.
    pub fn new(git: &Git, revision: &str, project: &str, cache: &Cache) -> Result<Self> {
        let commit = git.resolve_commit(revision).ok_or_else(|| {
            let message = format!("the repository in {} has no commit `{revision}`", git.get_top_level().display());
            Error::input(ErrorCode::MissingCommit, message).with_hint("check the spelling, or run `git fetch --tags`")
        })?;
        let scratch = cache.create_temp_directory()?;
        let root = scratch.path().join("source");
        check_out_commit(&find_object_store(git)?, git.get_top_level(), &commit, &root)?;
        match root.join(project).canonicalize() {
            Ok(project) if project.starts_with(&root) && project.join("Cargo.toml").is_file() => {
                Ok(Self { project, _scratch: scratch })
            }
            _ => {
                let manifest = join_relative_path(project, "Cargo.toml");
                Err(Error::input(ErrorCode::NoProject, format!("commit {commit:.12} has no {manifest}")))
            }
        }
    }
}

/// Creates a repository at `commit` in `destination`, with the git directory `store` as its alternate.
/// `work_tree` is the user's checkout of `store`, and need not exist.
fn check_out_commit(store: &Path, work_tree: &Path, commit: &str, destination: &Path) -> Result<()> {
    let git = create_scratch_repository(store, commit, destination)?;
    git.read_output(&["read-tree", "--reset", "-u", commit]).map_err(|cause| {
        let message = format!("cannot check out {commit} from {}: {cause}", work_tree.display());
        Error::input(ErrorCode::MissingCommit, message)
            .with_hint("run `git fetch`, and `git submodule update --init --recursive` on that commit")
    })?;
    let entries = git.list_tree(commit)?;
    let attributes = git.read_attributes(&Vec::from_iter(entries.iter().map(|entry| entry.path)))?;
    for file in entries.iter() {
        let path = destination.join(file.path);
        if file.mode == FileMode::Submodule {
            let (work_tree_path, commit) = (work_tree.join(file.path), file.id.to_hex(ObjectFormat::from_id(commit)));
            let store = match Git::discover(&work_tree_path).filter(|git| git.get_top_level() == work_tree_path) {
                Some(submodule) => find_object_store(&submodule)?,
                None => store.join("modules").join(file.path),
            };
            check_out_commit(&store, &work_tree_path, &commit, &path)?;
        } else if attributes.get(file.path).is_some_and(is_lfs_tracked)
            && path.symlink_metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() < LFS_POINTER_LIMIT)
        {
            resolve_lfs_pointer(&path, store, &work_tree.join(file.path))?;
        }
    }
    Ok(())
}

/// A pointer whose object is not available locally is kept, and rejected when the source is hashed.
fn resolve_lfs_pointer(path: &Path, store: &Path, work_tree_path: &Path) -> Result<()> {
    let Some(object) = parse_lfs_pointer(&fs_err::read(path)?) else { return Ok(()) };
    let name = object.to_string();
    let store_path = store.join("lfs/objects").join(&name[..2]).join(&name[2..4]).join(&name);
    for candidate in [&store_path, work_tree_path] {
        if files::hash_file(candidate).is_ok_and(|(sha256, _)| sha256 == object) {
            let copy_content = || io::copy(&mut File::open(candidate)?, &mut File::create(path)?);
            return copy_content().map(drop).map_err(Error::from_io("write", path));
        }
    }
    Ok(())
}
