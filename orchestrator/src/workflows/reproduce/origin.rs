//! Finds the source of a release again: in a repository, a directory or a bundle.

use super::Bundle;
use super::compare::list_record_differences;
use crate::events;
use crate::events::Progress;
use crate::host::{Cargo, Git};
use crate::release_directory::get_current_tool;
use crate::source::project::{Project, Workspace, find_project_directory};
use crate::source::{Checkout, SourceListing};
use crate::stages::compile::EmbeddedProject;
use crate::stages::locking;
use crate::stages::payload::ProjectFiles;
use crate::workflows::release::ReleaseInputs;
use crate::workflows::services::Services;
use shipmatrix_model::record::{MATRIX_FILE, ReleaseRecord};
use shipmatrix_model::{Error, ErrorCode, Result};
use shipmatrix_recipes::{read_lock, read_recipe};
use std::path::{Path, PathBuf};

pub enum Origin {
    Commit(Checkout),
    /// The recipe's directory. Only for a release that records a dirty source.
    Directory(PathBuf),
    Bundle(Bundle),
}

impl Origin {
    /// Looks in `source` if the user gave one; else around the release, and in the working directory.
    pub fn find_source(
        record: &ReleaseRecord,
        release: &Path,
        source: Option<&Path>,
        services: &Services,
    ) -> Result<Self> {
        let candidates = match source {
            Some(bundle) if bundle.is_file() => {
                return Bundle::open(bundle, &services.host.store, &services.cache).map(Self::Bundle);
            }
            Some(directory) => vec![directory.canonicalize().map_err(|cause| {
                Error::input(ErrorCode::NoProject, format!("cannot open {}: {cause}", directory.display()))
            })?],
            None => [release.to_owned()].into_iter().chain(std::env::current_dir()).collect(),
        };
        let recorded = &record.source;
        let commit = recorded.commit.as_deref().filter(|_| !recorded.dirty);
        if let Some(commit) = commit {
            let git = candidates
                .iter()
                .filter_map(|candidate| Git::discover(candidate))
                .find(|git| git.resolve_commit(commit).is_some());
            let git = git.ok_or_else(|| create_not_found_error(record))?;
            return Checkout::new(&git, commit, &recorded.project, &services.cache).map(Self::Commit);
        }
        let roots = candidates
            .iter()
            .flat_map(|candidate| candidate.ancestors().take(if source.is_some() { 1 } else { usize::MAX }));
        let directory = roots
            .flat_map(|root| [root.join(&recorded.project), root.into()])
            .find_map(|directory| find_project_directory(&directory).ok());
        if directory.is_some() {
            services.progress.report_warning(
                "this release was built from a dirty source, which no commit has; using the files as they are now",
            );
        }
        directory.map(Self::Directory).ok_or_else(|| create_not_found_error(record))
    }
}

pub fn warn_about_other_tool(record: &ReleaseRecord, progress: &Progress) {
    let (recorded, current) = (&record.tool, get_current_tool());
    if *recorded != current {
        let hint = "use that one, which the release's bundle holds, if it has a bundle";
        progress.report_warning(&format!(
            "shipmatrix {recorded} made this release, and this is {current}, so the bytes may differ; {hint}"
        ));
    }
}

fn create_not_found_error(record: &ReleaseRecord) -> Error {
    match record.source.commit.as_ref().filter(|_| !record.source.dirty) {
        Some(commit) => {
            Error::input(ErrorCode::MissingCommit, format!("no available repository has the release's commit, {commit}"))
                .with_hint("name a clone with --source DIR, after `git fetch` there; or a bundle with --source FILE")
        }
        None => Error::input(
            ErrorCode::DirtySource,
            "this release was built from a dirty source, and no available directory has exactly those files",
        )
        .with_hint(
            "name that directory with --source DIR; or commit everything, and build a release that anyone can reproduce",
        ),
    }
}

