//! A Cargo workspace with the plan of its release.

#[cfg(test)]
mod tests;
mod workspace;

pub use workspace::Workspace;

use super::SourceListing;
use crate::release_directory::RELEASES_DIRECTORY;
use shipmatrix_cache::Cache;
use shipmatrix_model::plan::ReleasePlan;
use shipmatrix_model::recipe::RECIPE_FILE;
use shipmatrix_model::{Error, ErrorCode, Result};
use shipmatrix_recipes::read_recipe;
use std::path::{Path, PathBuf};

pub struct Project {
    pub workspace: Workspace,
    pub plan: ReleasePlan,
}

/// `path` is the project's directory, its recipe or its manifest.
pub fn find_project_directory(path: &Path) -> Result<PathBuf> {
    let create_error = |message: String| {
        Error::input(ErrorCode::NoProject, message)
            .with_hint("pass the directory of a Cargo project, or run shipmatrix in it")
    };
    let mut directory =
        path.canonicalize().map_err(|cause| create_error(format!("cannot open {}: {cause}", path.display())))?;
    if directory.ends_with(RECIPE_FILE) || directory.ends_with("Cargo.toml") {
        directory.pop();
    }
    if !directory.join("Cargo.toml").is_file() {
        return Err(create_error(format!("{} has no Cargo.toml", directory.display())));
    }
    Ok(directory)
}

impl Project {
    pub fn open(directory: &Path, cache: &Cache, may_write_cargo_lock: bool) -> Result<Self> {
        // An invalid recipe is reported before Cargo fetches anything.
        let written = read_recipe(directory)?;
        Workspace::open(directory, cache, may_write_cargo_lock)?.resolve_project(&written)
    }

    /// `outputs` are directories that are not source, though they may be inside it.
    pub fn list_source_files(&self, outputs: &[&Path]) -> Result<SourceListing> {
        SourceListing::from_project(&self.workspace.directory, &self.workspace.metadata, outputs)
    }

    /// `home` is the user's directory of the project.
    pub fn get_default_release_directory(&self, home: &Path) -> PathBuf {
        home.join(RELEASES_DIRECTORY).join(&self.plan.version)
    }
}
