//! The gates on crates and licences that the recipe sets.

use crate::host::Edges;
use crate::source::project::Workspace;
use crate::stages::notices::Component;
use crate::stages::payload::Attribution;
use shipmatrix_export_core::Content;
use shipmatrix_model::recipe::{Dependencies, Gates};
use shipmatrix_model::record::Gate;
use shipmatrix_model::{Result, Row};
use std::collections::BTreeSet;

/// The `limit` that the `dependencies` gate records.
pub fn format_dependency_limit(gates: &Gates) -> String {
    let denials: String = gates.deny_crates.iter().map(|name| format!(", not {name}")).collect();
    format!("{}{denials}", gates.dependencies)
}

pub fn evaluate_dependency_gate(row: &Row, workspace: &Workspace) -> Result<Option<Gate>> {
    let limits = &row.gates;
    if limits.deny_crates.is_empty() && limits.dependencies == Dependencies::Any {
        return Ok(None);
    }
    let built = workspace.list_row_packages(row, Edges::Built)?;
    let is_denied =
        |name: &str| limits.deny_crates.iter().any(|denied| denied.replace('_', "-") == name.replace('_', "-"));
    let denied = built.iter().filter(|package| is_denied(&package.name));
    let mut violations: Vec<_> =
        denied.map(|package| format!("{} {} is denied", package.name, package.version)).collect();
    let third_party: Vec<_> = built.iter().filter(|package| !workspace.is_member(package)).collect();
    for package in &third_party {
        let is_from_git = package.source.as_ref().is_some_and(|source| source.repr.starts_with("git+"));
        match limits.dependencies {
            Dependencies::NoGit if is_from_git => violations.push(format!("{} comes from git", package.name)),
            Dependencies::None => violations.push(format!("{} is a dependency", package.name)),
            Dependencies::NoGit | Dependencies::Any => {}
        }
    }
    Ok(Some(Gate::new(
        "dependencies",
        format!("{} crates", third_party.len()),
        format_dependency_limit(limits),
        &violations,
    )))
}

pub fn evaluate_license_gate(
    row: &Row,
    workspace: &Workspace,
    content: &Content,
    attribution: &Attribution,
) -> Result<Option<Gate>> {
    let Some(allowed) = &row.gates.licenses else { return Ok(None) };
    let linked = workspace.list_row_packages(row, Edges::Linked)?;
    let third_party = linked.into_iter().filter(|package| !workspace.is_member(package));
    let mut licenses: Vec<_> = third_party.map(|package| (package.name.as_str(), package.license.as_deref())).collect();
    licenses.extend(
        attribution.launcher_crates.iter().map(|component| (component.name.as_str(), component.license.as_deref())),
    );
    let assets = attribution.assets.iter().filter(|asset| content.find_file(&asset.path).is_some());
    licenses.extend(assets.map(|asset| (asset.path.as_str(), asset.license.as_deref())));
    let rejected =
        licenses.iter().filter(|(_, license)| !license.is_some_and(|license| Component::is_allowed(license, allowed)));
    let violations: BTreeSet<_> =
        rejected.map(|(name, license)| format!("{name} is under {}", license.unwrap_or("no stated licence"))).collect();
    let found: BTreeSet<_> = licenses.iter().filter_map(|(_, license)| *license).collect();
    Ok(Some(Gate::new("licenses", Vec::from_iter(found).join(", "), allowed.join(", "), &Vec::from_iter(violations))))
}
