//! All that a release is made from, read and checked before any engine compiles.

use crate::source::project::Project;
use crate::stages::compile::{CrateTree, EmbeddedProject};
use crate::stages::cook::{self, Cooked};
use crate::stages::payload::{Payloads, ProjectFiles};
use crate::workflows::services::Services;
use shipmatrix_export_core::ContentFile;
use shipmatrix_model::{Lock, Os, Result, Row};
use std::path::{Path, PathBuf};

/// Only workflows see all of this. Each stage is passed the parts that it uses.
pub struct ReleaseInputs {
    pub project: Project,
    pub lock: Lock,
    pub tree: CrateTree,
    pub launcher: EmbeddedProject,
    pub payloads: Payloads,
    pub cooked: Cooked,
    pub extras: Vec<ContentFile>,
    /// A bundle's crates for wasm-bindgen.
    pub bundled_bindgen: Option<PathBuf>,
}

impl ReleaseInputs {
    /// Runs the plan's cook steps. `home` is the user's directory of the project, even if a checkout is built.
    pub fn prepare_inputs(
        project: Project,
        lock: Lock,
        mut files: ProjectFiles,
        home: &Path,
        launcher: EmbeddedProject,
        services: &Services,
    ) -> Result<Self> {
        let Project { workspace, plan } = &project;
        if !plan.steps.is_empty() {
            let tree = CrateTree::from_workspace(files.source.clone(), home, workspace)?;
            files.cooked =
                cook::run_steps(&plan.steps, &plan.recipe, &tree, services.create_compiler(&lock), &services.progress)?;
        }
        let app_id = plan.recipe.app.id.clone().or(lock.app_id.clone()).expect("the lock matches the plan");
        let (app, extras) =
            (files.create_app(&plan.recipe, app_id, plan.version.clone())?, files.list_extras(&plan.recipe)?);
        let payloads = Payloads::new(&project, app, &files, &launcher, &services.results)?;
        let tree = CrateTree::from_workspace(files.source, home, workspace)?;
        Ok(Self { project, lock, tree, launcher, payloads, cooked: files.cooked, extras, bundled_bindgen: None })
    }

    pub fn list_warnings(&self) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        let source = &self.tree.source;
        match (&source.commit, &source.dirty_paths) {
            (None, _) => warnings.push("the source is in no git commit, so the release cannot be published".into()),
            (Some(commit), Some(paths)) => {
                warnings.push(format!(
                    "the source differs from commit {commit:.12}, so the release cannot be published:{paths}"
                ));
            }
            (Some(_), None) => {}
        }
        let shows_icon = |row: &Row| row.os != Os::Linux && self.payloads.get_content(row).has_project_files();
        if self.payloads.app.icon.is_none() && self.project.plan.list_rows().any(shows_icon) {
            warnings.push("the recipe has no `[app] icon`, so players see the default icon".into());
        }
        let overridden =
            crate::host::list_host_only_settings(&self.project.workspace.directory, &self.tree.source.root)?;
        if !overridden.is_empty() {
            warnings.push(format!(
                "the build overrides host-specific settings in .cargo/config.toml: {}",
                overridden.join(", ")
            ));
        }
        Ok(warnings)
    }
}
