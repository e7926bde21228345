//! `build`: from a project directory to a release.

use super::release::{ReleaseInputs, ReleaseOptions, check_tree_directory, execute_plan};
use super::services::Services;
use super::version::tags;
use crate::events::Event;
use crate::host::DockerHostPool;
use crate::release_directory::{RELEASES_DIRECTORY, Staging};
use crate::source::Checkout;
use crate::source::project::{Project, find_project_directory};
use crate::stages::compile::EmbeddedProject;
use crate::stages::locking;
use crate::stages::package::Signing;
use crate::stages::payload::ProjectFiles;
use shipmatrix_cache::files;
use shipmatrix_model::plan::ReleasePlan;
use shipmatrix_model::record::ReleaseRecord;
use shipmatrix_model::{Error, ErrorCode, LOCK_FILE, Lock, Result};
use shipmatrix_recipes::{check_row_exists, read_lock, write_lock};
use std::path::{Path, PathBuf};

/// The arguments of `shipmatrix build`.
pub struct BuildRequest {
    pub project: PathBuf,
    pub rows: Vec<String>,
    pub out: Option<PathBuf>,
    pub rev: Option<String>,
    pub docker_hosts: Vec<String>,
    pub no_smoke: bool,
    pub locked: bool,
    pub sign: bool,
    pub replace: bool,
    pub tree: Option<PathBuf>,
}

/// Returns the release directory and its record.
pub fn build_release(request: BuildRequest, mut services: Services) -> Result<(PathBuf, ReleaseRecord)> {
    let docker_hosts = DockerHostPool::connect_hosts(&request.docker_hosts, &services.host, &services.progress)?;
    // The first host also does the work that belongs to no row.
    docker_hosts.iter().for_each(|pool| services.host = pool.get_first_host().clone());
    let (Services { cache, progress, .. }, home) = (&services, find_project_directory(&request.project)?);
    let checkout = request.rev.as_deref().map(|revision| Checkout::from_project(&home, revision, cache)).transpose()?;
    let directory = checkout.as_ref().map_or(&home, |checkout| &checkout.project);
    let project = Project::open(directory, cache, !request.locked && checkout.is_none())?;
    let plan = &project.plan;
    request.rows.iter().try_for_each(|id| check_row_exists(id, "--row", plan.list_rows()))?;
    let options = ReleaseOptions {
        selected_rows: plan
            .list_row_ids()
            .filter(|id| request.rows.is_empty() || request.rows.contains(&id.0))
            .cloned()
            .collect(),
        runs_smoke_tests: !request.no_smoke,
        signing: if request.sign { Signing::from_hooks(&plan.recipe.sign, &home)? } else { Signing::Off },
        tree_directory: request.tree.clone(),
        docker_hosts,
    };
    let existing_lock = read_lock(directory)?;
    let has_own_lock = existing_lock.is_some();
    let lock = existing_lock.map_or_else(|| create_missing_lock(plan, &home, request.locked, &services), Ok)?;
    locking::check_lock(plan, &lock)?;

    let out = request.out.clone().unwrap_or_else(|| project.get_default_release_directory(&home));
    let outputs: Vec<_> = [&out].into_iter().chain(&request.tree).filter_map(|path| path.canonicalize().ok()).collect();
    let outputs: Vec<_> = outputs.iter().map(PathBuf::as_path).chain([cache.get_root()]).collect();
    let mut files = ProjectFiles::from_project(&project, project.list_source_files(&outputs)?, cache)?;
    if checkout.is_none() {
        locking::check_app_id_is_unchanged(plan, &lock, &home)?;
    } else if !has_own_lock {
        files.source.mark_uncommitted(LOCK_FILE);
    }
    let workspace_root = project.workspace.metadata.workspace_root.as_std_path();
    tags::validate_version_tag(
        &super::version::parse_version(&project.plan.version)?,
        workspace_root,
        &files.source,
        &home,
        request.rev.as_deref(),
    )?;
    request.tree.iter().try_for_each(|directory| check_tree_directory(directory))?;
    let inputs = ReleaseInputs::prepare_inputs(
        project,
        lock,
        files,
        &home,
        EmbeddedProject::extract_launcher(cache)?,
        &services,
    )?;
    inputs.list_warnings()?.iter().for_each(|warning| progress.report_warning(warning));

    let runtime = services.host.get_runtime()?.get_name();
    let is_first_release = request.out.is_none() && !home.join(RELEASES_DIRECTORY).exists();
    let staging = Staging::new(&out, request.replace)?;
    if is_first_release {
        files::write_atomically(&home.join(RELEASES_DIRECTORY).join(".gitignore"), "*\n")?;
    }
    let app = &inputs.payloads.app;
    progress.emit_event(Event::Started {
        name: &app.name,
        version: &app.version,
        rows: &options.selected_rows,
        runtime,
    });
    Ok((staging.get_destination().to_owned(), execute_plan(&inputs, &options, &services, staging)?))
}

/// A commit that has no lock takes the working tree's pins and app id.
fn create_missing_lock(plan: &ReleasePlan, home: &Path, is_locked: bool, services: &Services) -> Result<Lock> {
    if is_locked {
        let message = format!("there is no {LOCK_FILE}, and --locked forbids creating one");
        return Err(
            Error::input(ErrorCode::StaleLock, message).with_hint("run `shipmatrix lock`, and commit the result")
        );
    }
    let previous = read_lock(home)?;
    let lock = locking::resolve_lock(plan, home, previous.as_ref(), false, &services.host.store, &services.cache)?;
    if previous.is_none() {
        write_lock(&lock, home)?;
        services.progress.report_info(&format!("wrote {LOCK_FILE}; commit it"));
    }
    Ok(lock)
}
