//! The packages that a Cargo.lock pins.

use cargo_metadata::semver::Version;
use serde::Deserialize;
use shipmatrix_model::{ErrorCode, Result};
use shipmatrix_recipes::parse_toml;
use std::path::Path;

#[derive(Deserialize)]
pub struct LockedPackage {
    pub name: String,
    pub version: Version,
    pub source: Option<String>,
    pub checksum: Option<String>,
}

pub fn read_locked_packages(path: &Path) -> Result<Vec<LockedPackage>> {
    #[derive(Deserialize)]
    struct Lock {
        package: Vec<LockedPackage>,
    }
    Ok(parse_toml::<Lock>(&fs_err::read_to_string(path)?, path, ErrorCode::StaleCargoLock)?.package)
}