/// The release's inputs, all read from `origin`. MATRIX.json is only compared with them.
/// Whatever an untrusted source produces stays in `services.results`.
pub fn recover_inputs(
    record: &ReleaseRecord,
    release: &Path,
    origin: &Origin,
    services: &Services,
) -> Result<ReleaseInputs> {
    let cache = &services.results;
    let mut launcher = EmbeddedProject::extract_launcher(cache)?;
    let directory = match origin {
        Origin::Commit(checkout) => checkout.project.clone(),
        Origin::Directory(directory) => directory.clone(),
        Origin::Bundle(bundle) => find_project_directory(&bundle.get_source_root().join(&record.source.project))?,
    };
    let mut cargo = Cargo::new(&directory, cache)?;
    if let Origin::Bundle(bundle) = origin {
        cargo = cargo.with_vendor_directory(&bundle.get_project_vendor_directory())?;
        launcher.tree.cargo = launcher.tree.cargo.with_vendor_directory(&bundle.get_launcher_vendor_directory())?;
    }
    let project = Workspace::from_cargo(cargo, &directory, cache, false)?.resolve_project(&read_recipe(&directory)?);
    let read_files = |project: Project| {
        let listing = match origin {
            Origin::Bundle(bundle) => {
                SourceListing::from_paths(&bundle.get_source_root(), &record.source.project, bundle.list_source_files())
            }
            _ => project.list_source_files(&[release, services.cache.get_root()])?,
        };
        Ok((ProjectFiles::from_project(&project, listing, cache)?, project))
    };
    let (mut files, project) = match (project.and_then(read_files), origin) {
        (Ok(recovered), _) if recovered.0.source.compute_tree_digest() == record.source.tree => recovered,
        (_, Origin::Directory(_)) => return Err(create_not_found_error(record)),
        (recovered, _) => recovered?,
    };
    let clean_commit = record.source.commit.as_deref().filter(|_| !record.source.dirty);
    if let (Origin::Bundle(bundle), Some(commit)) = (origin, clean_commit) {
        bundle.verify_commit(&files.source, commit)?;
    }
    // A dirty release may have borrowed its lock from outside its source.
    let lock = read_lock(&directory)?.or_else(|| record.source.dirty.then(|| record.lock.clone()));
    let mut fields = list_record_differences("recipe", &record.recipe, &project.plan.recipe);
    fields.extend(list_record_differences("lock", &record.lock, &lock));
    let has_outside_files = files.source.get_max_parent_depth() > 0;
    let source_claims = [
        ("source.tree", files.source.compute_tree_digest() == record.source.tree),
        ("source.project", files.source.project == record.source.project),
        ("source.dirty", record.source.dirty || clean_commit.is_some() && !has_outside_files),
    ];
    fields.extend(source_claims.into_iter().filter(|(_, is_true)| !is_true).map(|(field, _)| field.into()));
    let Some(lock) = lock.filter(|_| fields.is_empty()) else {
        let source = clean_commit.map_or("the source".into(), |commit| format!("commit {commit:.12}"));
        let message =
            format!("{MATRIX_FILE} records other values than {source} has, for:{}", events::format_list(&fields));
        return Err(Error::failed(ErrorCode::RecordMismatch, message).with_hint(
            "the release was not built from that source by this shipmatrix; use the shipmatrix that built it, \
             or build a new release with `shipmatrix build --rev COMMIT`",
        ));
    };
    locking::check_lock(&project.plan, &lock)?;
    (files.source.commit, files.source.dirty) = (record.source.commit.clone(), record.source.dirty);
    files.source.dirty_paths.clone_from(&record.source.dirty_paths);
    let mut inputs = ReleaseInputs::prepare_inputs(project, lock, files, &directory, launcher, services)?;
    if let Some(step) = inputs.cooked.failed_step.take() {
        return Err(step.into_error());
    }
    if let Origin::Bundle(bundle) = origin {
        inputs.bundled_bindgen = Some(bundle.get_bindgen_vendor_root());
    }
    Ok(inputs)
}
