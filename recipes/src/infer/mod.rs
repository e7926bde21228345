//! Fills in what a written recipe leaves out, from Cargo's metadata and the project's directory.

mod assets;
mod defaults;
pub mod known_crates;
pub mod starter;

use crate::parse::rust_version;
use crate::parse::text::suggest_spelling;
use crate::parse::validate::validate_recipe;
use cargo_metadata::{Metadata, Package as CargoPackage};
use defaults::create_default_recipe;
use known_crates::match_known_crates;
use serde::Serialize;
use shipmatrix_model::recipe::{Engine, Recipe, SmokeKind, Written, apply_overrides, written};
use shipmatrix_model::text::collapse_whitespace;
use shipmatrix_model::{Error, ErrorCode, Layout, Os, Result, Row};
use std::collections::BTreeSet;
use std::{fs, path::Path};

pub struct CargoProject<'a> {
    /// The recipe's directory.
    pub directory: &'a Path,
    pub metadata: &'a Metadata,
    pub default_rust: &'a str,
    /// The crates that building a row's engine compiles.
    pub list_built_packages: &'a dyn Fn(&Row) -> Result<Vec<&'a CargoPackage>>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Binary<'a> {
    pub package: &'a str,
    pub bin: &'a str,
    pub required_features: &'a [String],
    #[serde(skip)]
    cargo: &'a CargoPackage,
    /// The directory of its main file.
    #[serde(skip)]
    source_directory: &'a Path,
}

/// Every binary of the workspace.
pub fn list_binaries(metadata: &Metadata) -> Vec<Binary<'_>> {
    let mut binaries = Vec::new();
    for cargo in metadata.workspace_packages() {
        binaries.extend(cargo.targets.iter().filter(|target| target.is_bin()).map(|target| Binary {
            package: &cargo.name,
            bin: &target.name,
            required_features: &target.required_features,
            cargo,
            source_directory: target.src_path.parent().unwrap_or(&target.src_path).as_std_path(),
        }));
    }
    binaries.sort_by_key(|binary| (binary.package, binary.bin));
    binaries
}

