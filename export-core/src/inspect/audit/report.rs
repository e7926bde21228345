//! Audit reports for one binary and for a set of binaries.

use super::floors::{MinimumVersion, compute_floors};
use super::host_paths::find_host_paths;
use super::{allowlists, gates};
use crate::binary::{BinaryKind, Format, ParsedBinary, VersionFamily, parse_binary};
use crate::content::Role;
use crate::request::Binary;
use serde::Serialize;
use shipmatrix_model::paths::get_file_name;
use shipmatrix_model::record::Gate;
use shipmatrix_model::{ErrorCode, Os, Result};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// What the gates allow.
#[derive(Debug, Clone)]
pub struct Limits {
    pub glibc: String,
    pub engine_size: u64,
    /// In addition to the system's, and those that ship with the binary. A trailing `*` matches anything.
    pub libraries: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Report {
    /// Every file could be read, and passed every gate.
    pub ok: bool,
    pub files: Vec<FileReport>,
    pub unreadable: Vec<Unreadable>,
}

#[derive(Debug, Serialize)]
pub struct Unreadable {
    pub path: String,
    pub code: ErrorCode,
    pub message: String,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FileReport {
    /// `!/` separates the path of an archive or an export from that of its member.
    pub path: String,
    pub format: Format,
    pub archs: Vec<String>,
    pub kind: BinaryKind,
    pub size: u64,
    pub glibc: Option<String>,
    pub glibcxx: Option<String>,
    pub cxxabi: Option<String>,
    pub minimum_macos: Option<String>,
    pub minimum_windows: Option<String>,
    pub floors: Vec<MinimumVersion>,
    pub libraries: Vec<String>,
    /// Those that neither a clean system has, nor ship with the binary.
    pub unlisted_libraries: Vec<String>,
    pub flat_imports: Vec<String>,
    pub interpreter: Option<String>,
    pub rpaths: Vec<String>,
    pub hardening: BTreeMap<&'static str, bool>,
    pub host_paths: Vec<String>,
    /// Largest first.
    pub sections: Vec<SectionSize>,
    pub gates: Vec<Gate>,
}

#[derive(Debug, Serialize)]
pub struct SectionSize {
    pub name: String,
    pub size: u64,
}

/// A parsed binary. Its gates are evaluated once the shipped libraries are known.
pub struct AnalyzedBinary {
    pub path: String,
    pub parsed: ParsedBinary,
    role: Option<Role>,
    host_paths: Vec<String>,
}

impl AnalyzedBinary {
    pub fn from_bytes(bytes: &[u8], path: String, role: Option<Role>) -> Result<Self> {
        let parsed = parse_binary(bytes, &path)?;
        Ok(Self { host_paths: find_host_paths(bytes, &parsed), path, parsed, role })
    }

    pub fn evaluate_gates(self, limits: &Limits, is_shipped: impl Fn(&str) -> bool) -> FileReport {
        let Self { path, parsed, role, host_paths } = self;
        let ParsedBinary { metadata, kind, interpreter, rpaths, requirements, hardening, sections, .. } = parsed;
        let os = match metadata.format {
            Format::Elf => Some(Os::Linux),
            Format::Pe => Some(Os::Windows),
            Format::MachO => Some(Os::Macos),
            Format::Wasm => None,
        };
        let is_foreign = |library: &&String, extra: &[String]| {
            os.is_some_and(|os| !allowlists::is_library_allowed(os, library, extra))
        };
        let shipped = metadata.libraries.iter().filter(|library| is_foreign(library, &[]) && is_shipped(library));
        let allowed: Vec<_> = limits.libraries.iter().chain(shipped).cloned().collect();
        let unlisted_libraries =
            metadata.libraries.iter().filter(|library| is_foreign(library, &allowed)).cloned().collect();

        let binaries = [Binary { name: get_file_name(&path).into(), role: Role::Engine, metadata }];
        let mut gates = Vec::new();
        if kind != BinaryKind::Other {
            gates.extend((os == Some(Os::Linux)).then(|| gates::check_glibc(&binaries, &limits.glibc)));
            let may_be_engine = role.is_none_or(|role| role == Role::Engine);
            gates.extend(may_be_engine.then(|| gates::check_engine_size(&binaries, limits.engine_size)));
            gates.extend(os.map(|os| gates::check_libraries(&binaries, os, &allowed)));
        }

        let [Binary { metadata, .. }] = binaries;
        let floors = compute_floors(&requirements);
        let floor = |family| floors.iter().find(|floor| floor.name == family).map(|floor| floor.version.clone());
        let mut sections: Vec<_> = sections
            .into_iter()
            .map(|section| SectionSize { name: section.name, size: section.range.len() as u64 })
            .collect();
        sections.sort_by_key(|section| Reverse(section.size));
        FileReport {
            path,
            format: metadata.format,
            archs: metadata.archs,
            kind,
            size: metadata.size,
            glibc: metadata.glibc,
            glibcxx: floor(VersionFamily::Glibcxx),
            cxxabi: floor(VersionFamily::Cxxabi),
            minimum_macos: floor(VersionFamily::Macos),
            minimum_windows: floor(VersionFamily::Windows),
            floors,
            libraries: metadata.libraries,
            unlisted_libraries,
            flat_imports: metadata.flat_imports,
            interpreter,
            rpaths,
            hardening,
            host_paths,
            sections,
            gates,
        }
    }
}

impl FileReport {
    pub fn has_passed(&self) -> bool {
        self.gates.iter().all(|gate| gate.ok)
    }
}
