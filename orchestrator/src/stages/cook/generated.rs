//! Content that shipmatrix itself writes.

use serde_json::json;
use shipmatrix_cache::{Cache, files};
use shipmatrix_export_core::ContentFile;
use shipmatrix_model::paths::{get_file_name, join_relative_path};
use shipmatrix_model::plan::{StepAction, StepPlan, WasmComponent};
use shipmatrix_model::{Digest, Result};
use std::collections::BTreeMap;

/// A content file with these bytes, which are stored in the cache.
pub fn create_generated_file(path: &str, bytes: &[u8], cache: &Cache) -> Result<ContentFile> {
    let sha256 = Digest::from_bytes(bytes);
    let source = cache.get_entry_path("generated-v1", sha256);
    if !files::hash_file(&source).is_ok_and(|(actual, _)| actual == sha256) {
        files::write_atomically(&source, bytes)?;
    }
    Ok(ContentFile { path: path.into(), source, size: bytes.len() as u64, sha256, executable: false })
}

/// Tells an engine which components to load, and in what order.
pub(super) fn create_components_manifest(
    directory: &str,
    steps: &[StepPlan],
    cooked: &BTreeMap<String, ContentFile>,
    cache: &Cache,
) -> Result<ContentFile> {
    let describe_component = |step: &StepPlan| {
        let StepAction::Component { component, .. } = &step.action else { return None };
        let WasmComponent { name, version, path, config, .. } = component;
        let (file, sha256) = (get_file_name(path), cooked[path].sha256);
        Some(json!({"name": name, "version": version, "file": file, "sha256": sha256, "config": config}))
    };
    let components: Vec<_> = steps.iter().filter_map(describe_component).collect();
    let json = crate::events::format_json(&json!({"format": 1, "components": components}));
    create_generated_file(&join_relative_path(directory, "manifest.json"), json.as_bytes(), cache)
}
