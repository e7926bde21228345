//! Executes a plan: all rows concurrently, then the documents, then the finalization.

mod inputs;
mod row;
mod tree;

pub use inputs::ReleaseInputs;
pub use tree::check_tree_directory;

use super::services::Services;
use crate::events::Event;
use crate::host::{ContainerHost, DockerHostPool};
use crate::release_directory::{Staging, get_current_tool};
use crate::stages::compile::Compiler;
use crate::stages::cook::FailedStep;
use crate::stages::documents;
use crate::stages::finalize::finalize_release;
use crate::stages::package::Signing;
use row::{RowExecutor, RowResult};
use serde_json::json;
use shipmatrix_cache::{Cache, files};
use shipmatrix_model::plan::RowPlan;
use shipmatrix_model::record::{Parity, ReleaseRecord, RowRecord, SCHEMA, SourceRecord, Status};
use shipmatrix_model::{ArtifactKind, Result, RowId};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::thread;

pub struct ReleaseOptions {
    pub selected_rows: Vec<RowId>,
    pub runs_smoke_tests: bool,
    pub signing: Signing,
    /// Also receives the unpackaged engines and components.
    pub tree_directory: Option<PathBuf>,
    pub docker_hosts: Option<DockerHostPool>,
}

/// Builds the release in `staging`, and installs it whether or not every row succeeded.
pub fn execute_plan(
    inputs: &ReleaseInputs,
    options: &ReleaseOptions,
    services: &Services,
    staging: Staging,
) -> Result<ReleaseRecord> {
    let (plan, progress) = (&inputs.project.plan, &services.progress);
    let execute_row = |plan: &RowPlan| {
        let execute_on = |host: &ContainerHost| {
            let directory = staging.get_row_directory(&plan.row.id);
            files::remove_directory(&directory)?;
            fs_err::create_dir_all(&directory)?;
            let (compiler, row_progress) =
                (Compiler { host, ..services.create_compiler(&inputs.lock) }, progress.start_row(&plan.row.id));
            let executor = RowExecutor {
                plan,
                inputs,
                options,
                compiler,
                directory,
                release_directory: staging.get_destination(),
                progress: row_progress,
            };
            Ok(executor.execute_row(|failure| staging.report_failure(&plan.row.id, failure, progress)))
        };
        let has_failed = |result: &Result<RowResult>| result.as_ref().is_ok_and(|result| result.record.is_failure());
        match &options.docker_hosts {
            _ if !options.selected_rows.contains(&plan.row.id) => Ok(RowResult::new_unselected(&plan.row)),
            Some(pool) => pool.run_row(&plan.row.id, execute_on, has_failed),
            None => execute_on(&services.host),
        }
    };
    let results = match &inputs.cooked.failed_step {
        Some(failed_step) => fail_selected_rows(&plan.rows, failed_step, options, &staging, services)?,
        // A row's thread mostly waits: Cargo runs one at a time, and meanwhile other rows fetch, pack and test.
        None => thread::scope(|scope| {
            let threads: Vec<_> = plan.rows.iter().map(|plan| scope.spawn(|| execute_row(plan))).collect();
            threads.into_iter().map(row::join_thread).collect::<Result<Vec<_>>>()
        })?,
    };

    let rows = results.iter().map(|result| result.record.clone()).collect();
    let record = create_record(inputs, rows, &services.results, staging.get_directory())?;
    let row_evidence: BTreeMap<_, _> = results.iter().map(|result| (&result.record.id, &result.evidence)).collect();
    let evidence = json!({"runtime": services.host.get_runtime()?.get_name(), "rows": row_evidence});
    let release_directory = staging.get_destination().to_owned();
    let record = finalize_release(record, &evidence, staging, progress)?;
    record.rows.iter().for_each(|row| progress.emit_event(Event::RowFinalized(row)));

    options.tree_directory.iter().try_for_each(|directory| tree::write_tree(directory, inputs, &results, &record))?;
    for (result, _) in results.into_iter().zip(&record.rows).filter(|(_, row)| row.status != Status::NotShipped) {
        result.packaged.into_iter().try_for_each(|packaged| packaged.save_for_reuse(&release_directory))?;
    }
    Ok(record)
}

/// Every row needs the cooked content. Each gets the step's logs, so that they follow it through `merge`.
fn fail_selected_rows(
    rows: &[RowPlan],
    failed_step: &FailedStep,
    options: &ReleaseOptions,
    staging: &Staging,
    services: &Services,
) -> Result<Vec<RowResult>> {
    let mut results: Vec<_> = rows.iter().map(|plan| RowResult::new_unselected(&plan.row)).collect();
    let mut description = None;
    for RowResult { record, .. } in
        results.iter_mut().filter(|result| options.selected_rows.contains(&result.record.id))
    {
        let failure = failed_step.record_failure(&staging.get_row_directory(&record.id))?;
        description.get_or_insert(staging.write_failure_log(&record.id, &failure));
        record.reason = Some(failure.reason);
    }
    description.inspect(|text| services.progress.report_failure(text));
    Ok(results)
}

/// Also writes the documents that need the source. They do not depend on the selected rows, so `merge` keeps them.
fn create_record(
    inputs: &ReleaseInputs,
    rows: Vec<RowRecord>,
    cache: &Cache,
    directory: &Path,
) -> Result<ReleaseRecord> {
    let ReleaseInputs { project, tree, payloads, .. } = inputs;
    let (plan, source, sbom) = (&project.plan, &tree.source, documents::create_sbom(project, payloads)?);
    let mut documents = vec![documents::write_document(directory, &plan.get_file_stem(), ArtifactKind::Sbom, &sbom)?];
    if !inputs.extras.is_empty() {
        documents.push(documents::write_extras(plan, &inputs.extras, cache, directory)?);
    }
    Ok(ReleaseRecord {
        schema: SCHEMA,
        name: payloads.app.name.clone(),
        version: plan.version.clone(),
        prerelease: plan.is_prerelease,
        app_id: payloads.app.id.clone(),
        tool: get_current_tool(),
        source: SourceRecord {
            commit: source.commit.clone(),
            dirty: source.dirty,
            dirty_paths: source.dirty_paths.clone().filter(|_| source.dirty),
            tree: tree.get_digest(),
            cargo_lock: tree.get_cargo_lock_digest()?,
            project: source.project.clone(),
        },
        recipe: plan.recipe.clone(),
        lock: inputs.lock.clone(),
        cooked: inputs.cooked.records.clone(),
        parity: Parity { ok: false },
        rows,
        documents,
    })
}
