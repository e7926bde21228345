//! The third-party crates that are linked, each with its license texts.

use crate::host::Edges;
use crate::source::Source;
use crate::source::project::Workspace;
use crate::stages::compile::EmbeddedProject;
use cargo_metadata::Package;
use serde::{Deserialize, Serialize};
use shipmatrix_cache::{Cache, files, memo};
use shipmatrix_model::{Result, Row, compute_cache_key};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use walkdir::WalkDir;

/// Deep enough for the C library that a `-sys` crate bundles, as in `vendor/zstd/LICENSE`.
const MAX_LICENSE_DEPTH: usize = 3;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Component {
    pub name: String,
    pub version: String,
    pub license: Option<String>,
    pub authors: Vec<String>,
    pub texts: Vec<String>,
}

/// The crates that the engines of `rows` link, excluding workspace members.
pub fn list_project_components<'a>(
    workspace: &Workspace,
    source: &Source,
    rows: impl IntoIterator<Item = &'a Row>,
) -> Result<BTreeSet<Component>> {
    let mut packages = BTreeMap::new();
    for row in rows {
        packages
            .extend(workspace.list_row_packages(row, Edges::Linked)?.into_iter().map(|package| (&package.id, package)));
    }
    let third_party = packages.into_values().filter(|package| !workspace.is_member(package));
    // A path dependency's directory may contain files that are not in the source.
    let is_source = |path: &Path| {
        source.to_source_path(path).is_ok_and(|source_path| source.get_file_metadata(&source_path).is_ok())
    };
    Ok(third_party.map(|package| read_component(package, |path| package.source.is_some() || is_source(path))).collect())
}

/// The launcher and what it links on `targets`.
pub fn list_launcher_components(
    launcher: &EmbeddedProject,
    targets: &[String],
    cache: &Cache,
) -> Result<BTreeSet<Component>> {
    if targets.is_empty() {
        return Ok(BTreeSet::new());
    }
    let tree = &launcher.tree;
    let key = compute_cache_key(&(env!("SHIPMATRIX_BUILD"), targets));
    memo::read_or_compute(&cache.get_entry_path("launcher-notices-v1", key), || {
        let workspace = Workspace::from_cargo(tree.cargo.clone(), &tree.source.root, cache, false)?;
        let packages = workspace.list_packages(&launcher.engine, targets, Edges::Linked)?;
        Ok(packages.into_iter().map(|package| read_component(package, |_| true)).collect())
    })
}

fn read_component(package: &Package, is_source: impl Fn(&Path) -> bool) -> Component {
    let directory = package.manifest_path.parent().expect("a file has a parent");
    let is_shipped_code = |entry: &walkdir::DirEntry| {
        entry.depth() == 0
            || !["examples", "tests", "benches", "target"].iter().any(|name| entry.file_name() == *name)
                && !entry.path().join("Cargo.toml").exists()
    };
    let walk = WalkDir::new(directory).max_depth(MAX_LICENSE_DEPTH).sort_by_file_name();
    let entries = walk.into_iter().filter_entry(is_shipped_code).flatten();
    let files =
        entries.filter(|entry| entry.file_type().is_file() && is_license_file(&entry.file_name().to_string_lossy()));
    let mut paths: Vec<_> = files.map(walkdir::DirEntry::into_path).collect();
    // `license-file` must not copy a host file from outside the crate.
    let declared_path = package.license_file().and_then(|path| path.canonicalize().ok());
    paths.extend(
        declared_path.filter(|path| directory.canonicalize().is_ok_and(|directory| path.starts_with(directory))),
    );
    paths.retain(|path| is_source(path));

    let mut texts: Vec<_> = paths.iter().map(|path| read_normalized_text(path)).collect();
    if !paths.iter().any(|path| path.parent() == Some(directory.as_std_path())) {
        texts.extend(package.license.iter().flat_map(|license| get_spdx_texts(license)));
    }
    let strip_email = |author: &String| author.split('<').next().unwrap_or_default().trim().to_owned();
    Component {
        name: package.name.to_string(),
        version: package.version.to_string(),
        license: package.license.clone(),
        authors: package.authors.iter().map(strip_email).filter(|name| !name.is_empty()).collect(),
        texts,
    }
}

pub fn is_license_file(name: &str) -> bool {
    let name = name.to_lowercase();
    let (stem, extension) = name.rsplit_once('.').unwrap_or((&name, ""));
    let is_text = matches!(extension, "" | "txt" | "md" | "rst" | "mit" | "bsd" | "apache" | "apache2" | "lib")
        || extension.starts_with(|character: char| character.is_ascii_digit());
    let prefixes = ["license", "licence", "unlicense", "copying", "copyright", "notice"];
    is_text && prefixes.iter().any(|prefix| stem.starts_with(prefix))
}

pub fn read_normalized_text(path: &Path) -> String {
    files::read_lossy(path).unwrap_or_default().replace("\r\n", "\n").trim_end().into()
}

/// The SPDX list's text of each license and exception in an expression.
pub fn get_spdx_texts(expression: &str) -> Vec<String> {
    let Ok(expression) = spdx::Expression::parse_mode(expression, spdx::ParseMode::LAX) else { return Vec::new() };
    let texts = expression.requirements().flat_map(|requirement| {
        let exception = requirement.req.addition.as_ref().and_then(|addition| addition.id());
        [requirement.req.license.id().map(|id| id.text()), exception.map(|id| id.text())]
    });
    texts.flatten().map(|text| text.trim_end().into()).collect()
}

impl Component {
    /// Whether an SPDX expression is satisfied by the licenses of `allowed`.
    pub fn is_allowed(license: &str, allowed: &[String]) -> bool {
        let is_listed = |requirement: &spdx::LicenseReq| {
            allowed.iter().any(|name| {
                [requirement.to_string(), requirement.license.to_string()]
                    .iter()
                    .any(|id| id.eq_ignore_ascii_case(name))
            })
        };
        spdx::Expression::parse_mode(license, spdx::ParseMode::LAX)
            .is_ok_and(|expression| expression.evaluate(is_listed))
    }
}
