//! A project's version: changing it, its tag, and its release notes.

mod bump;
pub mod changelog;
mod notes;
pub mod tags;

pub use notes::Notes;

use crate::host::Git;
use crate::source::project::Project;
use bump::Bump;
use cargo_metadata::semver::Version;
use shipmatrix_cache::Cache;
use shipmatrix_model::{Error, ErrorCode, Result};
use std::path::{Path, PathBuf};

/// Parses a version with an optional `v` prefix.
pub fn parse_version(text: &str) -> Result<Version> {
    Version::parse(text.strip_prefix('v').unwrap_or(text)).map_err(|cause| {
        Error::input(ErrorCode::BadVersion, format!("`{text}` is not a semantic version: {cause}"))
            .with_hint("write three numbers, such as 1.2.0 or 1.2.0-rc.1")
    })
}

/// Sets the version of the project in `directory`. Returns the old version, and the files that change.
pub fn bump_version(
    directory: &Path,
    new: &Version,
    is_dry_run: bool,
    cache: &Cache,
) -> Result<(Version, Vec<PathBuf>)> {
    let project = Project::open(directory, cache, !is_dry_run)?;
    let bump = Bump::new(
        &project.workspace.metadata,
        &project.plan.recipe.engine.package,
        &project.list_source_files(&[])?,
        new,
    )?;
    if !is_dry_run {
        bump.write_files(cache)?;
    }
    Ok((parse_version(&project.plan.version)?, bump.list_files().cloned().collect()))
}

pub fn read_version(directory: &Path, cache: &Cache) -> Result<Version> {
    parse_version(&Project::open(directory, cache, true)?.plan.version)
}

/// Searches `directory` and its ancestors in the repository, then the version's tag.
pub fn find_notes(directory: &Path, version: &Version) -> Result<Notes> {
    let root = Git::find_top_level(directory);
    let directories: Vec<_> = directory.ancestors().take_while(|ancestor| ancestor.starts_with(&root)).collect();
    Notes::from_directories(&directories, version)?.ok_or_else(|| {
        Error::failed(ErrorCode::NoNotes, format!("no changelog has a section for {version}, and no tag has a message"))
            .with_hint(format!("write under `## {version}` in CHANGELOG.md, or run `git tag --annotate v{version}`"))
    })
}
