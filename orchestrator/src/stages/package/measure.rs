//! What was measured by reading a row's artifacts back.

use crate::events;
use crate::events::failure::Failure;
use crate::stages::gates;
use crate::stages::smoke::Runnable;
use serde::{Deserialize, Serialize};
use shipmatrix_export_core as export_core;
use shipmatrix_export_core::{Content, Contents, Role};
use shipmatrix_model::record::{ArtifactRecord, EngineRecord, Gate, ReasonCode};
use shipmatrix_model::{Digest, Row};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Serialize, Deserialize)]
pub struct Measurements {
    pub artifacts: Vec<ArtifactRecord>,
    pub engine: EngineRecord,
    pub payload_id: Digest,
    pub content_id: Digest,
    pub gates: Vec<Gate>,
    pub flat_imports: Vec<String>,
    pub runnable: Vec<Runnable>,
    /// How an artifact differs from the source, or from the row's other artifacts.
    pub mismatch: Option<String>,
}

pub fn measure_artifacts(
    row: &Row,
    content: &Content,
    artifacts: Vec<export_core::Artifact>,
) -> Result<Measurements, Failure> {
    let payload_artifacts: Vec<_> =
        artifacts.iter().filter_map(|artifact| Some((artifact, artifact.contents.as_ref()?))).collect();
    let (_, first) = *payload_artifacts
        .first()
        .ok_or_else(|| Failure::new(ReasonCode::BuildFailed, "the export wrote no artifact"))?;
    let mismatch =
        payload_artifacts.iter().find_map(|(artifact, contents)| match list_differing_paths(content, contents) {
            paths if !paths.is_empty() => Some(format!(
                "{} differs from the other rows' content in:{}",
                artifact.file_name,
                events::format_list(&paths)
            )),
            _ if contents.payload_id != first.payload_id => {
                Some(format!("{} has a different engine from the row's other artifacts", artifact.file_name))
            }
            _ => None,
        });
    let binaries: Vec<_> = payload_artifacts.iter().flat_map(|(_, contents)| &contents.binaries).fold(
        Vec::new(),
        |mut distinct, binary| {
            distinct.extend((!distinct.contains(binary)).then(|| binary.clone()));
            distinct
        },
    );
    let flat_imports: BTreeSet<_> = binaries.iter().flat_map(|binary| binary.metadata.flat_imports.clone()).collect();
    let to_record = |artifact: &export_core::Artifact| ArtifactRecord {
        kind: artifact.kind,
        path: artifact.file_name.clone(),
        size: artifact.size,
        sha256: artifact.sha256,
    };
    let records: Vec<_> = artifacts.iter().map(to_record).collect();
    let to_runnable = |name: &str| {
        let (_, contents) =
            payload_artifacts.iter().find(|(artifact, _)| artifact.file_name == name).expect("it has a payload");
        Runnable::new(name, contents)
    };
    let runnable = Runnable::select_artifacts(&records).into_iter().map(to_runnable).collect();
    let mut gates = gates::evaluate_binary_gates(row, &binaries);
    gates.extend(gates::evaluate_site_gates(&first.site, &row.gates));
    Ok(Measurements {
        artifacts: records,
        engine: EngineRecord { sha256: first.engine.sha256, size: first.engine.size },
        payload_id: first.payload_id,
        content_id: first.content_id,
        gates,
        flat_imports: flat_imports.into_iter().collect(),
        runnable,
        mismatch,
    })
}

/// The content paths at which the artifact differs from the content that every row was given.
fn list_differing_paths(expected: &Content, actual: &Contents) -> Vec<String> {
    if actual.content_id == expected.get_id() {
        return Vec::new();
    }
    let mut unmatched: BTreeMap<_, _> = expected.get_files().iter().map(|file| (&file.path, file.sha256)).collect();
    let content = actual.files.iter().filter(|file| file.role == Role::Content);
    let mut paths: Vec<_> = content
        .filter(|file| unmatched.remove(&file.path) != Some(file.sha256))
        .map(|file| file.path.clone())
        .collect();
    paths.extend(unmatched.into_keys().cloned());
    paths
}
