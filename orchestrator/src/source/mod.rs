//! The source of a release: which files it has, and their hashes.

mod checkout;
mod commit_files;
mod comparison;
mod fingerprint;
mod hash_table;
mod hashes;
mod ignore_rules;
mod listing;
pub mod project;
mod repository;
mod scratch_repository;
mod select;

pub use checkout::Checkout;
pub use fingerprint::FileFingerprint;
pub use hashes::is_executable;
pub use listing::{SourceListing, is_source_file};
pub use select::{PathPatterns, SelectedFiles};

use comparison::Comparison;
use hashes::hash_files;
use serde::{Deserialize, Serialize};
use shipmatrix_cache::Cache;
use shipmatrix_export_core::ContentFile;
use shipmatrix_model::paths::{get_relative_path, join_relative_path};
use shipmatrix_model::record::{DirtyCause, DirtyPaths};
use shipmatrix_model::{Digest, Error, ErrorCode, Result, compute_cache_key};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Entry {
    File(FileMetadata),
    Link(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileMetadata {
    pub sha256: Digest,
    pub size: u64,
    pub executable: bool,
}

/// Paths use `/` and are relative to `root`; a path dependency outside it starts with `../`.
#[derive(Debug, Clone)]
pub struct Source {
    pub root: PathBuf,
    /// The recipe's directory; empty when it is the root.
    pub project: String,
    pub files: BTreeMap<String, Entry>,
    pub commit: Option<String>,
    /// Whether `files` differ from a fresh checkout of `commit` on Linux.
    pub dirty: bool,
    /// `None` if no path differs.
    pub dirty_paths: Option<DirtyPaths>,
    /// The cached copy of the commit's bytes, for each file that git converted in the working tree.
    substitutes: BTreeMap<String, PathBuf>,
}

impl Source {
    /// Hashes the files of `listing`. A Git LFS pointer among `shipped_paths` is an error.
    pub fn from_listing<'a>(
        listing: SourceListing,
        mut shipped_paths: impl Iterator<Item = &'a str>,
        cache: &Cache,
    ) -> Result<Self> {
        let SourceListing { root, project, paths, commit, repositories, ignored_paths, .. } = listing;
        let format = repositories.first().map(|repository| repository.get_object_format());
        let mut comparison = Comparison::new(hash_files(&root, paths, format, cache)?);
        let prefixes: Vec<_> = repositories.iter().map(|repository| repository.prefix.clone()).collect();
        // By value, so that each tree listing is freed before the map of files is allocated.
        for repository in repositories {
            // A repository outside the root, or around a root with no commit, is not part of the release's commit.
            let is_in_commit = commit.is_some() && !repository.prefix.starts_with("../");
            comparison.compare_repository(&repository, is_in_commit, &prefixes, cache)?;
        }
        let dirty_paths = comparison.collect_dirty_paths(&ignored_paths);
        let Comparison { files, substitutes, .. } = comparison;
        let pointers =
            BTreeSet::from_iter(files.iter().filter(|file| file.is_lfs_pointer).map(|file| file.path.clone()));
        // Inserting in order would leave every node of the map half empty.
        let files = files.into_iter().map(|file| (file.path, file.entry)).collect();
        let dirty = commit.is_none() || dirty_paths.is_some();
        let source = Self { root, project, files, commit, dirty, dirty_paths, substitutes };
        let pointer = match pointers.first() {
            Some(first) if source.uses_lfs() => Some(first.as_str()),
            Some(_) => shipped_paths.find(|path| pointers.contains(*path)),
            None => None,
        };
        let Some(path) = pointer else { return Ok(source) };
        let message = format!("{path} is a Git LFS pointer, not the file itself");
        Err(Error::input(ErrorCode::LfsPointer, message).with_hint("run `git lfs pull`"))
    }

    /// Marks a clean source dirty because the file `name`, in the recipe's directory, is not in the commit.
    pub fn mark_uncommitted(&mut self, name: &str) {
        self.dirty = true;
        let path = join_relative_path(&self.project, name);
        self.dirty_paths = DirtyPaths::from_differences([(path, DirtyCause::Added)].into());
    }

    fn uses_lfs(&self) -> bool {
        let mut attributes = self.files.keys().filter(|path| path.ends_with(".gitattributes"));
        attributes
            .any(|path| fs_err::read_to_string(self.get_disk_path(path)).is_ok_and(|text| text.contains("filter=lfs")))
    }

    pub fn compute_tree_digest(&self) -> Digest {
        compute_cache_key(&self.files)
    }

    /// The path from which to read a source file, which is not always in the working tree.
    pub fn get_disk_path(&self, path: &str) -> PathBuf {
        self.substitutes.get(path).cloned().unwrap_or_else(|| self.root.join(path))
    }

    pub fn get_file_metadata(&self, path: &str) -> Result<FileMetadata> {
        match self.files.get(path) {
            Some(Entry::File(metadata)) => Ok(*metadata),
            _ => Err(Error::input(
                ErrorCode::MissingFile,
                format!("{} is not a file", self.get_disk_path(path).display()),
            )),
        }
    }

    /// The source file `source_path`, to be packaged at `path`.
    pub fn to_content_file(&self, path: &str, source_path: &str) -> Result<ContentFile> {
        let FileMetadata { sha256, size, executable } = self.get_file_metadata(source_path)?;
        Ok(ContentFile { path: path.into(), source: self.get_disk_path(source_path), size, sha256, executable })
    }

    /// The files that `pattern` matches, each as its path relative to the recipe's directory and its source path.
    pub fn find_matching_files(&self, pattern: &String) -> Result<Vec<(&str, &str)>> {
        let matcher = PathPatterns::new(std::slice::from_ref(pattern))?;
        let prefix = if self.project.is_empty() { String::new() } else { format!("{}/", self.project) };
        let project_files = self.files.keys().filter_map(|path| Some((path.strip_prefix(&prefix)?, path.as_str())));
        Ok(project_files.filter(|(path, _)| !path.starts_with("../") && matcher.is_match(path)).collect())
    }

    /// Converts a file system path to a source path.
    pub fn to_source_path(&self, path: &Path) -> Result<String> {
        get_relative_path(path, &self.root)
    }

    /// The largest number of leading `..` components in any path.
    pub fn get_max_parent_depth(&self) -> usize {
        self.files.keys().map(|path| path.split('/').take_while(|part| *part == "..").count()).max().unwrap_or(0)
    }
}
