//! The gates that a row's binaries must pass.

use super::allowlists;
use crate::binary::{FileMetadata, Format, parse_version};
use crate::content::Role;
use crate::platform::get_exporter;
use crate::request::{Arch, Binary};
use serde::Serialize;
use shipmatrix_model::Os;
use shipmatrix_model::record::Gate;
use std::collections::BTreeSet;

#[derive(Debug, Clone, Serialize)]
pub struct Policy {
    pub os: Os,
    pub archs: Vec<Arch>,
    /// The newest glibc that a Linux binary may need, as in `2.31`.
    pub glibc: String,
    /// In bytes.
    pub engine_size: u64,
    /// Allowed next to the system's and the row's native libraries. A trailing `*` matches anything.
    pub extra_libraries: Vec<String>,
}

/// Measures a row's binaries together, as `Contents::binaries` lists them: one gate of each name.
pub fn evaluate_gates(binaries: &[Binary], policy: &Policy) -> Vec<Gate> {
    let mut gates = vec![check_format(binaries, policy)];
    if policy.os == Os::Linux {
        gates.push(check_glibc(binaries, &policy.glibc));
    }
    let libraries = check_libraries(binaries, policy.os, &policy.extra_libraries);
    gates.extend([check_engine_size(binaries, policy.engine_size), libraries]);
    gates
}

fn join_sorted<'a>(names: impl IntoIterator<Item = &'a str>, separator: &str) -> String {
    Vec::from_iter(BTreeSet::from_iter(names)).join(separator)
}

fn describe_format<'a>(format: Format, archs: impl IntoIterator<Item = &'a str>) -> String {
    format!("{format} {}", join_sorted(archs, "+"))
}

fn check_format(binaries: &[Binary], policy: &Policy) -> Gate {
    let format = get_exporter(policy.os).binary_format;
    let archs = policy.archs.iter().map(|arch| match arch {
        Arch::X86_64 => "x86_64",
        Arch::Aarch64 => "aarch64",
        Arch::Wasm32 => "wasm32",
    });
    let actual_value =
        |metadata: &FileMetadata| describe_format(metadata.format, metadata.archs.iter().map(String::as_str));
    let matches = |metadata: &FileMetadata| {
        metadata.format == format && archs.clone().all(|a| metadata.archs.iter().any(|b| a == b))
    };
    let mut violations: Vec<_> = (binaries.iter().filter(|binary| !matches(&binary.metadata)))
        .map(|binary| format!("{} is {}", binary.name, actual_value(&binary.metadata)))
        .collect();
    if binaries.is_empty() {
        violations.push("there is no program".into());
    }
    let descriptions: Vec<_> = binaries.iter().map(|binary| actual_value(&binary.metadata)).collect();
    let actual = join_sorted(descriptions.iter().map(String::as_str), ", ");
    Gate::new("format", actual, describe_format(format, archs), &violations)
}

pub fn check_glibc(binaries: &[Binary], limit: &str) -> Gate {
    let exceeds_limit = |version: &str| parse_version(version) > parse_version(limit);
    let mut violations = Vec::new();
    for Binary { name, metadata, .. } in binaries {
        if let Some(floor) = metadata.glibc.as_deref().filter(|floor| exceeds_limit(floor)) {
            let symbols = metadata.glibc_symbols.iter().filter(|symbol| exceeds_limit(&symbol.version));
            let symbols: Vec<_> = symbols.map(|symbol| format!("{}@{}", symbol.name, symbol.version)).collect();
            let cause = if symbols.is_empty() { String::new() } else { format!(" for {}", symbols.join(", ")) };
            violations.push(format!("{name} needs glibc {floor}{cause}"));
        }
    }
    let floor = binaries.iter().filter_map(|binary| binary.metadata.glibc.as_deref()).max_by_key(|v| parse_version(v));
    Gate::new("glibc", floor.unwrap_or("none"), limit, &violations)
}

pub fn check_engine_size(binaries: &[Binary], limit: u64) -> Gate {
    let engines = binaries.iter().filter(|binary| binary.role == Role::Engine);
    let violations: Vec<_> = (engines.clone().filter(|engine| engine.metadata.size > limit))
        .map(|engine| format!("{} is {} bytes over the limit", engine.name, engine.metadata.size - limit))
        .collect();
    let size = engines.map(|engine| engine.metadata.size).max().unwrap_or(0);
    Gate::new("engine-size", size, limit, &violations)
}

pub fn check_libraries(binaries: &[Binary], os: Os, allowed: &[String]) -> Gate {
    let native = binaries.iter().filter(|binary| binary.role == Role::Native).map(|binary| binary.name.clone());
    let extra: Vec<_> = native.chain(allowed.iter().cloned()).collect();
    let mut violations = Vec::new();
    for Binary { name, metadata, .. } in binaries {
        let missing_libraries =
            metadata.libraries.iter().filter(|library| !allowlists::is_library_allowed(os, library, &extra));
        let missing_libraries = join_sorted(missing_libraries.map(String::as_str), ", ");
        if !missing_libraries.is_empty() {
            violations.push(format!("{name} needs {missing_libraries}, which a player's system may lack"));
        }
        for import in metadata.list_unresolvable_imports() {
            violations.push(format!("{name} imports {import}, which no system library has"));
        }
    }
    let actual_value =
        join_sorted(binaries.iter().flat_map(|binary| &binary.metadata.libraries).map(String::as_str), ", ");
    let limit = ["system libraries"].into_iter().chain(extra.iter().map(String::as_str)).collect::<Vec<_>>();
    Gate::new("libraries", actual_value, limit.join(", "), &violations)
}
