//! The CycloneDX bill of materials, for all of the recipe's rows.

use crate::host::{Edges, read_locked_packages};
use crate::release_directory::get_current_tool;
use crate::source::project::Project;
use crate::stages::notices::list_toolchain_runtimes;
use crate::stages::payload::Payloads;
use cargo_metadata::{DependencyKind, Package};
use serde_json::{Value, json};
use shipmatrix_model::credentials::redact_json;
use shipmatrix_model::plan::ReleasePlan;
use shipmatrix_model::{Digest, Result};
use std::collections::{BTreeMap, BTreeSet};

const APP: &str = "app";

/// Components by their `bom-ref`, and what each depends on.
#[derive(Default)]
struct Sbom {
    components: BTreeMap<String, Value>,
    dependencies: BTreeMap<String, BTreeSet<String>>,
}

pub fn create_sbom(project: &Project, payloads: &Payloads) -> Result<Value> {
    let mut sbom = Sbom::default();
    sbom.add_crates(project)?;
    sbom.add_other_components(&project.plan, payloads);
    let app = &project.plan.recipe.app;
    let root = json!({"type": "application", "bom-ref": APP, "name": app.name, "version": project.plan.version, "description": app.description, "publisher": app.publisher, "copyright": app.copyright});
    let mut document = json!({
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "version": 1,
        "metadata": {
            "tools": {"components": [{"type": "application", "name": "shipmatrix", "version": get_current_tool().version}]},
            "component": remove_nulls(root),
        },
        "components": Vec::from_iter(sbom.components.into_values()),
        "dependencies": Vec::from_iter(sbom.dependencies.iter().map(|(from, to)| json!({"ref": from, "dependsOn": to}))),
    });
    redact_json(&mut document);
    document["serialNumber"] = compute_serial_number(&document).into();
    Ok(document)
}

/// A UUID of version 8, whose bits are application-defined: here a hash of all other fields of `sbom`.
pub fn compute_serial_number(sbom: &Value) -> String {
    let fields: BTreeMap<_, _> =
        sbom.as_object().into_iter().flatten().filter(|(key, _)| *key != "serialNumber").collect();
    let hash = Digest::from_bytes(serde_json::to_vec(&fields).expect("JSON values serialize")).to_string();
    format!("urn:uuid:{}-{}-8{}-8{}-{}", &hash[..8], &hash[8..12], &hash[12..15], &hash[15..18], &hash[18..30])
}

impl Sbom {
    fn add_component(&mut self, reference: &str, mut component: Value) {
        component["bom-ref"] = reference.into();
        self.components.entry(reference.into()).or_insert(remove_nulls(component));
    }

    fn add_to_app(&mut self, reference: String, component: Value) {
        self.add_component(&reference, component);
        self.dependencies.entry(APP.into()).or_default().insert(reference);
    }

