//! Compares a rebuilt release with the original's record, and with the original's files where they exist.

use crate::events;
use crate::stages::documents::create_provenance;
use crate::workflows::verify;
use rayon::prelude::*;
use serde::Serialize;
use serde_json::{Value, json};
use shipmatrix_cache::files;
use shipmatrix_model::credentials::redact_json;
use shipmatrix_model::record::{ArtifactRecord, MATRIX_FILE, ReleaseRecord};
use shipmatrix_model::{ArtifactKind, Digest};
use std::{fs, path::Path};

#[derive(Serialize)]
pub struct FileComparison {
    pub path: String,
    pub recorded: Digest,
    pub rebuilt: Option<Digest>,
    pub same: bool,
    /// Where the two differ, and the likely cause.
    pub explanation: Option<String>,
}

/// Compares every file that the original lists, and every field of its MATRIX.json that the rebuild determines.
pub fn compare_releases(
    original: (&Path, &ReleaseRecord),
    rebuilt: (&Path, &ReleaseRecord),
    has_smoke_results: bool,
) -> Vec<FileComparison> {
    let expected = complete_record(original, rebuilt.1, has_smoke_results);
    let compare_file = |ArtifactRecord { path, sha256: recorded, .. }: ArtifactRecord| {
        let digest = expected.list_files().find(|file| file.path == path).map(|file| file.sha256);
        let (old_file, new_file) = (original.0.join(&path), rebuilt.0.join(&path));
        let original_digest = old_file.is_file().then(|| files::hash_file(&old_file).ok().map(|(sha256, _)| sha256));
        let explanation = match (digest, original_digest) {
            (_, Some(actual)) if actual != Some(recorded) => {
                Some("the release's own copy is not the file that MATRIX.json records".into())
            }
            (None, _) => Some("the rebuild did not produce it".into()),
            (Some(digest), _) if digest == recorded => None,
            (Some(_), None) => Some("put the original in MATRIX.json's directory to see where they differ".into()),
            (Some(_), Some(_)) => Some(explain_difference(&old_file, &new_file)),
        };
        FileComparison { same: explanation.is_none(), path, recorded, rebuilt: digest, explanation }
    };
    let mut comparisons: Vec<_> =
        Vec::from_iter(original.1.list_files().cloned()).into_par_iter().map(compare_file).collect();
    comparisons.push(compare_records(original.1, &expected));
    comparisons
}

/// The rebuilt record, with the original's values for what the rebuild did not repeat: the identity of the tool, the
/// rows without artifacts and, unless `has_smoke_results`, the results of the smoke tests.
fn complete_record(
    (directory, original): (&Path, &ReleaseRecord),
    rebuilt: &ReleaseRecord,
    has_smoke_results: bool,
) -> ReleaseRecord {
    let mut expected = ReleaseRecord { tool: original.tool.clone(), ..rebuilt.clone() };
    expected.parity.ok &= original.parity.ok;
    for (row, recorded) in expected.rows.iter_mut().zip(&original.rows) {
        if recorded.artifacts.is_empty() {
            row.clone_from(recorded);
        } else if !has_smoke_results && !row.is_failure() {
            (row.status, row.reason, row.smoke) = (recorded.status, recorded.reason.clone(), recorded.smoke.clone());
        }
    }
    // The statement contains the recipe as stored, which `recover` has compared with the source's.
    let path = directory.join(MATRIX_FILE);
    let stored = fs::read(&path).ok().and_then(|json| serde_json::from_slice::<Value>(&json).ok());
    let recipe = stored.map_or_else(|| json!(original.recipe), |mut stored| stored["recipe"].take());
    let statement = events::format_json(&create_provenance(&expected, &recipe));
    for document in expected.documents.iter_mut().filter(|document| document.kind == ArtifactKind::Provenance) {
        (document.sha256, document.size) = (Digest::from_bytes(&statement), statement.len() as u64);
    }
    expected
}

/// The fields at which two parts of a record differ, apart from credentials.
pub fn list_record_differences(prefix: &str, a: &impl Serialize, b: &impl Serialize) -> Vec<String> {
    let mut values = [json!(a), json!(b)];
    values.iter_mut().for_each(redact_json);
    verify::list_differing_fields(prefix, &values[0], &values[1])
}

fn compare_records(original: &ReleaseRecord, expected: &ReleaseRecord) -> FileComparison {
    let fields = list_record_differences("", original, expected);
    let mut messages: Vec<_> = verify::check_claims(original).iter().map(ToString::to_string).collect();
    messages.extend(
        (!fields.is_empty()).then(|| format!("the rebuild has other values for:{}", events::format_list(&fields))),
    );
    let [recorded, rebuilt] = [original, expected].map(|matrix| Digest::from_bytes(events::format_json(matrix)));
    let explanation = (!messages.is_empty()).then(|| messages.join("\n"));
    FileComparison {
        path: MATRIX_FILE.into(),
        recorded,
        rebuilt: Some(rebuilt),
        same: messages.is_empty(),
        explanation,
    }
}

fn explain_difference(original: &Path, rebuilt: &Path) -> String {
    match verify::compare_paths(original, rebuilt) {
        Ok(difference) => difference.map(|difference| difference.to_string()).unwrap_or_default(),
        Err(error) => format!("cannot compare them: {error}"),
    }
}
