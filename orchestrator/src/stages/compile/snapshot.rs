//! The source as a container sees it below `/src`, and the fingerprint of what a build observed of it.

use super::CrateTree;
use crate::source::Entry;
use serde::{Deserialize, Serialize};
use shipmatrix_containers::tracer::AccessLevel;
use shipmatrix_model::{Digest, compute_cache_key};
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Bound;

/// The highest level at which each container path was accessed.
pub type Accesses = BTreeMap<String, AccessLevel>;

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Observations {
    Traced(Accesses),
    /// Tracing was unavailable or incomplete.
    Everything,
}

pub struct Snapshot<'a> {
    pub tree: &'a CrateTree,
    /// The commit that the build sees through a synthetic `.git`.
    pub commit: Option<&'a str>,
    /// By path relative to `/src`.
    files: Cow<'a, BTreeMap<String, Entry>>,
}

/// What an access reveals. Staged files have fixed mtimes and owners, so those are never part of it.
#[derive(Serialize, PartialEq)]
enum View<'a> {
    Missing,
    Link(&'a str),
    File { size_and_mode: Option<(u64, bool)>, sha256: Option<Digest> },
    Directory(Option<Vec<(&'a str, View<'a>)>>),
    SyntheticGit(&'a str),
}

impl<'a> View<'a> {
    fn from_entry(entry: &'a Entry, level: AccessLevel) -> Self {
        match entry {
            Entry::Link(target) => Self::Link(target),
            Entry::File(file) => Self::File {
                size_and_mode: (level >= AccessLevel::Metadata).then_some((file.size, file.executable)),
                sha256: (level >= AccessLevel::Content).then_some(file.sha256),
            },
        }
    }
}

/// `container_path` relative to the mount point `directory`, if it is there or below.
pub fn strip_mount_point<'a>(container_path: &'a str, directory: &str) -> Option<&'a str> {
    let rest = container_path.strip_prefix(directory)?;
    rest.strip_prefix('/').or(rest.is_empty().then_some(rest))
}

impl<'a> Snapshot<'a> {
    pub fn new(tree: &'a CrateTree, commit: Option<&'a str>) -> Self {
        let source_files = &tree.source.files;
        let files = match tree.to_staged_path("").is_empty() {
            true => Cow::Borrowed(source_files),
            false => Cow::Owned(
                source_files.iter().map(|(path, entry)| (tree.to_staged_path(path), entry.clone())).collect(),
            ),
        };
        Self { tree, commit, files }
    }

    pub fn compute_fingerprint(&self, observations: &Observations) -> Digest {
        match observations {
            Observations::Traced(accesses) => self.fingerprint_accesses(accesses),
            Observations::Everything => compute_cache_key(&(self.tree.get_digest(), self.commit)),
        }
    }

    pub fn fingerprint_accesses(&self, accesses: &Accesses) -> Digest {
        compute_cache_key(&accesses.iter().map(|(path, level)| (path, self.get_view(path, *level))).collect::<Vec<_>>())
    }

    pub fn contains_path(&self, container_path: &str) -> bool {
        self.get_view(container_path, AccessLevel::FileType) != View::Missing
    }

    fn get_view(&self, container_path: &str, level: AccessLevel) -> View<'_> {
        let Some(path) = strip_mount_point(container_path, "/src") else { return View::Missing };
        if let Some(commit) =
            self.commit.filter(|_| strip_mount_point(path, &self.tree.to_staged_path(".git")).is_some())
        {
            return View::SyntheticGit(commit);
        }
        if let Some(entry) = self.files.get(path) {
            return View::from_entry(entry, level);
        }
        let prefix = if path.is_empty() { String::new() } else { format!("{path}/") };
        let following = self.files.range::<str, _>((Bound::Included(prefix.as_str()), Bound::Unbounded));
        let mut descendants =
            following.map_while(|(path, entry)| Some((path.strip_prefix(&prefix)?, entry))).peekable();
        if descendants.peek().is_none() {
            return View::Missing;
        }
        View::Directory((level == AccessLevel::Content).then(|| {
            let children = descendants.map(|(path, entry)| match path.split_once('/') {
                Some((directory, _)) => (directory, View::Directory(None)),
                None => (path, View::from_entry(entry, AccessLevel::FileType)),
            });
            let mut children: Vec<_> = children.collect();
            children.dedup();
            children
        }))
    }
}
