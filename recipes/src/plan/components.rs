//! Which packages are wasm components, and the order in which an engine loads them.

use crate::parse::text::suggest_spelling;
use cargo_metadata::{DependencyKind, Metadata, Package};
use serde_json::json;
use shipmatrix_model::paths::join_relative_path;
use shipmatrix_model::plan::WasmComponent;
use shipmatrix_model::recipe::Components;
use shipmatrix_model::{Error, ErrorCode, Result};

fn find_cdylib_name(package: &Package) -> Option<&str> {
    package.targets.iter().find(|target| target.is_cdylib()).map(|target| target.name.as_str())
}

fn depends_on(package: &Package, name: &str) -> bool {
    package.dependencies.iter().any(|dependency| dependency.name == name && dependency.kind == DependencyKind::Normal)
}

/// The named packages in the recipe's order; then those of `depending-on`, sorted by name and then by dependency.
pub fn list_components(settings: &Components, metadata: &Metadata) -> Result<Vec<WasmComponent>> {
    let mut candidates: Vec<_> =
        metadata.workspace_packages().into_iter().filter(|package| find_cdylib_name(package).is_some()).collect();
    candidates.sort_by_key(|package| package.name.as_str());
    let mut selected = Vec::new();
    for name in &settings.packages {
        let index = candidates.iter().position(|package| package.name == name.as_str());
        let index = index.ok_or_else(|| {
            create_unknown_package_error(
                "packages",
                name,
                "a `cdylib` of the workspace, or is named twice",
                &candidates,
            )
        })?;
        selected.push(candidates.remove(index));
    }
    candidates.retain(|package| settings.depending_on.as_ref().is_some_and(|name| depends_on(package, name)));
    while !candidates.is_empty() {
        let is_ready = |package: &&Package| !candidates.iter().any(|other| depends_on(package, &other.name));
        selected.push(candidates.remove(candidates.iter().position(is_ready).unwrap_or(0)));
    }
    if selected.is_empty() {
        return Err(Error::input(ErrorCode::BadRecipe, "[components] finds no package")
            .with_hint("name `cdylib`s of the workspace in `packages`, or a crate that they use in `depending-on`"));
    }
    if let Some(name) =
        settings.config.keys().find(|name| !selected.iter().any(|package| package.name == name.as_str()))
    {
        return Err(create_unknown_package_error("config", name, "one of the components", &selected));
    }
    let to_component = |package: &Package| WasmComponent {
        name: package.name.to_string(),
        library: find_cdylib_name(package).expect("every candidate is a cdylib").into(),
        path: join_relative_path(&settings.folder, &format!("{}.wasm", package.name)),
        version: package.version.to_string(),
        config: settings.config.get(package.name.as_str()).cloned().unwrap_or_else(|| json!({})),
    };
    Ok(selected.into_iter().map(to_component).collect())
}

fn create_unknown_package_error(key: &str, name: &str, expected: &str, packages: &[&Package]) -> Error {
    let mut error =
        Error::input(ErrorCode::BadRecipe, format!("[components] {key} has `{name}`, which is not {expected}"));
    error.hint = suggest_spelling(name, packages.iter().map(|package| package.name.as_str()));
    error
}
