//! `ci`: writes or checks a project's pipeline.

use crate::ci::{Pipeline, Service};
use crate::events;
use crate::host::Git;
use crate::source::project::Project;
use shipmatrix_cache::Cache;
use shipmatrix_model::{Error, ErrorCode, Result};
use std::path::Path;

/// Returns the pipeline, and any step that the user must take to enable it.
pub fn update_pipeline(
    service: Service,
    directory: &Path,
    install_command: Option<&str>,
    is_check: bool,
    cache: &Cache,
) -> Result<(Pipeline, Option<String>)> {
    let plan = Project::open(directory, cache, !is_check)?.plan;
    let pipeline = Pipeline::new(
        service,
        &plan.recipe,
        &Vec::from_iter(plan.list_rows().cloned()),
        &Git::find_top_level(directory),
        directory,
        install_command,
    )?;
    if is_check && !pipeline.is_current() {
        let message =
            format!("{} is missing, or does not match the recipe", events::format_relative_path(&pipeline.path));
        return Err(Error::failed(ErrorCode::StalePipeline, message)
            .with_hint("run the same command without --check, and commit the result"));
    }
    let warning = if is_check { None } else { pipeline.write_files()? };
    Ok((pipeline, warning))
}
