//! An in-toto statement with SLSA provenance: which source, recipe and packages produced which files.

use serde_json::{Value, json};
use shipmatrix_model::ArtifactKind;
use shipmatrix_model::record::ReleaseRecord;
use std::collections::{BTreeMap, BTreeSet};

/// Every file that the matrix lists, except the statement itself.
fn list_subjects(matrix: &ReleaseRecord) -> Value {
    let files = matrix.list_files().filter(|file| file.kind != ArtifactKind::Provenance);
    files.map(|file| json!({"name": file.path, "digest": {"sha256": file.sha256}})).collect()
}

/// Has no timestamp and no invocation id, which SLSA leaves optional: a rebuild gives the same statement.
/// `recipe` is the `recipe` field as MATRIX.json stores it.
pub fn create_provenance(matrix: &ReleaseRecord, recipe: &Value) -> Value {
    let ReleaseRecord { source, tool, .. } = matrix;
    let mut source_digests = BTreeMap::from([("shipmatrixTree", source.tree.to_string())]);
    // A dirty source differs from its commit.
    source_digests.extend(source.commit.clone().filter(|_| !source.dirty).map(|commit| ("gitCommit", commit)));
    let mut inputs = vec![
        json!({"name": "source", "digest": source_digests}),
        json!({"name": "Cargo.lock", "digest": {"sha256": source.cargo_lock}}),
    ];
    let images: BTreeSet<_> =
        matrix.rows.iter().filter_map(|row| row.image.as_ref()?.strip_prefix("sha256:")).collect();
    inputs.extend(images.iter().map(|image| json!({"name": "build image", "digest": {"sha256": image}})));
    let pins =
        matrix.lock.layers.iter().flat_map(|layer| layer.packages.iter().map(move |pin| (pin, &layer.request.origin)));
    inputs.extend(BTreeSet::from_iter(pins).into_iter().map(|(pin, origin)| {
        json!({"name": pin.name, "digest": {"sha256": pin.sha256}, "annotations": {"origin": origin, "version": pin.version}})
    }));
    json!({
        "_type": "https://in-toto.io/Statement/v1",
        "subject": list_subjects(matrix),
        "predicateType": "https://slsa.dev/provenance/v1",
        "predicate": {
            "buildDefinition": {
                "buildType": "urn:shipmatrix:build:1",
                "externalParameters": {
                    "source": {"commit": source.commit, "dirty": source.dirty, "project": source.project},
                    "recipe": recipe,
                },
                "resolvedDependencies": inputs,
            },
            "runDetails": {
                "builder": {"id": "urn:shipmatrix:builder:local", "version": {"shipmatrix": tool.version, "build": tool.build}},
            },
        },
    })
}
