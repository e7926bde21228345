//! The commit of one repository of the source, and the index flags that the comparison needs.

use crate::host::{FileMode, Git, IndexEntry, ObjectFormat, Tree};
use shipmatrix_model::Result;
use shipmatrix_model::paths::{get_file_name, get_relative_path};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// Paths are relative to the listed directory, which may be below the top of the repository.
#[derive(Debug)]
pub struct Repository {
    /// At the top of the repository.
    pub git: Git,
    pub commit: String,
    /// The listed directory in the source.
    pub prefix: String,
    /// The listed directory in the repository.
    pub subdirectory: String,
    pub entries: Tree,
    /// The commit of each submodule, by path.
    pub submodule_commits: BTreeMap<String, String>,
    /// False only if no `.gitattributes` of the commit can apply.
    pub may_have_attributes: bool,
    pub executables_in_index: BTreeSet<String>,
    pub skip_worktree_paths: BTreeSet<String>,
}

impl Repository {
    /// `None` if `revision` does not resolve to a commit.
    pub fn read_revision(git: &Git, directory: &Path, prefix: &str, revision: &str) -> Result<Option<Self>> {
        let Some(commit) = git.resolve_commit(revision) else { return Ok(None) };
        let (entries, subdirectory) = (git.list_tree(&commit)?, get_relative_path(directory, git.get_top_level())?);
        let (mut submodule_commits, mut may_have_attributes) = (BTreeMap::new(), !subdirectory.is_empty());
        for entry in entries.iter() {
            may_have_attributes |= get_file_name(entry.path) == ".gitattributes";
            if entry.mode == FileMode::Submodule {
                submodule_commits.insert(entry.path.into(), entry.id.to_hex(ObjectFormat::from_id(&commit)));
            }
        }
        Ok(Some(Self {
            git: git.move_to_top(),
            prefix: prefix.into(),
            subdirectory,
            entries,
            submodule_commits,
            may_have_attributes,
            commit,
            executables_in_index: BTreeSet::new(),
            skip_worktree_paths: BTreeSet::new(),
        }))
    }

    pub fn record_index_entry(&mut self, entry: &IndexEntry) {
        if entry.mode == (FileMode::Regular { executable: true }) {
            self.executables_in_index.insert(entry.path.into());
        }
        if entry.has_skip_worktree {
            self.skip_worktree_paths.insert(entry.path.into());
        }
    }

    pub fn get_object_format(&self) -> ObjectFormat {
        ObjectFormat::from_id(&self.commit)
    }
}