    /// A crate that only runs during the build is in the scope `excluded`.
    fn add_crates(&mut self, Project { workspace, plan }: &Project) -> Result<()> {
        let locked = read_locked_packages(workspace.metadata.workspace_root.join("Cargo.lock").as_ref())?;
        let checksums: BTreeMap<_, _> = locked
            .into_iter()
            .map(|package| ((package.name, package.version, package.source), package.checksum))
            .collect();

        let (mut built, mut linked_into) = (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
        for row in plan.list_shipped_code() {
            built.extend(
                workspace.list_row_packages(row, Edges::Built)?.into_iter().map(|package| (&package.id, package)),
            );
            workspace
                .list_row_packages(row, Edges::Linked)?
                .iter()
                .for_each(|package| linked_into.entry(&package.id).or_default().push(row.id.as_str()));
        }
        for package in built.values() {
            let source = package.source.as_ref().map(|source| source.repr.clone());
            let checksum =
                checksums.get(&(package.name.to_string(), package.version.clone(), source)).cloned().flatten();
            let linked = linked_into.get(&package.id);
            let component = json!({
                "type": "library",
                "name": package.name,
                "version": package.version,
                "scope": if linked.is_some() { "required" } else { "excluded" },
                "purl": is_public(package).then(|| get_reference(package)),
                "hashes": checksum.map(format_hashes),
                "licenses": package.license.as_deref().map(format_licenses),
                "properties": format_properties([("origin", Some(describe_origin(package))), ("rows", linked.map(|rows| rows.join(" ")))]),
            });
            match workspace.is_member(package)
                && plan.list_rows().any(|row| row.engine.package == package.name.as_str())
            {
                true => self.add_to_app(get_reference(package), component),
                false => self.add_component(&get_reference(package), component),
            }
        }
        for node in workspace
            .metadata
            .resolve
            .iter()
            .flat_map(|resolve| &resolve.nodes)
            .filter(|node| built.contains_key(&node.id))
        {
            let used = node
                .deps
                .iter()
                .filter(|edge| edge.dep_kinds.iter().any(|info| info.kind != DependencyKind::Development));
            let dependencies = used.filter_map(|edge| built.get(&edge.pkg)).map(|package| get_reference(package));
            self.dependencies.insert(get_reference(built[&node.id]), dependencies.collect());
        }
        Ok(())
    }

    /// The launcher, the toolchain's run time, native files, and the assets that have a licence.
    fn add_other_components(&mut self, plan: &ReleasePlan, payloads: &Payloads) {
        for linked in &payloads.attribution.launcher_crates {
            let (name, version) = (&linked.name, &linked.version);
            let component = json!({
                "type": "library",
                "name": name,
                "version": version,
                "purl": (!name.starts_with("shipmatrix-")).then(|| format_purl(name, version)),
                "licenses": linked.license.as_deref().map(format_licenses),
                "properties": format_properties([("origin", Some("launcher".into()))]),
            });
            self.add_to_app(format!("launcher:{name}@{version}"), component);
        }
        for (name, license, _) in list_toolchain_runtimes(&Vec::from_iter(plan.list_rows().cloned())) {
            let origin = format_properties([("origin", Some("toolchain".into()))]);
            self.add_to_app(
                format!("toolchain:{name}"),
                json!({"type": "library", "name": name, "licenses": format_licenses(license), "properties": origin}),
            );
        }
        for row in plan.list_rows() {
            for file in &payloads.rows[&row.id].native {
                let properties =
                    format_properties([("origin", Some("native".into())), ("rows", Some(row.id.to_string()))]);
                let component = json!({"type": "file", "name": file.path, "hashes": format_hashes(file.sha256), "properties": properties});
                self.add_to_app(format!("native:{}/{}", row.id, file.path), component);
            }
        }
        // One component for each credit, as a game may have 100,000 files.
        let mut credits = BTreeMap::<_, Vec<_>>::new();
        for asset in &payloads.attribution.assets {
            credits.entry((&asset.license, &asset.author, &asset.source)).or_default().push(&asset.path);
        }
        for ((license, author, source), paths) in credits {
            let name =
                if paths.len() == 1 { paths[0].clone() } else { format!("{} and {} more", paths[0], paths.len() - 1) };
            let component = json!({
                "type": "data",
                "name": name,
                "authors": author.as_ref().map(|author| [json!({"name": author})]),
                "licenses": license.as_deref().map(format_licenses),
                "properties": format_properties([("origin", Some("assets".into())), ("source", source.clone())]),
            });
            self.add_to_app(format!("assets:{}", paths[0]), component);
        }
    }
}

fn is_public(package: &Package) -> bool {
    package.source.as_ref().is_some_and(|source| source.is_crates_io())
}

/// Never the address of a repository or a registry: it may be private, or hold a token.
fn describe_origin(package: &Package) -> String {
    match package.source.as_ref().map(|source| source.repr.as_str()) {
        None => "path".into(),
        Some(git) if git.starts_with("git+") => {
            format!("git {}", git.rsplit_once('#').map_or("", |(_, commit)| commit))
        }
        Some(_) => if is_public(package) { "public registry" } else { "private registry" }.into(),
    }
}

fn get_reference(package: &Package) -> String {
    match is_public(package) {
        true => format_purl(&package.name, &package.version.to_string()),
        false => format!("{}:{}@{}", describe_origin(package).replace(' ', "-"), package.name, package.version),
    }
}

fn format_purl(name: &str, version: &str) -> String {
    format!("pkg:cargo/{name}@{}", version.replace('+', "%2B"))
}

fn format_hashes(sha256: impl serde::Serialize) -> Value {
    json!([{"alg": "SHA-256", "content": sha256}])
}

/// As an SPDX expression where it is one, or can be made one, as `MIT/Apache-2.0` can.
fn format_licenses(declared: &str) -> Value {
    let expression = spdx::Expression::canonicalize(declared).ok().flatten().unwrap_or_else(|| declared.into());
    match spdx::Expression::parse(&expression) {
        Ok(_) => json!([{"expression": expression}]),
        Err(_) => json!([{"license": {"name": declared}}]),
    }
}

fn format_properties<const N: usize>(values: [(&str, Option<String>); N]) -> Value {
    values
        .into_iter()
        .filter_map(|(name, value)| Some(json!({"name": format!("shipmatrix:{name}"), "value": value?})))
        .collect()
}

/// The schema has no nulls: an unknown value is omitted.
fn remove_nulls(mut object: Value) -> Value {
    object.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
    object
}
