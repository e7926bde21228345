//! The paths at which a source differs from its commit.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;

/// Keeps MATRIX.json small when every file differs.
const MAX_LISTED_PATHS: usize = 20;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DirtyPaths {
    /// The number of paths that differ from the commit.
    pub count: usize,
    /// The first 20, sorted by path.
    pub listed: Vec<DirtyPath>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DirtyPath {
    /// Relative to the root of the source.
    pub path: String,
    pub cause: DirtyCause,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum DirtyCause {
    Modified,
    Mode,
    Added,
    Deleted,
    Ignored,
    OutsideRepository,
    NotCheckedOut,
    SymlinkAsFile,
    Filter,
    Submodule,
}

impl DirtyPaths {
    pub fn from_differences(differences: BTreeMap<String, DirtyCause>) -> Option<Self> {
        let count = differences.len();
        let listed = differences.into_iter().take(MAX_LISTED_PATHS).map(|(path, cause)| DirtyPath { path, cause });
        (count > 0).then(|| Self { count, listed: listed.collect() })
    }
}

/// One indented line per path, each preceded by a newline.
impl fmt::Display for DirtyPaths {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for DirtyPath { path, cause } in &self.listed {
            write!(formatter, "\n  {path}: {}", cause.get_description())?;
        }
        match self.count.saturating_sub(self.listed.len()) {
            0 => Ok(()),
            unlisted_count => write!(formatter, "\n  and {unlisted_count} more"),
        }
    }
}

impl DirtyCause {
    fn get_description(self) -> &'static str {
        match self {
            Self::Modified => "modified",
            Self::Mode => "executable bit changed",
            Self::Added => "not committed",
            Self::Deleted => "deleted",
            Self::Ignored => "ignored by git, but needed by the build; commit it with `git add --force`",
            Self::OutsideRepository => "outside the repository; make it a submodule or a git dependency",
            Self::NotCheckedOut => "omitted by a sparse checkout; build with `--rev HEAD`",
            Self::SymlinkAsFile => "a symlink checked out as a file (core.symlinks); build with `--rev HEAD`",
            Self::Filter => "differs from its blob and has a git filter, which shipmatrix does not run",
            Self::Submodule => "the submodule is missing, or lacks the recorded commit; run `git submodule update`",
        }
    }
}
