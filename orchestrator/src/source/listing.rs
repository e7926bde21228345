//! Lists the source: the files that git tracks or does not ignore, or outside git those that no ignore file matches.

use super::ignore_rules::IgnoreRules;
use super::repository::Repository;
use crate::host::{CHECKSUM_FILE, FileMode, Git};
use crate::release_directory::{RELEASES_DIRECTORY, STAGING_SUFFIX, SUMS_FILE};
use cargo_metadata::Metadata;
use shipmatrix_model::paths::{get_parent_path, get_relative_path, join_relative_path};
use shipmatrix_model::record::MATRIX_FILE;
use shipmatrix_model::{Error, ErrorCode, Result};
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::thread;
use walkdir::WalkDir;

const CARGO_MANIFESTS: &str = "*Cargo.toml";

#[derive(Debug)]
pub struct SourceListing {
    pub root: PathBuf,
    pub project: String,
    pub paths: BTreeSet<String>,
    pub commit: Option<String>,
    /// The commits to compare the files with: the root's, its submodules', and those of external roots.
    pub(super) repositories: Vec<Repository>,
    /// The subset of `paths` that git ignores.
    pub(super) ignored_paths: BTreeSet<String>,
    /// Output directories of shipmatrix or Cargo.
    outputs: Vec<PathBuf>,
}

impl SourceListing {
    /// The source of the project in `directory`, with the workspaces of its path dependencies. `outputs` are excluded.
    pub fn from_project(directory: &Path, metadata: &Metadata, outputs: &[&Path]) -> Result<Self> {
        let workspace = metadata.workspace_root.as_std_path();
        let git = find_repository(directory, CARGO_MANIFESTS)?;
        let mut roots =
            vec![git.as_ref().map_or(workspace, Git::get_top_level).to_owned(), workspace.into(), directory.into()];
        let manifests: Vec<_> = metadata
            .packages
            .iter()
            .filter(|package| package.source.is_none())
            .map(|package| &package.manifest_path)
            .collect();
        for manifest in &manifests {
            if !roots.iter().any(|root| manifest.starts_with(root)) {
                roots.push(find_workspace_root(manifest.parent().expect("a file has a parent").as_std_path()));
            }
        }
        roots.sort();
        roots.dedup_by(|inner, outer| inner.starts_with(outer));

        let root = roots.iter().find(|root| directory.starts_with(root)).expect("the directory is one of the roots");
        let mut listing = Self::new(root, get_relative_path(directory, root)?, outputs);
        listing.outputs.extend([
            directory.join(RELEASES_DIRECTORY),
            directory.join("target"),
            workspace.join("target"),
        ]);
        match git.filter(|git| git.get_top_level() == root) {
            Some(git) => listing.commit = listing.add_from_git(&git.move_to_top(), root, Some("HEAD"))?,
            None => listing.add_external_root(root, directory, CARGO_MANIFESTS)?,
        }
        for external_root in roots.iter().filter(|other| *other != root) {
            listing.add_external_root(external_root, external_root, CARGO_MANIFESTS)?;
        }
        for manifest in manifests {
            if !listing.paths.contains(&get_relative_path(manifest.as_std_path(), root)?) {
                let message = format!("the build needs {manifest}, which is not in the source");
                let hint =
                    "git ignores it, or it is below a symlink or an output directory; move it into the repository";
                return Err(Error::input(ErrorCode::IgnoredDependency, message).with_hint(hint));
            }
        }
        // No commit can reproduce a build from vendored crates that git ignores.
        let third_party = metadata.packages.iter().filter(|package| package.source.is_some());
        for manifest in third_party.map(|package| &package.manifest_path).filter(|path| path.starts_with(root)) {
            listing.add_if_present(manifest.with_file_name(CHECKSUM_FILE).as_std_path())?;
        }
        Ok(listing)
    }

    /// The files of a directory that need not be a Cargo project.
    pub fn from_directory(directory: &Path, outputs: &[&Path]) -> Result<Self> {
        let mut listing = Self::new(directory, String::new(), outputs);
        listing.add_external_root(directory, directory, ".")?;
        Ok(listing)
    }

