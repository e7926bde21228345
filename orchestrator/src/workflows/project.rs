//! The commands that prepare or describe a project, and build nothing: `init`, `lock`, `plan` and `assets`.

use super::services::Services;
use crate::events;
use crate::source::project::{Project, Workspace};
use crate::stages::locking;
use crate::stages::notices::AssetCredit;
use crate::stages::payload::ProjectFiles;
use shipmatrix_cache::{Cache, files};
use shipmatrix_export_core::ContentFile;
use shipmatrix_model::plan::ReleasePlan;
use shipmatrix_model::recipe::{RECIPE_FILE, Written, written};
use shipmatrix_model::{Error, ErrorCode, Lock, Result};
use shipmatrix_recipes::{APPLE_SDK_HINT, read_lock, render_starter_recipe, write_lock};
use std::collections::BTreeMap;
use std::{io::Write, path::Path};

pub fn initialize_project(directory: &Path, engine: written::Engine, services: &Services) -> Result<ReleasePlan> {
    let recipe_path = directory.join(RECIPE_FILE);
    if recipe_path.symlink_metadata().is_ok() {
        return Err(Error::input(ErrorCode::RecipeExists, format!("{} already exists", recipe_path.display()))
            .with_hint("edit it, then run `shipmatrix lock`; or move it elsewhere to start again"));
    }
    let written = Written { engine: Some(engine), ..Default::default() };
    let plan = remove_missing_targets(
        Workspace::open(directory, &services.cache, true)?.resolve_project(&written)?,
        services,
    )?
    .plan;
    let mut previous = read_lock(directory)?;
    if let Some(id) = locking::find_removed_recipe_id(directory) {
        previous = Some(Lock::new(Some(id), previous.map(|lock| lock.layers).unwrap_or_default()));
    }

    let mut file = files::create_temp_file_for(&recipe_path)?;
    file.write_all(render_starter_recipe(&plan.recipe).as_bytes())?;
    file.persist_noclobber(&recipe_path).map_err(Error::from_io("write", &recipe_path))?;
    // Reported now: if the lock fails, the recipe is there to be corrected.
    services.progress.report_info(&format!("wrote {}", events::format_relative_path(&recipe_path)));
    for (row, reason) in plan.rows.iter().filter_map(|plan| Some((&plan.row, plan.blocker.as_ref()?))) {
        services.progress.report_warning(&format!("{} will not ship: {}; {APPLE_SDK_HINT}", row.id, reason.message));
    }
    write_lock(
        &locking::resolve_lock(&plan, directory, previous.as_ref(), false, &services.host.store, &services.cache)?,
        directory,
    )?;
    Ok(plan)
}

/// Removes the targets for which the project's Rust has no standard library, unless that is all of them.
fn remove_missing_targets(project: Project, services: &Services) -> Result<Project> {
    let missing = locking::list_missing_targets(&project.plan, &services.host.store);
    let mut recipe = project.plan.recipe.clone();
    for row in project.plan.list_rows() {
        let available: Vec<_> = row.targets.iter().filter(|target| !missing.contains(target)).cloned().collect();
        if available.is_empty() {
            recipe.matrix.rows.retain(|id| id != row.id.as_str());
        } else if available != row.targets {
            recipe.rows.entry(row.id.to_string()).or_default().targets = Some(available);
        }
    }
    if missing.is_empty() || recipe.matrix.rows.is_empty() {
        return Ok(project);
    }
    let (rust, missing) = (&recipe.toolchain.rust, missing.join(" or "));
    services.progress.report_warning(&format!(
        "Rust {rust} has no standard library here for {missing}, so the recipe leaves that out"
    ));
    project.workspace.plan_project(recipe)
}

/// Returns the lock, and whether it changed.
pub fn update_lock(directory: &Path, updates_all_pins: bool, services: &Services) -> Result<(Lock, bool)> {
    let (plan, previous) = (Project::open(directory, &services.cache, true)?.plan, read_lock(directory)?);
    let lock = locking::resolve_lock(
        &plan,
        directory,
        previous.as_ref(),
        updates_all_pins,
        &services.host.store,
        &services.cache,
    )?;
    let has_changed = previous.as_ref() != Some(&lock);
    if has_changed {
        write_lock(&lock, directory)?;
    }
    Ok((lock, has_changed))
}

pub struct PlanSummary {
    pub plan: ReleasePlan,
    pub files: ProjectFiles,
    pub has_lock: bool,
    /// The file count and the total size of each variant's content.
    pub content_sizes: BTreeMap<Option<String>, (usize, u64)>,
}

pub fn summarize_plan(directory: &Path, cache: &Cache) -> Result<PlanSummary> {
    let (project, lock) = (Project::open(directory, cache, true)?, read_lock(directory)?);
    lock.iter().try_for_each(|lock| locking::check_lock(&project.plan, lock))?;
    let files = ProjectFiles::from_project(&project, project.list_source_files(&[cache.get_root()])?, cache)?;
    let measure = |files: &[ContentFile]| (files.len(), files.iter().map(|file| file.size).sum());
    let variants: BTreeMap<_, _> = project.plan.list_rows().map(|row| (row.id.get_variant(), row)).collect();
    let mut content_sizes = BTreeMap::new();
    for (variant, row) in variants {
        // References are not checked if a file may refer to one that is not cooked yet.
        let size = match project.plan.steps.is_empty() {
            true => measure(files.create_content(row)?.get_files()),
            false => measure(&files.list_content_files(row)?),
        };
        content_sizes.insert(variant.map(String::from), size);
    }
    Ok(PlanSummary { plan: project.plan, files, has_lock: lock.is_some(), content_sizes })
}

pub fn list_asset_credits(directory: &Path, cache: &Cache) -> Result<Vec<AssetCredit>> {
    let project = Project::open(directory, cache, true)?;
    let files = ProjectFiles::from_project(&project, project.list_source_files(&[cache.get_root()])?, cache)?;
    Ok(files.list_credits(&project.plan.recipe)?.collect())
}
