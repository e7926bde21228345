//! What well-known crates imply, read from `data/crates.toml`.

use cargo_metadata::Package;
use cargo_metadata::semver::VersionReq;
use serde::Deserialize;
use shipmatrix_model::recipe::SmokeKind;
use shipmatrix_model::recipe::written::Need;
use std::sync::LazyLock;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct KnownCrate {
    pub name: String,
    pub smoke: Option<SmokeKind>,
    #[serde(default)]
    pub system_packages: Vec<String>,
    pub missing_asset: Option<String>,
    pub apple_headers: Option<VersionReq>,
    pub web_script: Option<String>,
    pub web_needs: Option<Need>,
}

/// Each of `packages` that the table has, with its entry, in the table's order.
pub fn match_known_crates<'a>(packages: &[&'a Package]) -> impl Iterator<Item = (&'static KnownCrate, &'a Package)> {
    #[derive(Deserialize)]
    struct Table {
        crates: Vec<KnownCrate>,
    }
    static TABLE: LazyLock<Table> =
        LazyLock::new(|| toml::from_str(include_str!("../../data/crates.toml")).expect("crates.toml is valid"));
    TABLE.crates.iter().filter_map(|known| Some((known, *packages.iter().find(|package| *package.name == known.name)?)))
}
