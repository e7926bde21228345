//! Cargo's metadata and crate graphs for a workspace.

use super::Project;
use crate::host::{Cargo, CrateId, Edges, Rustflags, read_rustflags};
use crate::source::is_source_file;
use cargo_metadata::{Metadata, Package};
use shipmatrix_cache::{Cache, memo};
use shipmatrix_containers::list_layer_requests;
use shipmatrix_export_core::{ArtifactOptions, plan_artifacts};
use shipmatrix_model::plan::ReleasePlan;
use shipmatrix_model::recipe::{Engine, Recipe, Written};
use shipmatrix_model::{DEFAULT_RUST, Digest, Result, Row, RowId, compute_cache_key};
use shipmatrix_recipes::{CargoProject, PlanInputs, expand_rows, plan_release};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// A Cargo workspace, as seen from a recipe's directory.
pub struct Workspace {
    pub directory: PathBuf,
    pub cargo: Cargo,
    pub metadata: Metadata,
    /// Changes whenever the crate graph could.
    graph_digest: Digest,
    rustflags: Rustflags,
    cache: Cache,
}

impl Workspace {
    pub fn open(directory: &Path, cache: &Cache, may_write_cargo_lock: bool) -> Result<Self> {
        Self::from_cargo(Cargo::new(directory, cache)?, directory, cache, may_write_cargo_lock)
    }

    pub fn from_cargo(cargo: Cargo, directory: &Path, cache: &Cache, may_write_cargo_lock: bool) -> Result<Self> {
        let metadata = cargo.read_metadata(may_write_cargo_lock)?;
        let workspace_root = metadata.workspace_root.as_std_path();
        let rustflags = read_rustflags(directory, |file| match cargo.get_vendor_directory() {
            // A bundle holds only source files, but no index that would tell git which ignored ones are tracked.
            Some(crates) => Ok(crates.ancestors().nth(2).is_some_and(|bundle| file.starts_with(bundle))),
            None => is_source_file(file, directory, workspace_root),
        })?;
        // The metadata shows all else that decides the graph, except the resolver's version.
        let manifest = metadata.workspace_root.join("Cargo.toml");
        let graph_digest = compute_cache_key(&(&metadata, fs_err::read_to_string(&manifest)?, &rustflags));
        Ok(Self { directory: directory.into(), cargo, metadata, graph_digest, rustflags, cache: cache.clone() })
    }

    /// Two sources can have one name and version; both are then listed.
    fn find_packages(&self, crates: &BTreeSet<CrateId>) -> Vec<&Package> {
        let get_crate_id =
            |package: &Package| CrateId { name: package.name.to_string(), version: package.version.clone() };
        let mut packages: Vec<_> =
            self.metadata.packages.iter().filter(|package| crates.contains(&get_crate_id(package))).collect();
        packages.sort_by_key(|package| get_crate_id(package));
        packages
    }

    pub fn is_member(&self, package: &Package) -> bool {
        self.metadata.workspace_members.contains(&package.id)
    }

    pub fn list_row_packages(&self, row: &Row, edges: Edges) -> Result<Vec<&Package>> {
        self.list_packages(&row.engine, &row.targets, edges)
    }

    pub fn list_packages(&self, engine: &Engine, targets: &[String], edges: Edges) -> Result<Vec<&Package>> {
        let key = compute_cache_key(&(
            self.graph_digest,
            Cargo::get_selection_arguments(engine),
            &engine.env,
            targets,
            edges,
        ));
        let crates: BTreeSet<CrateId> = memo::read_or_compute(&self.cache.get_entry_path("graphs-v1", key), || {
            self.cargo.list_crates(engine, targets, edges, &self.rustflags)
        })?;
        Ok(self.find_packages(&crates))
    }

    pub fn resolve_project(self, written: &Written) -> Result<Project> {
        let list_built_packages = &|row: &Row| self.list_row_packages(row, Edges::Built);
        let (directory, metadata) = (&self.directory, &self.metadata);
        let recipe = CargoProject { directory, metadata, default_rust: DEFAULT_RUST, list_built_packages }
            .resolve_recipe(written)?;
        self.plan_project(recipe)
    }

    pub fn plan_project(self, recipe: Recipe) -> Result<Project> {
        let list_packages = |row: Row| Ok((row.id.clone(), self.list_row_packages(&row, Edges::Built)?));
        let built_packages = expand_rows(&recipe)?.into_iter().map(list_packages).collect::<Result<_>>()?;
        let plan = plan_with_tables(recipe, &self.metadata, &built_packages)?;
        Ok(Project { workspace: self, plan })
    }
}

pub(super) fn plan_with_tables(
    recipe: Recipe,
    metadata: &Metadata,
    built_packages: &BTreeMap<RowId, Vec<&Package>>,
) -> Result<ReleasePlan> {
    let list_artifacts = |row: &Row| {
        let (os, layout, has_appimage_runtime) = (row.os, row.layout, row.appimage_runtime.is_some());
        let options = ArtifactOptions { os, layout, packages: &row.packages, has_appimage_runtime, is_signed: false };
        let required = plan_artifacts(&options).into_iter().filter(|artifact| !artifact.is_optional);
        required.map(|artifact| (artifact.kind, artifact.suffix)).collect()
    };
    plan_release(recipe, &PlanInputs { metadata, built_packages, list_layers: list_layer_requests, list_artifacts })
}
