//! Compares MATRIX.json with the provenance statement and the SBOM.

use super::directory::read_text;
use super::{Check, Fault, list_differing_fields};
use crate::stages::documents;
use serde_json::{Value, json};
use shipmatrix_model::paths::get_file_name;
use shipmatrix_model::recipe::Dependencies;
use shipmatrix_model::record::{MATRIX_FILE, ReleaseRecord};
use shipmatrix_model::{ArtifactKind, Row};
use std::path::Path;

const MAX_DOCUMENT_SIZE: u64 = 64 << 20;
const DEPENDENCIES_PATH: &str = "predicate.buildDefinition.resolvedDependencies";

/// `json` is the text that `matrix` was parsed from.
pub fn check_documents(directory: &Path, matrix: &ReleaseRecord, json: &[u8], rows: &[Row]) -> Vec<Fault> {
    let mut faults = check_listing(matrix);
    let json_kinds = [ArtifactKind::Sbom, ArtifactKind::Provenance];
    for document in matrix.documents.iter().filter(|document| json_kinds.contains(&document.kind)) {
        // A missing file is reported with the hashes.
        let Some(text) = read_text(&directory.join(&document.path), MAX_DOCUMENT_SIZE) else { continue };
        let content = serde_json::from_str(&text).unwrap_or_default();
        let fields = if document.kind == ArtifactKind::Sbom {
            compare_sbom(&content, matrix, rows)
        } else {
            compare_provenance(&content, matrix, json)
        };
        let describe_field = |field: &String| format!("contradicts `{field}` in {MATRIX_FILE}");
        let messages =
            fields.map_or_else(|message| vec![message.into()], |fields| fields.iter().map(describe_field).collect());
        faults.extend(messages.into_iter().map(|message: String| Check::Claims.create_fault(&document.path, message)));
    }
    faults
}

/// A run that failed before any row was built has only the provenance.
fn check_listing(matrix: &ReleaseRecord) -> Vec<Fault> {
    let has_artifacts = matrix.rows.iter().any(|row| !row.artifacts.is_empty());
    let is_listed = |kind: ArtifactKind| matrix.documents.iter().any(|document| document.kind == kind);
    let kinds = [
        (ArtifactKind::Sbom, has_artifacts || is_listed(ArtifactKind::Sbom)),
        (
            ArtifactKind::Extras,
            !matrix.recipe.app.extras.is_empty() && (has_artifacts || is_listed(ArtifactKind::Extras)),
        ),
        (ArtifactKind::Provenance, true),
    ];
    let stem = format!("{}-{}", matrix.name, matrix.version);
    let expected: Vec<_> = kinds
        .iter()
        .filter(|(_, is_expected)| *is_expected)
        .map(|(kind, _)| (*kind, documents::get_file_name(&stem, *kind)))
        .collect();
    if matrix.documents.iter().map(|document| (document.kind, document.path.clone())).eq(expected.clone()) {
        return Vec::new();
    }
    let names: Vec<_> = expected.iter().map(|(kind, name)| format!("{name} ({kind})")).collect();
    vec![Check::Claims.create_fault(MATRIX_FILE, format!("must list in `documents` exactly {}", names.join(", ")))]
}

/// The fields of MATRIX.json that the statement contradicts.
fn compare_provenance(statement: &Value, matrix: &ReleaseRecord, json: &[u8]) -> Result<Vec<String>, &'static str> {
    // The recipe is compared as stored: parsing it would add later defaults and redact its URLs.
    let stored: Value = serde_json::from_slice(json).unwrap_or_default();
    let expected = documents::create_provenance(matrix, &stored["recipe"]);
    let to_matrix_field = |path: &String| {
        if let Some(field) = path.strip_prefix("predicate.buildDefinition.externalParameters.") {
            return Ok(field.to_owned());
        }
        Ok(match (path.as_str(), path.strip_prefix(DEPENDENCIES_PATH)) {
            ("predicate.runDetails.builder.version.shipmatrix", _) => "tool.version",
            ("predicate.runDetails.builder.version.build", _) => "tool.build",
            (_, Some("[0].digest.gitCommit")) => "source.commit",
            (_, Some("[0].digest.shipmatrixTree")) => "source.tree",
            (_, Some("[1].digest.sha256")) => "source.cargoLock",
            (_, Some(_)) if list_images(statement) != list_images(&expected) => "rows[].image",
            (_, Some(_)) => "lock.layers",
            _ if path.starts_with("subject") => "rows[].artifacts` or `documents",
            _ => return Err("is not the in-toto statement that shipmatrix writes"),
        }
        .into())
    };
    list_differing_fields("", statement, &expected).iter().map(to_matrix_field).collect()
}

fn list_images(statement: &Value) -> Vec<&Value> {
    let dependencies = iterate_array(&statement["predicate"]["buildDefinition"]["resolvedDependencies"]);
    dependencies.filter(|dependency| dependency["name"] == "build image").collect()
}

fn iterate_array(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn get_property<'a>(component: &'a Value, name: &str) -> &'a str {
    let property = iterate_array(&component["properties"]).find(|property| property["name"] == name);
    property.and_then(|property| property["value"].as_str()).unwrap_or_default()
}

/// The fields of MATRIX.json that the SBOM contradicts.
fn compare_sbom(sbom: &Value, matrix: &ReleaseRecord, rows: &[Row]) -> Result<Vec<String>, &'static str> {
    if sbom["bomFormat"] != "CycloneDX" {
        return Err("is not a CycloneDX SBOM: it has no `bomFormat`");
    }
    if sbom["serialNumber"] != documents::compute_serial_number(sbom) {
        return Err("has a `serialNumber` that is not the hash of its content");
    }
    let (root, app) = (&sbom["metadata"]["component"], &matrix.recipe.app);
    let mut claims = vec![
        ("name", root["name"] == matrix.name),
        ("version", root["version"] == matrix.version),
        ("recipe.app.description", root["description"] == json!(app.description)),
        ("recipe.app.publisher", root["publisher"] == json!(app.publisher)),
        ("recipe.app.copyright", root["copyright"] == json!(app.copyright)),
        ("tool.version", sbom["metadata"]["tools"]["components"][0]["version"] == matrix.tool.version),
    ];
    for row in rows {
        let is_in_row =
            |component: &&Value| get_property(component, "shipmatrix:rows").split(' ').any(|id| id == row.id.as_str());
        let components: Vec<_> = iterate_array(&sbom["components"]).filter(is_in_row).collect();
        let normalize_name = |name: &str| name.replace('_', "-");
        let has_component = |name: &str| {
            components
                .iter()
                .any(|component| component["name"].as_str().map(normalize_name) == Some(normalize_name(name)))
        };
        claims.push(("recipe.engine.package", has_component(&row.engine.package)));
        claims.push(("recipe.rows.*.native", row.native.iter().all(|path| has_component(get_file_name(path)))));
        if matrix.rows.iter().any(|record| record.id == row.id && !record.artifacts.is_empty()) {
            let has_git_crate =
                components.iter().any(|component| get_property(component, "shipmatrix:origin").starts_with("git "));
            claims.push(("recipe.gates.dependencies", row.gates.dependencies == Dependencies::Any || !has_git_crate));
            claims.push(("recipe.gates.deny-crates", !row.gates.deny_crates.iter().any(|name| has_component(name))));
        }
    }
    Ok(claims.into_iter().filter(|(_, is_true)| !is_true).map(|(field, _)| field.into()).collect())
}
