//! Builds a past release again, from its MATRIX.json and its source, and compares the bytes.

mod bundle;
mod commit_proof;
mod compare;
mod origin;

pub use bundle::{Bundle, BundleInputs, write_bundle};
pub use compare::{FileComparison, compare_releases};
pub use origin::{Origin, recover_inputs, warn_about_other_tool};

use super::release::{ReleaseOptions, execute_plan};
use super::services::Services;
use crate::release_directory::{Staging, read_release_record};
use crate::stages::package::Signing;
use shipmatrix_cache::Cache;
use shipmatrix_model::record::{ReleaseRecord, RowRecord};
use shipmatrix_model::{ArtifactKind, Error, ErrorCode, Result};
use std::path::{Path, PathBuf};

pub struct Reproduction {
    pub files: Vec<FileComparison>,
    /// The first cook step whose outputs differ. Later steps may differ only because they read those.
    pub nondeterministic_step: Option<String>,
    /// The workspaces whose crates the bundle does not prove.
    pub unproven_workspaces: Vec<&'static str>,
}

pub fn reproduce_release(
    release: PathBuf,
    source: Option<&Path>,
    out: Option<PathBuf>,
    runs_smoke_tests: bool,
    mut services: Services,
) -> Result<Reproduction> {
    let temp_directory = services.cache.create_temp_directory()?;
    services.results = Cache::open(&temp_directory.path().join("results"))?;
    let bundle = Bundle::has_bundle_extension(&release)
        .then(|| Bundle::open(&release, &services.host.store, &services.cache))
        .transpose()?;
    let (release, record) = read_release_record(&bundle.as_ref().map_or(release, Bundle::get_release_directory))?;
    let out = out.unwrap_or_else(|| temp_directory.path().join("release"));
    if out.canonicalize().is_ok_and(|out| out == release) {
        return Err(Error::input(ErrorCode::OutNotOurs, "--out names the release that is to be reproduced")
            .with_hint("pass a new directory"));
    }
    warn_about_other_tool(&record, &services.progress);
    let options = create_options(&record, &release, runs_smoke_tests)?;
    let origin = match bundle {
        Some(mut bundle) => {
            source.iter().try_for_each(|clone| bundle.load_proof(clone, &record, &services.cache))?;
            Origin::Bundle(bundle)
        }
        None => Origin::find_source(&record, &release, source, &services)?,
    };
    let inputs = recover_inputs(&record, &release, &origin, &services)?;
    let runtime = services.host.get_runtime()?.get_name();
    services.progress.report_info(&format!("rebuilding {} {} with {runtime}", record.name, record.version));
    let rebuilt = execute_plan(&inputs, &options, &services, Staging::new(&out, false)?)?;
    let differing_step = record.cooked.iter().find(|step| !rebuilt.cooked.contains(step));
    Ok(Reproduction {
        files: compare_releases((&release, &record), (&out, &rebuilt), runs_smoke_tests),
        nondeterministic_step: differing_step.map(|step| step.name.clone()),
        unproven_workspaces: match &origin {
            Origin::Bundle(bundle) => bundle.unproven_workspaces.clone(),
            Origin::Commit(_) | Origin::Directory(_) => Vec::new(),
        },
    })
}

/// Selects the rows that have artifacts. No signing hook runs: signatures come from the release.
fn create_options(record: &ReleaseRecord, release: &Path, runs_smoke_tests: bool) -> Result<ReleaseOptions> {
    let select_rows = |is_selected: fn(&&RowRecord) -> bool| {
        Vec::from_iter(record.rows.iter().filter(is_selected).map(|row| row.id.clone()))
    };
    let selected_rows = select_rows(|row| !row.artifacts.is_empty());
    if selected_rows.is_empty() {
        let message = "no row of this release has an artifact, so there is nothing to reproduce";
        return Err(Error::input(ErrorCode::NoArtifacts, message));
    }
    let rows = select_rows(|row| row.artifacts.iter().any(|artifact| artifact.kind == ArtifactKind::Signature));
    let signing = Signing::Reattach { release: release.into(), rows };
    Ok(ReleaseOptions { selected_rows, runs_smoke_tests, signing, tree_directory: None, docker_hosts: None })
}
