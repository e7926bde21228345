//! `vendor`: writes the bundle of a release.

use super::reproduce::{Bundle, BundleInputs, Origin, recover_inputs, warn_about_other_tool, write_bundle};
use super::services::Services;
use crate::events;
use crate::release_directory::read_release_record;
use crate::source::project::{Project, find_project_directory};
use shipmatrix_model::record::MATRIX_FILE;
use shipmatrix_model::{Error, ErrorCode, Result};
use std::path::{Path, PathBuf};
use std::{fs::File, io};

/// `release` may be a project. Returns the bundle's path, and the layers that may not be redistributed in it.
pub fn vendor_release(
    release: PathBuf,
    source: Option<&Path>,
    out: Option<PathBuf>,
    services: &Services,
) -> Result<(PathBuf, Vec<String>)> {
    let release = match find_project_directory(&release) {
        Ok(home) if !home.join(MATRIX_FILE).exists() => {
            Project::open(&home, &services.cache, false)?.get_default_release_directory(&home)
        }
        _ => release,
    };
    let (release, record) = read_release_record(&release)?;
    warn_about_other_tool(&record, &services.progress);
    let origin = Origin::find_source(&record, &release, source, services)?;
    if matches!(origin, Origin::Bundle(_)) {
        return Err(Error::input(ErrorCode::NoProject, "--source names a file")
            .with_hint("pass a clone, or the project's directory"));
    }
    let inputs = recover_inputs(&record, &release, &origin, services)?;
    let out =
        out.unwrap_or_else(|| release.with_file_name(format!("{}-bundle.tar", inputs.project.plan.get_file_stem())));
    if !Bundle::has_bundle_extension(&out) {
        let message = format!("a bundle is a .tar file, and --out is {}", out.display());
        return Err(Error::input(ErrorCode::OutNotOurs, message));
    }
    if out.symlink_metadata().is_ok() && !is_bundle(&out) {
        return Err(Error::input(ErrorCode::OutNotOurs, format!("{} exists and is not a bundle", out.display()))
            .with_hint("move it, or choose another --out"));
    }
    let bundle_inputs = BundleInputs {
        matrix: &record,
        release_directory: &release,
        workspace: &inputs.project.workspace,
        rows: &Vec::from_iter(inputs.project.plan.list_rows().cloned()),
        project_tree: &inputs.tree,
        launcher_tree: &inputs.launcher.tree,
    };
    let summary = write_bundle(&bundle_inputs, &services.host.store, &services.cache, &out)?;
    if !summary.unproven_crates.is_empty() {
        services.progress.report_warning(&format!(
            "`reproduce` will report the bundle's crates as unproven: no commit or pinned file has these:{}",
            events::format_list(&summary.unproven_crates)
        ));
    }
    for layer in &summary.omitted_layers {
        services
            .progress
            .report_warning(&format!("{layer} may not be redistributed, so the bundle omits it; keep your own copy"));
    }
    Ok((out, summary.omitted_layers))
}

/// Whether `path` is a tar with a bundle's index and release. Reads only the headers.
fn is_bundle(path: &Path) -> bool {
    let count_markers = || -> io::Result<usize> {
        let mut archive = tar::Archive::new(File::open(path)?);
        let names = archive.entries_with_seek()?.map_while(|entry| Some(entry.ok()?.path().ok()?.into_owned()));
        Ok(names.filter(|name| name == "bundle.json" || *name == Path::new("release").join(MATRIX_FILE)).count())
    };
    path.is_file() && count_markers().is_ok_and(|count| count == 2)
}