    pub fn from_paths(root: &Path, project: &str, paths: impl IntoIterator<Item = String>) -> Self {
        Self { paths: paths.into_iter().collect(), ..Self::new(root, project.into(), &[]) }
    }

    fn new(root: &Path, project: String, outputs: &[&Path]) -> Self {
        Self {
            root: root.into(),
            project,
            paths: BTreeSet::new(),
            commit: None,
            repositories: Vec::new(),
            ignored_paths: BTreeSet::new(),
            outputs: outputs.iter().map(PathBuf::from).collect(),
        }
    }

    /// Adds a file that the build needs even if git ignores it.
    pub fn add_required_path(&mut self, path: String) {
        if self.paths.insert(path.clone()) {
            self.ignored_paths.insert(path);
        }
    }

    pub fn add_if_present(&mut self, file: &Path) -> Result<()> {
        if let Ok(target) = file.canonicalize() {
            self.add_required_path(get_relative_path(file, &self.root)?);
            if target.starts_with(&self.root) {
                self.add_required_path(get_relative_path(&target, &self.root)?);
            }
        }
        Ok(())
    }

    pub(super) fn is_output(&self, directory: &Path) -> bool {
        self.outputs.iter().any(|output| directory == output)
            || directory
                .file_name()
                .is_some_and(|name| name == ".git" || name.to_string_lossy().ends_with(STAGING_SUFFIX))
            || directory.join("CACHEDIR.TAG").exists()
            || directory.join(MATRIX_FILE).exists() && directory.join(SUMS_FILE).exists()
    }

    /// Adds a root that the release's commit does not describe.
    fn add_external_root(&mut self, root: &Path, project: &Path, pathspec: &str) -> Result<()> {
        match find_repository(root, pathspec)? {
            Some(git) => self.add_from_git(&git, root, Some("HEAD")).map(drop),
            None => {
                self.outputs.extend([root.join("target"), root.join("dist"), project.join("dist")]);
                self.add_directory(root)
            }
        }
    }

    /// Returns the commit that `revision` resolves to. The three git listings run concurrently.
    fn add_from_git(&mut self, git: &Git, directory: &Path, revision: Option<&str>) -> Result<Option<String>> {
        let prefix = get_relative_path(directory, &self.root)?;
        let read_revision = |revision| Repository::read_revision(git, directory, &prefix, revision);
        let (index, repository, untracked) = thread::scope(|scope| {
            let repository = scope.spawn(|| revision.map_or(Ok(None), read_revision));
            let untracked = scope.spawn(|| git.list_untracked_paths());
            (git.read_index(), repository.join().expect("no panic"), untracked.join().expect("no panic"))
        });
        let (index, mut repository) = (index?, repository?);
        let to_source_path =
            |path: &str| if prefix.is_empty() { path.into() } else { join_relative_path(&prefix, path) };
        // As in git, a tracked path is deleted if a symlink has replaced one of its parent directories.
        let (is_symlink, mut symlink_memo) = (|parent: &str| directory.join(parent).is_symlink(), HashMap::new());
        for entry in index.iter().filter(|entry| !has_matching_parent(entry.path, &is_symlink, &mut symlink_memo)) {
            if entry.mode == FileMode::Submodule {
                let commit = repository.as_ref().and_then(|repository| repository.submodule_commits.get(entry.path));
                self.add_nested_repository(&directory.join(entry.path), commit.map(String::as_str))?;
            } else {
                repository.iter_mut().for_each(|repository| repository.record_index_entry(&entry));
                self.paths.insert(to_source_path(entry.path));
            }
        }
        let (untracked, mut output_memo) = (untracked?, HashMap::new());
        for path in &untracked {
            let is_output = |parent: &str| self.is_output(&directory.join(parent));
            match has_matching_parent(path.trim_end_matches('/'), &is_output, &mut output_memo) {
                true => {}
                false if path.ends_with('/') => self.add_nested_repository(&directory.join(path), None)?,
                false => drop(self.paths.insert(to_source_path(path))),
            }
        }
        let commit = repository.as_ref().map(|repository| repository.commit.clone());
        self.repositories.extend(repository);
        Ok(commit)
    }

