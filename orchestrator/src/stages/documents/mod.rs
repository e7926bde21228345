//! A release's documents: the SBOM, the extras, the provenance, MATRIX.json, SHA256SUMS and the report.

mod logs;
mod provenance;
mod report;
mod sbom;

pub use provenance::create_provenance;
pub use sbom::{compute_serial_number, create_sbom};

use crate::events;
use crate::release_directory::{RUN_DIRECTORY, RUN_METADATA_FILE, SUMS_FILE, sums};
use serde_json::{Value, json};
use shipmatrix_cache::{Cache, files};
use shipmatrix_export_core::{ContentFile, pack_tar_gz};
use shipmatrix_model::credentials::redact_json;
use shipmatrix_model::plan::ReleasePlan;
use shipmatrix_model::record::{ArtifactRecord, MATRIX_FILE, ReleaseRecord};
use shipmatrix_model::{ArtifactKind, Digest, Result};
use std::path::Path;

const REPORT_FILE: &str = "report.html";

/// `stem` is `<name>-<version>`.
pub fn get_file_name(stem: &str, kind: ArtifactKind) -> String {
    let suffixes = [(ArtifactKind::Sbom, ".cdx.json"), (ArtifactKind::Provenance, ".intoto.json")];
    let suffix = suffixes.iter().find(|(document_kind, _)| *document_kind == kind);
    suffix.map_or_else(|| format!("{stem}-{kind}.tar.gz"), |(_, suffix)| format!("{stem}{suffix}"))
}

pub fn write_extras(
    plan: &ReleasePlan,
    extras: &[ContentFile],
    cache: &Cache,
    directory: &Path,
) -> Result<ArtifactRecord> {
    let (stem, mtime) = (plan.get_file_stem(), plan.recipe.toolchain.source_date_epoch);
    let path = get_file_name(&stem, ArtifactKind::Extras);
    let (sha256, size) = pack_tar_gz(extras, &format!("{stem}-extras"), mtime, cache, &directory.join(&path))?;
    Ok(ArtifactRecord { kind: ArtifactKind::Extras, path, size, sha256 })
}

/// Writes all that is derived from `record`, which gains the provenance. `run/SHA256SUMS` is last, as it lists `run/`.
pub fn write_record(record: &mut ReleaseRecord, evidence: &Value, directory: &Path) -> Result<()> {
    let mut redacted = json!(record);
    redact_json(&mut redacted);
    *record = serde_json::from_value(redacted).expect("redaction changes only free-form strings");
    record.documents.retain(|document| document.kind != ArtifactKind::Provenance);
    let (stem, provenance) =
        (format!("{}-{}", record.name, record.version), create_provenance(record, &json!(record.recipe)));
    record.documents.push(write_document(directory, &stem, ArtifactKind::Provenance, &provenance)?);
    let json = events::format_json(record);
    files::write_atomically(&directory.join(MATRIX_FILE), &json)?;
    files::write_atomically(&directory.join(SUMS_FILE), sums::render_release_sums(record, json.as_bytes()))?;

    let run_directory = directory.join(RUN_DIRECTORY);
    logs::redact_logs(&run_directory)?;
    files::write_atomically(&run_directory.join(RUN_METADATA_FILE), events::format_json(evidence))?;
    files::write_atomically(&run_directory.join(REPORT_FILE), report::render_report(record, &run_directory, evidence))?;
    files::write_atomically(&run_directory.join(SUMS_FILE), sums::render_directory_sums(&run_directory)?)
}

pub fn write_document(directory: &Path, stem: &str, kind: ArtifactKind, document: &Value) -> Result<ArtifactRecord> {
    let (path, json) = (get_file_name(stem, kind), events::format_json(document));
    files::write_atomically(&directory.join(&path), &json)?;
    Ok(ArtifactRecord { kind, path, size: json.len() as u64, sha256: Digest::from_bytes(&json) })
}
