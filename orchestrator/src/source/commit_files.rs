//! The content of a commit's files in a fresh checkout on Linux, which can differ from the working tree's.

use super::Entry;
use super::hashes::{HashedFile, hash_files};
use super::scratch_repository::{
    create_scratch_repository, find_object_store, is_converted_on_checkout, is_lfs_tracked,
};
use crate::host::{FileMode, Git, ObjectFormat, ObjectId};
use serde::{Deserialize, Serialize};
use shipmatrix_cache::{Cache, files, memo};
use shipmatrix_model::{Digest, Error, ErrorCode, Result, compute_cache_key};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use tempfile::TempDir;

/// What a commit's `.gitattributes` do on checkout. Paths are relative to the repository root.
#[derive(Default, Serialize, Deserialize)]
pub struct CheckoutRules {
    /// The SHA-256 of each file under `eol=crlf`, `ident` or `working-tree-encoding`.
    converted: BTreeMap<String, Digest>,
    pub lfs_paths: BTreeSet<String>,
}

/// The hash that identifies a file's checked-out bytes.
#[derive(Clone, Copy)]
pub enum ExpectedContent {
    Blob(ObjectId),
    Sha256(Digest),
}

pub struct CommitFiles<'a> {
    /// At the repository root.
    pub git: &'a Git,
    pub commit: &'a str,
    pub cache: &'a Cache,
}

impl CheckoutRules {
    pub fn get_expected_content(&self, path: &str, blob_id: ObjectId) -> ExpectedContent {
        self.converted.get(path).map_or(ExpectedContent::Blob(blob_id), |sha256| ExpectedContent::Sha256(*sha256))
    }
}

impl ExpectedContent {
    pub fn matches(self, file: &HashedFile) -> bool {
        match self {
            Self::Blob(id) => file.blob_id == Some(id),
            Self::Sha256(sha256) => matches!(file.entry, Entry::File(metadata) if metadata.sha256 == sha256),
        }
    }

    fn to_file_name(self) -> String {
        let (Self::Blob(ObjectId(digest)) | Self::Sha256(digest)) = self;
        digest.to_string()
    }
}

impl CommitFiles<'_> {
    /// A scratch repository with the commit in its index, and an empty work tree.
    fn open_scratch_repository(&self) -> Result<(Git, TempDir)> {
        let temp_directory = self.cache.create_temp_directory()?;
        let git = create_scratch_repository(&find_object_store(self.git)?, self.commit, temp_directory.path())?;
        git.read_output(&["read-tree", self.commit])?;
        Ok((git, temp_directory))
    }

    pub fn load_checkout_rules(&self) -> Result<CheckoutRules> {
        memo::read_or_compute(&self.cache.get_entry_path("checkout-rules-v1", compute_cache_key(&self.commit)), || {
            let (git, temp_directory) = self.open_scratch_repository()?;
            let index = git.read_index()?;
            let regular_files = index.iter().filter(|entry| matches!(entry.mode, FileMode::Regular { .. }));
            let attributes = git.read_attributes(&Vec::from_iter(regular_files.map(|entry| entry.path)))?;
            let (lfs, non_lfs_files): (Vec<_>, Vec<_>) =
                attributes.iter().partition(|(_, attributes)| is_lfs_tracked(attributes));
            let converted = non_lfs_files.into_iter().filter(|(_, attributes)| is_converted_on_checkout(attributes));
            let converted: Vec<_> = converted.map(|(path, _)| path.as_str()).collect();
            git.check_out_paths(&converted)?;
            let hash_file = |path: &str| Ok((path.to_owned(), files::hash_file(&temp_directory.path().join(path))?.0));
            Ok(CheckoutRules {
                converted: converted.into_iter().map(hash_file).collect::<Result<_>>()?,
                lfs_paths: lfs.into_iter().map(|(path, _)| path.clone()).collect(),
            })
        })
    }

    /// Caches a checked-out copy of each requested path. Returns each copy's path and hashes, in order.
    pub fn materialize_files(&self, requests: &[(&str, ExpectedContent)]) -> Result<Vec<(PathBuf, HashedFile)>> {
        if requests.is_empty() {
            return Ok(Vec::new());
        }
        let store = self.cache.get_or_create_directory(
            "commit-files-v1",
            compute_cache_key(&self.git.get_top_level()),
            |_| Ok(()),
        )?;
        let hash_copies = || -> Result<BTreeMap<_, _>> {
            let names = requests.iter().map(|(_, expected)| expected.to_file_name()).collect();
            let copies = hash_files(&store, names, Some(ObjectFormat::from_id(self.commit)), self.cache)?;
            Ok(copies.into_iter().map(|copy| (copy.path.clone(), copy)).collect())
        };
        let find_copy = |copies: &BTreeMap<_, HashedFile>, expected: ExpectedContent| {
            copies.get(&expected.to_file_name()).filter(|copy| expected.matches(copy)).cloned()
        };

        let mut copies = hash_copies()?;
        let missing: Vec<_> = requests.iter().filter(|(_, expected)| find_copy(&copies, *expected).is_none()).collect();
        if !missing.is_empty() {
            let (git, temp_directory) = self.open_scratch_repository()?;
            git.check_out_paths(&Vec::from_iter(missing.iter().map(|(path, _)| *path)))?;
            for (path, expected) in missing {
                fs_err::rename(temp_directory.path().join(path), store.join(expected.to_file_name()))?;
            }
            copies = hash_copies()?;
        }
        let locate_copy = |&(path, expected): &(&str, ExpectedContent)| {
            let copy = find_copy(&copies, expected).ok_or_else(|| {
                let message = format!("the checked-out content of {path} differs from commit {:.12}", self.commit);
                Error::failed(ErrorCode::GitFailed, message).with_hint("check the repository with `git fsck`")
            })?;
            Ok((store.join(&copy.path), copy))
        };
        requests.iter().map(locate_copy).collect()
    }
}