    /// `commit` is the one that the outer repository's commit records for `directory`.
    fn add_nested_repository(&mut self, directory: &Path, commit: Option<&str>) -> Result<()> {
        let git = Git::discover(directory).filter(|git| git.get_top_level() == directory).ok_or_else(|| {
            let message = format!("the submodule {} is not checked out", directory.display());
            Error::input(ErrorCode::MissingSubmodule, message)
                .with_hint("run `git submodule update --init --recursive`")
        })?;
        self.add_from_git(&git, directory, commit).map(drop)
    }

    fn add_directory(&mut self, directory: &Path) -> Result<()> {
        let mut rules = IgnoreRules::load_for_directory(directory)?;
        let mut walk = WalkDir::new(directory).min_depth(1).into_iter();
        while let Some(entry) = walk.next() {
            let entry = entry.map_err(Error::from_io("list", directory))?;
            let is_directory = entry.file_type().is_dir();
            let is_ignored = rules.is_ignored(entry.path(), is_directory)?;
            if !is_directory {
                self.paths.extend((!is_ignored).then(|| get_relative_path(entry.path(), &self.root)).transpose()?);
            } else if is_ignored || self.is_output(entry.path()) {
                walk.skip_current_dir();
            } else if entry.path().join(".git").exists() {
                walk.skip_current_dir();
                self.add_nested_repository(entry.path(), None)?;
            }
        }
        Ok(())
    }
}

/// Whether `predicate` is true for a parent directory of `path`. `memo` limits it to one call for each directory.
fn has_matching_parent<'a>(
    path: &'a str,
    predicate: &impl Fn(&str) -> bool,
    memo: &mut HashMap<&'a str, bool>,
) -> bool {
    let parent = get_parent_path(path);
    memo.get(parent).copied().unwrap_or_else(|| {
        let is_match = !parent.is_empty() && (has_matching_parent(parent, predicate, memo) || predicate(parent));
        memo.insert(parent, is_match);
        is_match
    })
}

/// Whether `file`, in or above the recipe's directory `project`, is in the source. Avoids a full listing.
pub fn is_source_file(file: &Path, project: &Path, workspace_root: &Path) -> Result<bool> {
    let git = find_repository(project, CARGO_MANIFESTS)?;
    let roots = [git.as_ref().map_or(project, Git::get_top_level), workspace_root, project];
    let root = roots.into_iter().filter(|root| project.starts_with(root)).min().expect("`project` is one of them");
    if !file.starts_with(root) {
        return Ok(false);
    }
    match git.as_ref().filter(|git| file.starts_with(git.get_top_level())) {
        Some(git) => has_unignored_files(git, &format!(":(literal){}", get_relative_path(file, project)?)),
        None => IgnoreRules::load_for_directory(root)?.is_ignored_with_parents(file).map(|is_ignored| !is_ignored),
    }
}

/// The repository that contains `directory`, unless it ignores every file there that matches `pathspec`.
fn find_repository(directory: &Path, pathspec: &str) -> Result<Option<Git>> {
    let Some(git) = Git::discover(directory) else { return Ok(None) };
    Ok((git.get_top_level() == directory || has_unignored_files(&git, pathspec)?).then_some(git))
}

fn has_unignored_files(git: &Git, pathspec: &str) -> Result<bool> {
    Ok(!git.read_output(&["ls-files", "--cached", "--others", "--exclude-standard", "--", pathspec])?.is_empty())
}

/// The directory of the workspace from which a package may inherit.
fn find_workspace_root(package: &Path) -> PathBuf {
    let has_workspace = |directory: &&Path| {
        let manifest = fs_err::read_to_string(directory.join("Cargo.toml")).unwrap_or_default();
        manifest.parse::<toml::Table>().is_ok_and(|manifest| manifest.contains_key("workspace"))
    };
    package.ancestors().find(has_workspace).unwrap_or(package).into()
}
