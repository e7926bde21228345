//! Compares the hashed working tree with its commit, file by file. `git status` is not used: it trusts the index's
//! stat data and flags, and reports a file as unchanged when a checkout converted its bytes.

use super::Entry;
use super::commit_files::{CheckoutRules, CommitFiles};
use super::hashes::{HashedFile, render_lfs_pointer};
use super::repository::Repository;
use crate::host::{Attributes, FileMode, Git, ObjectId, TreeEntry};
use shipmatrix_cache::{Cache, memo};
use shipmatrix_model::paths::join_relative_path;
use shipmatrix_model::record::{DirtyCause, DirtyPaths};
use shipmatrix_model::{Digest, Result, compute_cache_key};
use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

pub struct Comparison {
    /// Sorted by path. A file that git converted has the commit's hashes.
    pub files: Vec<HashedFile>,
    /// The cached copy of the commit's bytes, for each file that git converted.
    pub substitutes: BTreeMap<String, PathBuf>,
    /// For each of `files`, whether the release's commit has its path.
    is_committed: Vec<bool>,
    differences: BTreeMap<String, DirtyCause>,
}

/// A regular file whose bytes are not those of a fresh checkout.
struct Mismatch {
    file_index: usize,
    /// Relative to the top of the repository.
    path: String,
    blob_id: ObjectId,
}

fn join_path<'a>(directory: &str, path: &'a str) -> Cow<'a, str> {
    if directory.is_empty() { path.into() } else { join_relative_path(directory, path).into() }
}

impl Comparison {
    pub fn new(files: Vec<HashedFile>) -> Self {
        let is_committed = vec![false; files.len()];
        Self { is_committed, files, substitutes: BTreeMap::new(), differences: BTreeMap::new() }
    }

    /// Sets unchanged files to the commit's bytes and modes. Records differences if `is_in_release_commit`.
    pub fn compare_repository(
        &mut self,
        repository: &Repository,
        is_in_release_commit: bool,
        repository_prefixes: &[String],
        cache: &Cache,
    ) -> Result<()> {
        let commit_files = CommitFiles { git: &repository.git, commit: &repository.commit, cache };
        let rules = match repository.may_have_attributes {
            true => commit_files.load_checkout_rules()?,
            false => CheckoutRules::default(),
        };
        let has_file_modes = LazyCell::new(|| {
            cfg!(unix) && repository.git.get_config("core.fileMode", "bool").is_none_or(|value| value == "true")
        });
        let (mut differences, mut mismatches, mut next_index) = (Vec::new(), Vec::new(), 0);
        for TreeEntry { path, mode, id } in repository.entries.iter() {
            let source_path = join_path(&repository.prefix, path);
            let mut report_difference = |cause| differences.push((source_path.to_string(), cause));
            if mode == FileMode::Submodule {
                if !repository_prefixes.iter().any(|prefix| *prefix == source_path) {
                    report_difference(DirtyCause::Submodule);
                }
                continue;
            }
            let Some(file_index) = self.find_file_index(&source_path, next_index) else {
                let is_sparse = repository.skip_worktree_paths.contains(path);
                report_difference(if is_sparse { DirtyCause::NotCheckedOut } else { DirtyCause::Deleted });
                continue;
            };
            next_index = file_index + 1;
            self.is_committed[file_index] |= is_in_release_commit;
            let file = &mut self.files[file_index];
            match (mode, &mut file.entry) {
                (FileMode::Symlink, Entry::Link(_)) if file.blob_id == Some(id) => {}
                (FileMode::Symlink, Entry::File(_)) if file.blob_id == Some(id) => {
                    report_difference(DirtyCause::SymlinkAsFile)
                }
                (FileMode::Regular { executable }, Entry::File(metadata)) => {
                    let is_executable_in_index = repository.executables_in_index.contains(path);
                    if metadata.executable != is_executable_in_index && !*has_file_modes {
                        metadata.executable = is_executable_in_index;
                    }
                    if metadata.executable != executable {
                        report_difference(DirtyCause::Mode);
                    }
                    let path = join_path(&repository.subdirectory, path);
                    let is_lfs_object = rules.lfs_paths.contains(&*path)
                        && repository.get_object_format().hash_blob(render_lfs_pointer(metadata).as_bytes()) == id;
                    if !is_lfs_object && !rules.get_expected_content(&path, id).matches(file) {
                        mismatches.push(Mismatch { file_index, path: path.into(), blob_id: id });
                    }
                }
                _ => report_difference(DirtyCause::Modified),
            }
        }

        let mut converted = Vec::new();
        for (mismatch, cause) in mismatches.iter().zip(self.classify_mismatches(&mismatches, &repository.git, cache)?) {
            match cause {
                Some(cause) => differences.push((self.files[mismatch.file_index].path.clone(), cause)),
                None => converted.push(mismatch),
            }
        }
        self.substitute_files(&converted, &rules, &commit_files)?;
        self.differences.extend(differences.into_iter().filter(|_| is_in_release_commit));
        Ok(())
    }

