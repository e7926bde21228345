//! A project's copy in the cache, which containers mount in place of the user's directory.
//!
//! The copy has no ignored file, and fixed modes and mtimes. Cargo therefore never sees an edit by itself:
//! `target_directory` removes the outputs that an edit invalidates.

use super::copy::{normalize_metadata, set_fixed_mtime};
use super::inventory::compute_inventory_digest;
use super::snapshot::Snapshot;
use super::{CrateTree, copy_for_build, get_fixed_mtime, synthetic_git};
use crate::source::Entry;
use fs_err as fs;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use shipmatrix_cache::{Cache, EntryLock, files, memo};
use shipmatrix_model::paths::get_parent_path;
use shipmatrix_model::{Digest, Result, compute_cache_key};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

const BUCKET: &str = "work-v4";

type Files = BTreeMap<String, Entry>;

/// Describes the copy for as long as `inventory` matches it.
#[derive(Serialize, Deserialize)]
struct State {
    /// The digest of the copy's file list, which is read only when the source has changed.
    tree: Digest,
    commit: Option<String>,
    inventory: Digest,
}

pub struct Stage<'a> {
    tree: &'a CrateTree,
    commit: Option<&'a str>,
    /// Holds the copy, and all else that only this project's builds may use.
    pub work_directory: PathBuf,
    _lock: EntryLock,
}

impl<'a> Stage<'a> {
    /// Waits for exclusive use of the project's work directory.
    pub fn acquire_lock(cache: &Cache, snapshot: &Snapshot<'a>, worker_index: usize) -> Result<Self> {
        let Snapshot { tree, commit, .. } = *snapshot;
        let key = compute_cache_key(&(
            &tree.host_root,
            &tree.source.project,
            tree.to_staged_path(""),
            commit.is_some(),
            worker_index,
        ));
        Ok(Self {
            tree,
            commit,
            _lock: cache.lock_entry(BUCKET, key)?,
            work_directory: cache.get_entry_path(BUCKET, key),
        })
    }

    pub fn get_source_directory(&self) -> PathBuf {
        self.work_directory.join("source")
    }

    /// Brings the copy up to date. A copy that a build will be allowed to write to is never used again.
    pub fn update_copy(&self, is_writable: bool) -> Result<()> {
        let [state_path, list_path] = ["state", "files"].map(|name| self.work_directory.join(name));
        let (directory, tree) = (self.get_source_directory(), self.tree.get_digest());
        let previous = memo::read_entry::<State>(&state_path)
            .filter(|state| state.inventory == compute_inventory_digest(&directory));
        let is_current = |state: &State| state.tree == tree && state.commit.as_deref() == self.commit;
        if previous.as_ref().is_some_and(is_current) && !is_writable {
            return Ok(());
        }
        let staged = previous
            .and_then(|state| memo::read_entry(&list_path).filter(|files| compute_cache_key(files) == state.tree));
        if state_path.exists() {
            fs::remove_file(&state_path)?;
        }
        if staged.is_none() {
            files::remove_directory(&directory)?;
        }
        self.apply_changes(&staged.unwrap_or_default())?;
        if !is_writable {
            memo::write_entry(&list_path, &self.tree.source.files)?;
            memo::write_entry(
                &state_path,
                &State { tree, commit: self.commit.map(Into::into), inventory: compute_inventory_digest(&directory) },
            )?;
        }
        Ok(())
    }

    fn get_copy_path(&self, path: &str) -> PathBuf {
        self.get_source_directory().join(self.tree.to_staged_path(path))
    }

    fn apply_changes(&self, staged: &Files) -> Result<()> {
        let expected = &self.tree.source.files;
        for (path, _) in staged.iter().filter(|(path, entry)| expected.get(*path) != Some(entry)) {
            let copy_path = self.get_copy_path(path);
            fs::remove_file(&copy_path)?;
        }
        let directories = self.list_directories(expected);
        self.list_directories(staged).difference(&directories).try_for_each(|path| files::remove_directory(path))?;
        directories.iter().try_for_each(fs::create_dir_all)?;
        let changed = expected.par_iter().filter(|(path, entry)| staged.get(*path) != Some(entry));
        changed.try_for_each(|(path, entry)| match entry {
            Entry::File(_) => copy_for_build(
                &self.tree.source.to_content_file(path, path)?,
                &self.get_copy_path(path),
                get_fixed_mtime(),
            ),
            Entry::Link(target) => files::create_symlink(&self.get_copy_path(path), target)
                .and_then(|()| set_fixed_mtime(&self.get_copy_path(path))),
        })?;
        if let Some(commit) = self.commit {
            let object = synthetic_git::read_commit_object(&self.tree.source.root, commit)?;
            synthetic_git::write_git_directory(&object, commit, &self.get_copy_path(".git"))?;
            normalize_metadata(&self.get_copy_path(".git"))?;
        }
        directories.iter().try_for_each(|path| files::set_mode(path, 0o755).and_then(|()| set_fixed_mtime(path)))
    }

    /// Every directory of the copy that holds one of `files`, at any depth.
    fn list_directories(&self, files: &Files) -> BTreeSet<PathBuf> {
        let mut names = BTreeSet::new();
        for path in files.keys() {
            let mut directory = get_parent_path(path);
            while !directory.ends_with("..") && names.insert(directory) {
                directory = get_parent_path(directory);
            }
        }
        let root = self.get_source_directory();
        let mut directories: BTreeSet<_> = names.into_iter().map(|name| self.get_copy_path(name)).collect();
        directories
            .extend(self.get_copy_path("").ancestors().take_while(|path| path.starts_with(&root)).map(PathBuf::from));
        directories
    }
}
