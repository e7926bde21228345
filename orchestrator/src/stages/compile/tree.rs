//! Maps a source to the fixed container paths at which it is compiled.

use super::dependencies::Dependencies;
use crate::host::Cargo;
use crate::source::project::Workspace;
use crate::source::{Entry, Source};
use shipmatrix_cache::files;
use shipmatrix_model::paths::{get_file_name, join_relative_path};
use shipmatrix_model::{Digest, Result, compute_cache_key};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

pub struct CrateTree {
    pub source: Source,
    /// The source root in the user's working tree. It identifies the project in the cache, also for a checkout.
    pub host_root: PathBuf,
    /// The Cargo workspace's directory in the source.
    pub workspace: String,
    pub cargo: Cargo,
    /// `None` for shipmatrix's own sources, which never change and run no project's code.
    pub(super) dependencies: Option<Dependencies>,
    depth: usize,
    digest: OnceLock<Digest>,
}

impl CrateTree {
    /// `project_directory` is the recipe's directory in the user's working tree.
    pub fn from_workspace(source: Source, project_directory: &Path, workspace: &Workspace) -> Result<Self> {
        let project_depth = join_relative_path("", &source.project).split_terminator('/').count();
        let mut tree = Self::from_embedded(source, workspace.cargo.clone());
        tree.host_root = project_directory.ancestors().nth(project_depth).unwrap_or(project_directory).into();
        tree.workspace = tree.source.to_source_path(workspace.metadata.workspace_root.as_std_path())?;
        tree.dependencies = Some(Dependencies::from_metadata(&workspace.metadata));
        Ok(tree)
    }

    pub(super) fn from_embedded(source: Source, cargo: Cargo) -> Self {
        let (home, depth) = (source.root.clone(), source.get_max_parent_depth());
        Self {
            source,
            host_root: home,
            workspace: String::new(),
            cargo,
            dependencies: None,
            depth,
            digest: OnceLock::new(),
        }
    }

    pub(super) fn is_embedded(&self) -> bool {
        self.dependencies.is_none()
    }

    pub fn get_digest(&self) -> Digest {
        *self.digest.get_or_init(|| self.source.compute_tree_digest())
    }

    /// The location of `path` below the mount point. The root is nested in one `_` directory for each level
    /// that a dependency is above it, so that no host directory name is visible to the build.
    pub fn to_staged_path(&self, path: &str) -> String {
        let suffix = path.trim_start_matches("../");
        let parent_count = (path.len() - suffix.len()) / "../".len();
        join_relative_path(&"_/".repeat(self.depth - parent_count), suffix)
    }

    /// The absolute path of `path` in the container.
    pub fn to_container_path(&self, path: &str) -> String {
        format!("/{}", join_relative_path("src", &self.to_staged_path(path)))
    }

    /// The source path for `container_path`; `None` outside the mount point.
    pub fn find_source_path(&self, container_path: &str) -> Option<String> {
        let staged = container_path.strip_prefix("/src").filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
        let mut parts = staged.split('/').skip(1).peekable();
        let nesting_count = (0..self.depth).take_while(|_| parts.next_if_eq(&"_").is_some()).count();
        Some(join_relative_path(&"../".repeat(self.depth - nesting_count), &parts.collect::<Vec<_>>().join("/")))
    }

    pub fn get_cargo_lock_digest(&self) -> Result<Digest> {
        Ok(self.source.get_file_metadata(&join_relative_path(&self.workspace, "Cargo.lock"))?.sha256)
    }

    /// The digest of Cargo's configuration files, some of whose changes Cargo itself would not detect.
    pub(super) fn compute_configuration_digest(&self) -> Digest {
        let is_configuration = |path: &str| path.split('/').any(|component| component == ".cargo");
        let is_indirect = |(path, entry): (&String, &Entry)| {
            matches!(entry, Entry::Link(_))
                || files::read_lossy(&self.source.get_disk_path(path)).is_ok_and(|text| text.contains("include"))
        };
        // Through `include` or a link, any TOML file can be configuration.
        let has_indirection = self.source.files.iter().filter(|(path, _)| is_configuration(path)).any(is_indirect);
        let may_be_included =
            |path: &str| has_indirection && path.ends_with(".toml") && get_file_name(path) != "Cargo.toml";
        compute_cache_key(&Vec::from_iter(
            self.source.files.iter().filter(|(path, _)| is_configuration(path) || may_be_included(path)),
        ))
    }
}