    /// A tree has the same order as `files`, so the binary search is rarely needed.
    fn find_file_index(&self, path: &str, expected_index: usize) -> Option<usize> {
        match self.files.get(expected_index) {
            Some(file) if file.path == path => Some(expected_index),
            _ => self.files.binary_search_by(|file| file.path.as_str().cmp(path)).ok(),
        }
    }

    /// The cause of each mismatch; `None` where `git add`, with the user's settings, would store the commit's blob.
    fn classify_mismatches(
        &self,
        mismatches: &[Mismatch],
        git: &Git,
        cache: &Cache,
    ) -> Result<Vec<Option<DirtyCause>>> {
        if mismatches.is_empty() {
            return Ok(Vec::new());
        }
        let paths: Vec<_> = mismatches.iter().map(|mismatch| mismatch.path.as_str()).collect();
        let (attributes, autocrlf) =
            rayon::join(|| git.read_attributes(&paths), || git.get_config("core.autocrlf", "bool-or-str"));
        let (attributes, has_autocrlf) = (attributes?, autocrlf.is_some_and(|value| value != "false"));
        // Covers every input of a converted file's blob id; `None` for a file that git stores unconverted.
        let compute_key = |mismatch: &Mismatch| {
            let attributes = attributes.get(&mismatch.path);
            let raw_id = self.files[mismatch.file_index].blob_id;
            is_converted_on_add(attributes, has_autocrlf)
                .then(|| compute_cache_key(&(raw_id, attributes, has_autocrlf)))
        };
        let keys: Vec<_> = mismatches.iter().map(compute_key).collect();

        let memo_path = cache.get_entry_path("converted-blobs-v1", compute_cache_key(&git.get_top_level()));
        let mut converted_ids: BTreeMap<Digest, ObjectId> = memo::read_entry(&memo_path).unwrap_or_default();
        let is_unknown = |key: &Digest| !converted_ids.contains_key(key);
        let (unknown_keys, unknown_paths): (Vec<_>, Vec<_>) =
            keys.iter().zip(paths).filter_map(|(key, path)| Some((key.filter(is_unknown)?, path))).unzip();
        if !unknown_paths.is_empty() {
            converted_ids = keys.iter().flatten().filter_map(|key| Some((*key, *converted_ids.get(key)?))).collect();
            converted_ids.extend(unknown_keys.into_iter().zip(git.hash_objects(&unknown_paths)?));
            memo::write_entry(&memo_path, &converted_ids)?;
        }

        let find_cause = |(mismatch, key): (&Mismatch, Option<Digest>)| {
            let ids = [self.files[mismatch.file_index].blob_id, key.and_then(|key| converted_ids.get(&key).copied())];
            let filter = attributes.get(&mismatch.path).and_then(|attributes| attributes.get("filter"));
            match filter.map(String::as_str) {
                _ if ids.contains(&Some(mismatch.blob_id)) => None,
                None | Some("lfs" | "unset") => Some(DirtyCause::Modified),
                Some(_) => Some(DirtyCause::Filter),
            }
        };
        Ok(mismatches.iter().zip(keys).map(find_cause).collect())
    }

    fn substitute_files(
        &mut self,
        converted: &[&Mismatch],
        rules: &CheckoutRules,
        commit_files: &CommitFiles,
    ) -> Result<()> {
        let requests = converted.iter().map(|file| (&*file.path, rules.get_expected_content(&file.path, file.blob_id)));
        for (mismatch, (copy_path, copy)) in
            converted.iter().zip(commit_files.materialize_files(&Vec::from_iter(requests))?)
        {
            let file = &mut self.files[mismatch.file_index];
            if let (Entry::File(metadata), Entry::File(committed)) = (&mut file.entry, copy.entry) {
                (metadata.sha256, metadata.size, file.is_lfs_pointer) =
                    (committed.sha256, committed.size, copy.is_lfs_pointer);
            }
            self.substitutes.insert(file.path.clone(), copy_path);
        }
        Ok(())
    }

    /// `ignored_paths` are the source's files that git ignores.
    pub fn collect_dirty_paths(&mut self, ignored_paths: &BTreeSet<String>) -> Option<DirtyPaths> {
        let find_cause = |path: &str| match path {
            _ if path.starts_with("../") => DirtyCause::OutsideRepository,
            _ if ignored_paths.contains(path) => DirtyCause::Ignored,
            _ => DirtyCause::Added,
        };
        let uncommitted = self.files.iter().zip(&self.is_committed).filter(|(_, is_committed)| !**is_committed);
        let mut differences = std::mem::take(&mut self.differences);
        differences.extend(uncommitted.map(|(file, _)| (file.path.clone(), find_cause(&file.path))));
        DirtyPaths::from_differences(differences)
    }
}

/// Whether `git add` may store other bytes than the file's, excluding filters.
fn is_converted_on_add(attributes: Option<&Attributes>, has_autocrlf: bool) -> bool {
    let get_value = |name: &str| attributes.and_then(|attributes| attributes.get(name));
    let is_enabled = |name: &str| get_value(name).is_some_and(|value| value != "unset");
    has_autocrlf && get_value("text").is_none()
        || ["text", "crlf", "eol", "ident", "working-tree-encoding"].into_iter().any(is_enabled)
}
