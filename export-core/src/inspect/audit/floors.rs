//! The minimum system versions of a binary, their causes, and the systems that they exclude.

use crate::binary::{VersionFamily, VersionRequirement, parse_version};
use serde::Serialize;
use std::collections::BTreeSet;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct MinimumVersion {
    pub name: VersionFamily,
    pub version: String,
    /// The symbols, libraries or headers that require this version.
    pub set_by: Vec<String>,
    /// Well-known systems that have an older one.
    pub shuts_out: Vec<&'static str>,
}

/// The glibc, GLIBCXX and CXXABI of each. Those of RHEL are also those of its rebuilds.
const DISTRIBUTIONS: [(&str, [&str; 3]); 12] = [
    ("RHEL 7", ["2.17", "3.4.19", "1.3.7"]),
    ("Ubuntu 18.04", ["2.27", "3.4.25", "1.3.11"]),
    ("Debian 10", ["2.28", "3.4.25", "1.3.11"]),
    ("RHEL 8", ["2.28", "3.4.25", "1.3.11"]),
    ("Ubuntu 20.04", ["2.31", "3.4.28", "1.3.12"]),
    ("Debian 11", ["2.31", "3.4.28", "1.3.12"]),
    ("RHEL 9", ["2.34", "3.4.29", "1.3.13"]),
    ("Ubuntu 22.04", ["2.35", "3.4.30", "1.3.13"]),
    ("Debian 12", ["2.36", "3.4.30", "1.3.13"]),
    ("Ubuntu 24.04", ["2.39", "3.4.33", "1.3.15"]),
    ("RHEL 10", ["2.39", "3.4.33", "1.3.15"]),
    ("Debian 13", ["2.41", "3.4.33", "1.3.15"]),
];

const WINDOWS: [(&str, &str); 3] = [("Windows 7", "6.1"), ("Windows 8", "6.2"), ("Windows 8.1", "6.3")];

/// Well-known systems, each with its version of `family`.
fn list_systems(family: VersionFamily) -> Vec<(&'static str, &'static str)> {
    match family {
        VersionFamily::Glibc | VersionFamily::Glibcxx | VersionFamily::Cxxabi => {
            DISTRIBUTIONS.map(|(name, row)| (name, row[family as usize])).into()
        }
        VersionFamily::Windows => WINDOWS.into(),
        VersionFamily::Macos | VersionFamily::Ios => Vec::new(),
    }
}

/// One floor for each family, at the newest version needed.
pub fn compute_floors(requirements: &[VersionRequirement]) -> Vec<MinimumVersion> {
    let compute_floor = |name: VersionFamily| {
        let list_requirements = || requirements.iter().filter(move |requirement| requirement.family == name);
        let version =
            list_requirements().map(|requirement| &requirement.version).max_by_key(|version| parse_version(version))?;
        let set_by = list_requirements()
            .filter(|requirement| requirement.version == *version)
            .filter_map(|requirement| requirement.required_by.clone());
        let older = list_systems(name)
            .into_iter()
            .filter(|(_, system_version)| parse_version(system_version) < parse_version(version));
        Some(MinimumVersion {
            name,
            version: version.clone(),
            set_by: Vec::from_iter(BTreeSet::from_iter(set_by)),
            shuts_out: older.map(|(system, _)| system).collect(),
        })
    };
    BTreeSet::from_iter(requirements.iter().map(|requirement| requirement.family))
        .into_iter()
        .filter_map(compute_floor)
        .collect()
}
