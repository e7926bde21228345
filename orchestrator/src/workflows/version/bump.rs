//! Changes a project's version. Only the characters of each version are replaced, so a manifest keeps its formatting.

use crate::host::{Cargo, LockedPackage, read_locked_packages};
use crate::source::SourceListing;
use cargo_metadata::semver::{Version, VersionReq};
use cargo_metadata::{Metadata, Package};
use fs_err as fs;
use shipmatrix_cache::Cache;
use shipmatrix_model::paths::get_file_name;
use shipmatrix_model::{Error, ErrorCode, Result};
use shipmatrix_recipes::{parse_toml, read_optional_text};
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

pub struct Bump {
    /// The new text of each manifest that changes.
    manifests: BTreeMap<PathBuf, String>,
    locks: Vec<PathBuf>,
}

type Edit = (Range<usize>, String);

impl Bump {
    /// Computes the edits that give the workspace member `package_name` the version `new`.
    pub fn new(metadata: &Metadata, package_name: &str, listing: &SourceListing, new: &Version) -> Result<Self> {
        let members = metadata.workspace_packages();
        let engine: &Package = members.iter().find(|member| member.name == package_name).expect("a workspace member");
        let old = &engine.version;
        if new == old {
            return Err(Error::input(ErrorCode::SameVersion, format!("the version is {old} already")));
        }
        let (version_manifest, keys, bumped) = if inherits_version(engine.manifest_path.as_ref())? {
            let mut inheriting_members = Vec::new();
            for member in members {
                inheriting_members.extend(inherits_version(member.manifest_path.as_ref())?.then_some(member));
            }
            (metadata.workspace_root.join("Cargo.toml"), &["workspace", "package", "version"][..], inheriting_members)
        } else {
            (engine.manifest_path.clone(), &["package", "version"][..], vec![engine])
        };
        let directories: Vec<_> =
            bumped.iter().filter_map(|package| package.manifest_path.parent()?.canonicalize().ok()).collect();
        let names: Vec<_> = bumped.iter().map(|package| package.name.as_str()).collect();

        let mut bump = Self { manifests: BTreeMap::new(), locks: Vec::new() };
        let mut has_version = false;
        for name in listing.paths.iter().filter(|path| get_file_name(path) == "Cargo.toml" && !path.starts_with("../"))
        {
            let path = listing.root.join(name);
            let mut text = read_optional_text(&path).ok().flatten().unwrap_or_default();
            // A template or a test's invalid manifest belongs to no workspace.
            let Ok(table) = DeTable::parse(&text) else { continue };
            let root = DeValue::Table(table.into_inner());
            let mut edits = Vec::new();
            visit_requirements(
                &root,
                path.parent().expect("a file has a directory"),
                &directories,
                &mut |requirement| {
                    let old_requirement = requirement.get_ref().as_str().unwrap_or_default();
                    edits.extend(
                        update_requirement(old_requirement, old, new)
                            .map(|updated| create_edit(&text, requirement, &updated)),
                    );
                },
            );
            if path.canonicalize().ok() == version_manifest.canonicalize().ok() {
                let version = keys[1..].iter().fold(root.get(keys[0]), |table, key| table?.get_ref().get(*key));
                has_version = version.is_some();
                edits.extend(version.map(|version| create_edit(&text, version, &new.to_string())));
            }
            drop(root);
            edits.sort_by_key(|(span, _)| std::cmp::Reverse(span.start));
            edits.iter().for_each(|(span, replacement)| text.replace_range(span.clone(), replacement));
            // Git may ignore a lock that Cargo still reads.
            let lock = path.with_file_name("Cargo.lock");
            bump.locks.extend(pins_any_package(&lock, &names, old).then_some(lock));
            bump.manifests.extend((!edits.is_empty()).then_some((path, text)));
        }
        if !has_version {
            return Err(Error::input(
                ErrorCode::BadVersion,
                format!("{version_manifest} has no `{}` to change", keys.join(".")),
            )
            .with_hint(format!("add `version = \"{old}\"` there")));
        }
        Ok(bump)
    }

    pub fn list_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.manifests.keys().chain(&self.locks)
    }

    /// Changes every file, or none.
    pub fn write_files(&self, cache: &Cache) -> Result<()> {
        let read_file = |path| Ok((path, fs::read(path)?));
        let original_contents: BTreeMap<&PathBuf, _> = self.list_files().map(read_file).collect::<Result<_>>()?;
        // Written in place, since a manifest may be a link or have a mode of its own.
        let result = self.manifests.iter().try_for_each(|(path, text)| fs::write(path, text)).map_err(Error::from);
        let update_lock =
            |lock: &PathBuf| Cargo::new(lock.parent().expect("a file has a directory"), cache)?.update_lockfile();
        result.and_then(|()| self.locks.iter().try_for_each(update_lock)).or_else(|error| {
            let mut changed =
                original_contents.iter().filter(|(path, bytes)| fs::read(path).ok().as_ref() != Some(bytes));
            changed.try_for_each(|(path, bytes)| fs::write(path, bytes))?;
            Err(error.with_hint("no file was changed; fix the error, then rerun `shipmatrix bump`"))
        })
    }
}

fn inherits_version(manifest: &Path) -> Result<bool> {
    let table: toml::Table =
        parse_toml(&read_optional_text(manifest)?.unwrap_or_default(), manifest, ErrorCode::CargoFailed)?;
    Ok(table.get("package").and_then(|package| package.get("version")).is_some_and(toml::Value::is_table))
}

/// Visits the `version` of each dependency, at any depth, whose `path` is one of `targets`.
fn visit_requirements(
    value: &DeValue,
    directory: &Path,
    targets: &[PathBuf],
    visit: &mut dyn FnMut(&Spanned<DeValue>),
) {
    let Some(table) = value.as_table() else { return };
    let target = value.get("path").and_then(|path| directory.join(path.get_ref().as_str()?).canonicalize().ok());
    match value.get("version") {
        Some(version) if target.is_some_and(|target| targets.contains(&target)) => visit(version),
        _ => table.values().for_each(|inner| visit_requirements(inner.get_ref(), directory, targets, visit)),
    }
}

/// The replacement for a requirement on `old`; `None` if it needs no change.
fn update_requirement(requirement: &str, old: &Version, new: &Version) -> Option<String> {
    let format_without_build = |version: &Version| Version { build: Default::default(), ..version.clone() }.to_string();
    let number = requirement.trim_start_matches(['=', '^', '~', ' ']);
    if number == format_without_build(old) {
        return Some(requirement.replace(number, &format_without_build(new)));
    }
    VersionReq::parse(requirement).is_ok_and(|requirement| !requirement.matches(new)).then(|| format_without_build(new))
}

fn create_edit(text: &str, value: &Spanned<DeValue>, new: &str) -> Edit {
    let quote = if text[value.span()].starts_with('\'') { '\'' } else { '"' };
    (value.span(), format!("{quote}{new}{quote}"))
}

/// Whether a Cargo.lock has one of these local packages.
fn pins_any_package(lock: &Path, names: &[&str], version: &Version) -> bool {
    let is_bumped = |package: &LockedPackage| {
        package.source.is_none() && package.version == *version && names.contains(&package.name.as_str())
    };
    read_locked_packages(lock).is_ok_and(|packages| packages.iter().any(is_bumped))
}
