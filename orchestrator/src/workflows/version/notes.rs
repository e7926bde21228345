//! The release notes of a version: its section of the changelog, else its tag's message.

use super::{changelog, tags};
use crate::host::Git;
use cargo_metadata::semver::Version;
use shipmatrix_model::Result;
use shipmatrix_model::paths::{get_file_name, get_parent_path, join_relative_path};
use shipmatrix_recipes::read_optional_text;
use std::{fs, iter, path::Path};

const CHANGELOG_STEMS: [&str; 6] = ["changelog", "changes", "history", "news", "releases", "release_notes"];

pub struct Notes {
    pub text: String,
    /// A file or a tag.
    pub origin: String,
}

/// The changelogs in `paths`, in the order of `CHANGELOG_STEMS`.
fn filter_changelogs(paths: impl IntoIterator<Item = String>) -> impl Iterator<Item = String> {
    let rank_path = |path: String| {
        let name = get_file_name(&path).to_lowercase().replace('-', "_");
        let (stem, extension) = name.split_once('.').unwrap_or((&name, "md"));
        let rank = CHANGELOG_STEMS.iter().position(|known| *known == stem)?;
        ["md", "markdown", "txt"].contains(&extension).then_some((rank, path))
    };
    let mut ranked_paths: Vec<_> = paths.into_iter().filter_map(rank_path).collect();
    ranked_paths.sort();
    ranked_paths.into_iter().map(|(_, path)| path)
}

impl Notes {
    /// From the files in `directories`, as they are now. The first directory is the project's.
    pub fn from_directories(directories: &[&Path], version: &Version) -> Result<Option<Self>> {
        for directory in directories {
            let files = fs::read_dir(directory).into_iter().flatten().flatten().filter(|entry| entry.path().is_file());
            for name in filter_changelogs(files.filter_map(|entry| entry.file_name().into_string().ok())) {
                let path = directory.join(name);
                if let Some(text) = changelog::find_section(&read_optional_text(&path)?.unwrap_or_default(), version) {
                    return Ok(Some(Self { text, origin: crate::events::format_relative_path(&path) }));
                }
            }
        }
        Git::discover(directories[0]).map_or(Ok(None), |git| Self::from_tag(&git, version))
    }

    /// From the files of a commit, in the directory `project` and above it.
    pub fn from_commit(git: &Git, commit: &str, project: &str, version: &Version) -> Result<Option<Self>> {
        for directory in
            iter::successors(Some(project), |directory| (!directory.is_empty()).then(|| get_parent_path(directory)))
        {
            let names =
                git.read_records(&["ls-tree", "-z", "--name-only", "--full-tree", &format!("{commit}:{directory}")])?;
            for path in filter_changelogs(names.iter().map(|name| join_relative_path(directory, name))) {
                // A directory may have such a name too.
                let bytes = git.read_output(&["cat-file", "blob", &format!("{commit}:{path}")]).unwrap_or_default();
                if let Some(text) = changelog::find_section(&String::from_utf8_lossy(&bytes), version) {
                    return Ok(Some(Self { text, origin: path }));
                }
            }
        }
        Self::from_tag(git, version)
    }

    fn from_tag(git: &Git, version: &Version) -> Result<Option<Self>> {
        Ok(tags::read_tag_message(git, version)?.map(|(name, text)| Self { text, origin: format!("tag {name}") }))
    }
}
