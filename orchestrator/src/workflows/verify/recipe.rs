//! Compares a row of the recorded recipe with the row's artifacts.

use serde_json::{Value, json};
use shipmatrix_export_core::{Contents, Role};
use shipmatrix_model::credentials::redact_json;
use shipmatrix_model::paths::get_file_name;
use shipmatrix_model::record::{ReleaseRecord, RowRecord};
use shipmatrix_model::{ArtifactKind, Layout, Os, Package, Row};
use std::collections::BTreeSet;

/// The fields of MATRIX.json that the kinds and names of a row's artifacts do not match.
pub fn compare_artifact_list(matrix: &ReleaseRecord, record: &RowRecord, row: &Row) -> Vec<&'static str> {
    let is_linux = row.os == Os::Linux;
    let has_package = |package| is_linux && row.packages.contains(&package);
    let has_executable = row.layout == Layout::Single && matches!(row.os, Os::Linux | Os::Windows);
    let (has_appimage, has_runtime) = (has_package(Package::Appimage), row.appimage_runtime.is_some());
    let has_archive = has_package(Package::Archive) || !is_linux && row.os != Os::Ios;
    let expected_kinds = [
        (ArtifactKind::Executable, has_executable, "recipe.matrix.layout"),
        (ArtifactKind::Archive, has_archive, "recipe.matrix.packages"),
        (ArtifactKind::Prefix, has_package(Package::Prefix), "recipe.matrix.packages"),
        (ArtifactKind::Appimage, has_appimage && has_runtime, "recipe.matrix.packages"),
        (ArtifactKind::Appdir, has_appimage && !has_runtime, "recipe.matrix.packages"),
        (ArtifactKind::IosInputs, row.os == Os::Ios, "rows[].artifacts[].kind"),
        (ArtifactKind::Signature, row.os == Os::Windows && record.signed, "rows[].signed"),
    ];
    let has_kind = |kind| record.artifacts.iter().any(|artifact| artifact.kind == kind);
    let mismatches = expected_kinds.into_iter().filter(|(kind, is_expected, _)| has_kind(*kind) != *is_expected);
    let mut fields: Vec<_> = mismatches.map(|(_, _, field)| field).collect();

    let stem = format!("{}-{}-{}", matrix.name, matrix.version, row.id);
    let extension = if is_linux { ".tar.gz" } else { ".zip" };
    let get_expected_kind = |suffix: &str| match (suffix, suffix.strip_suffix(extension)) {
        ("" | ".exe", _) => (suffix.is_empty() == is_linux).then_some(ArtifactKind::Executable),
        (".AppImage", _) => Some(ArtifactKind::Appimage),
        (_, Some("")) => Some(if row.os == Os::Ios { ArtifactKind::IosInputs } else { ArtifactKind::Archive }),
        (_, Some("-prefix")) => Some(ArtifactKind::Prefix),
        (_, Some(".AppDir")) => Some(ArtifactKind::Appdir),
        (_, Some("-symbols")) => Some(ArtifactKind::Symbols),
        _ => suffix.ends_with(".authenticode").then_some(ArtifactKind::Signature),
    };
    if record.artifacts.iter().any(|file| file.path.strip_prefix(&stem).and_then(get_expected_kind) != Some(file.kind))
    {
        fields.push("rows[].artifacts[].kind");
    }
    fields
}

/// The fields of the recipe that one artifact's contents do not match.
pub fn compare_contents(matrix: &ReleaseRecord, row: &Row, contents: &Contents) -> Vec<&'static str> {
    let are_equal = |mut a: Value, mut b: Value| {
        [&mut a, &mut b].into_iter().for_each(redact_json);
        a == b
    };
    let mut field_checks =
        vec![("recipe.app.title", are_equal(json!(contents.app.title), json!(matrix.recipe.app.title)))];
    if matches!(row.os, Os::Linux | Os::Windows | Os::Macos) {
        let native_files = contents.files.iter().filter(|file| file.role == Role::Native);
        let native_names: BTreeSet<_> = native_files.map(|file| get_file_name(&file.path)).collect();
        field_checks.extend([
            ("recipe.launch.args", are_equal(json!(contents.args), json!(row.launch.args))),
            ("recipe.launch.env", are_equal(json!(contents.env), json!(row.launch.env))),
            ("recipe.rows.*.native", native_names == row.native.iter().map(|path| get_file_name(path)).collect()),
        ]);
    }
    // An engine that needs no launcher is exported identically under `folder` and `depot`.
    if matches!(row.os, Os::Linux | Os::Windows) && contents.binaries.iter().any(|binary| binary.role == Role::Launcher)
    {
        field_checks.push(("recipe.matrix.layout", contents.layout == row.layout));
    }
    field_checks.into_iter().filter(|(_, is_match)| !is_match).map(|(field, _)| field).collect()
}