impl CargoProject<'_> {
    pub fn resolve_recipe(&self, written: &Written) -> Result<Recipe> {
        let written_engine = written.engine.clone().unwrap_or_default();
        let binary = self.select_binary(written_engine.package.as_deref(), written_engine.bin.as_deref())?;
        let mut defaults = self.create_defaults(&binary, written);
        let draft = apply_overrides(&defaults, written);

        let (mut packages, mut system_packages) = (Vec::new(), BTreeSet::new());
        for row in validate_recipe(&draft)? {
            self.select_binary(Some(&row.engine.package), Some(&row.engine.bin))?;
            let built = (self.list_built_packages)(&row)?;
            let needed = match_known_crates(&built).flat_map(|(known, _)| &known.system_packages);
            // Other systems use the host's tools, and none of Linux's libraries.
            system_packages.extend(needed.filter(|name| row.os == Os::Linux || Engine::is_build_tool(name)).cloned());
            packages.extend(built);
        }
        let minimum_rust = packages.iter().filter_map(|package| package.rust_version.as_ref()).max();
        if written.toolchain.as_ref().is_none_or(|toolchain| toolchain.rust.is_none()) {
            let workspace = self.metadata.workspace_root.as_std_path();
            defaults.toolchain.rust =
                rust_version::infer_rust_version(self.directory, workspace, minimum_rust, self.default_rust)?;
        }
        if packages.iter().any(|package| has_git_build_script(package)) {
            system_packages.insert("git".into());
        }
        defaults.engine.system_packages = system_packages.into_iter().collect();

        let written_smoke = written.smoke.clone().unwrap_or_default();
        let known_crates: Vec<_> = match_known_crates(&packages).map(|(known, _)| known).collect();
        let implies_smoke = |kind| known_crates.iter().any(|known| known.smoke == Some(kind));
        let (is_windowed, has_self_test) = (implies_smoke(SmokeKind::Window), implies_smoke(SmokeKind::SelfTest));
        defaults.smoke.kind = match written_smoke {
            written::Smoke { kind: Some(kind), .. } => kind,
            written::Smoke { stdout: Some(_), .. } => SmokeKind::Command,
            written::Smoke { scenario: Some(_), .. } => SmokeKind::SelfTest,
            _ if has_self_test => SmokeKind::SelfTest,
            _ if is_windowed => SmokeKind::Window,
            _ => SmokeKind::Command,
        };
        defaults.smoke.args = match defaults.smoke.kind {
            SmokeKind::Command if written_smoke.kind.is_none() => vec!["--help".into()],
            SmokeKind::SelfTest if is_windowed => vec!["--headless".into()],
            _ => Vec::new(),
        };
        defaults.smoke.fail_on = known_crates.iter().filter_map(|known| known.missing_asset.clone()).collect();

        defaults.payload.include =
            assets::infer_asset_paths(self.directory, binary.source_directory, is_windowed || has_self_test);
        let resolved = apply_overrides(&defaults, written);
        let has_content =
            !resolved.payload.include.is_empty() || !resolved.cook.is_empty() || resolved.components.is_some();
        defaults.matrix.layout = if has_content { Layout::Single } else { Layout::Folder };
        Ok(apply_overrides(&defaults, written))
    }

    /// The one binary that matches; if several do, the one that `cargo run` would take in the recipe's directory.
    fn select_binary(&self, package: Option<&str>, bin: Option<&str>) -> Result<Binary<'_>> {
        let mut candidates = list_binaries(self.metadata);
        let format_list = |binaries: &[Binary]| {
            binaries.iter().map(|binary| format!("\n  {} (package {})", binary.bin, binary.package)).collect()
        };
        let all_binaries: String = format_list(&candidates);
        let suggestion = bin
            .or(package)
            .and_then(|name| suggest_spelling(name, candidates.iter().flat_map(|binary| [binary.bin, binary.package])));
        candidates.retain(|binary| {
            package.is_none_or(|name| name == binary.package) && bin.is_none_or(|name| name == binary.bin)
        });
        let preferences: [&dyn Fn(&Binary) -> bool; 3] = [
            &|binary| binary.cargo.manifest_path.parent().is_some_and(|parent| parent == self.directory),
            &|binary| self.metadata.workspace_default_members.contains(&binary.cargo.id),
            &|binary| binary.cargo.default_run.as_deref() == Some(binary.bin),
        ];
        for is_preferred in preferences {
            if candidates.iter().any(is_preferred) {
                candidates.retain(is_preferred);
            }
        }
        match candidates.len() {
            1 => Ok(candidates.remove(0)),
            0 if all_binaries.is_empty() => Err(Error::input(ErrorCode::NoBinary, "the Cargo workspace has no binary")
                .with_hint("shipmatrix ships a `[[bin]]` target, such as src/main.rs")),
            0 => {
                let criteria =
                    [package.map(|name| format!("package `{name}`")), bin.map(|name| format!("bin `{name}`"))];
                let criteria = criteria.into_iter().flatten().collect::<Vec<_>>().join(" and ");
                let mut error = Error::input(
                    ErrorCode::NoBinary,
                    format!("no binary matches {criteria}; there are:{all_binaries}"),
                );
                error.hint = suggestion;
                Err(error)
            }
            _ => Err(Error::input(
                ErrorCode::SeveralBinaries,
                format!("the workspace has several binaries:{}", format_list(&candidates)),
            )
            .with_hint("choose one with `[engine] bin` in shipmatrix.toml, or `shipmatrix init --bin NAME`")),
        }
    }

    fn create_defaults(&self, binary: &Binary, written: &Written) -> Recipe {
        let name = written.app.as_ref().and_then(|app| app.name.clone()).unwrap_or_else(|| binary.bin.into());
        let strip_email = |author: &String| author.split('<').next().unwrap_or_default().trim().to_owned();
        let mut recipe = create_default_recipe(self.directory, name, self.default_rust.into());
        recipe.app.publisher = binary.cargo.authors.first().map(strip_email).filter(|name| !name.is_empty());
        recipe.app.description = binary.cargo.description.as_deref().map(collapse_whitespace);
        recipe.engine.package = binary.package.into();
        recipe.engine.bin = binary.bin.into();
        recipe.engine.features = binary.required_features.to_vec();
        recipe
    }
}

/// The recipe for a prebuilt engine called `name`, for which there is no Cargo metadata.
pub fn resolve_recipe_without_cargo(written: &Written, directory: &Path, name: &str, default_rust: &str) -> Recipe {
    let name = written.app.as_ref().and_then(|app| app.name.clone()).unwrap_or_else(|| name.into());
    let mut defaults = create_default_recipe(directory, name, default_rust.into());
    defaults.payload.include = assets::infer_asset_paths(directory, directory, false);
    if apply_overrides(&defaults, written).payload.include.is_empty() {
        defaults.matrix.layout = Layout::Folder;
    }
    apply_overrides(&defaults, written)
}

/// A build script that finds no git usually continues with "unknown", so this cannot wait for an error.
fn has_git_build_script(package: &CargoPackage) -> bool {
    let mut scripts = package.targets.iter().filter(|target| package.source.is_none() && target.is_custom_build());
    scripts.any(|script| fs::read_to_string(&script.src_path).is_ok_and(|text| text.contains("\"git\"")))
}
