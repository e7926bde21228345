//! `inspect` and `audit`, which read files and run none.

use crate::events;
use crate::release_directory::read_release_record;
use crate::workflows::verify;
use shipmatrix_export_core::audit::{self, Limits, Report, Subject};
use shipmatrix_export_core::{Contents, read_back};
use shipmatrix_model::recipe::Gates;
use shipmatrix_model::{Error, ErrorCode, Result, Size};
use shipmatrix_recipes::expand_rows;
use std::path::{Path, PathBuf};

/// Takes precedence over a release's own limits, and over the defaults.
pub struct LimitOverrides {
    pub glibc: Option<String>,
    pub engine_size: Option<Size>,
    pub libraries: Vec<String>,
}

pub fn inspect_export(path: &Path) -> Result<Contents> {
    if !path.is_file() && !path.is_dir() {
        return Err(Error::input(ErrorCode::MissingFile, format!("there is no file {}", path.display())));
    }
    read_back(path)
}

/// A path that names a release expands to its artifacts with a payload, each with its row's limits.
pub fn audit_paths(paths: &[PathBuf], overrides: &LimitOverrides) -> Result<Report> {
    let resolve_limits = |gates: Option<&Gates>| {
        let Gates { glibc, engine_size, libraries, .. } = gates.cloned().unwrap_or_default();
        Limits {
            glibc: overrides.glibc.clone().unwrap_or(glibc),
            engine_size: overrides.engine_size.unwrap_or(engine_size).0,
            libraries: [libraries, overrides.libraries.clone()].concat(),
        }
    };
    let mut subjects = Vec::new();
    for path in paths {
        if !verify::is_release(path) {
            subjects.push(Subject { path: path.into(), limits: resolve_limits(None) });
            continue;
        }
        let (directory, matrix) = read_release_record(path)?;
        let rows = expand_rows(&matrix.recipe)?;
        for record in &matrix.rows {
            let gates = rows.iter().find(|row| row.id == record.id).map(|row| &row.gates);
            let artifacts = record.artifacts.iter().filter(|artifact| artifact.kind.has_payload());
            for artifact in artifacts.filter(|artifact| !verify::is_withheld(&directory, record, artifact)) {
                let path = events::format_relative_path(&directory.join(&artifact.path)).into();
                subjects.push(Subject { path, limits: resolve_limits(gates) });
            }
        }
    }
    let report = audit::audit_subjects(&subjects);
    if report.files.is_empty() && report.unreadable.is_empty() {
        return Err(Error::input(ErrorCode::BadBinary, "there is no ELF, PE, Mach-O or wasm file to audit")
            .with_hint("shipmatrix searches directories, exports, AppImages, and tar, gzip and zip archives"));
    }
    Ok(report)
}
