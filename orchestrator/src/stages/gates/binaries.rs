//! The gates on a row's programs, as they were read back.

use shipmatrix_export_core::{Arch, Binary, audit};
use shipmatrix_model::Row;
use shipmatrix_model::plan::Product;
use shipmatrix_model::record::Gate;

/// The gates on an artifact's engine, launcher and native libraries.
pub fn evaluate_binary_gates(row: &Row, binaries: &[Binary]) -> Vec<Gate> {
    if row.product == Product::StaticLibrary {
        // A static library has no size, libraries or imports to check until Xcode has linked it.
        return Vec::new();
    }
    let parse_arch = |target: &String| match target.split('-').next() {
        Some("aarch64") => Arch::Aarch64,
        Some("wasm32") => Arch::Wasm32,
        _ => Arch::X86_64,
    };
    let policy = audit::Policy {
        os: row.os,
        archs: row.targets.iter().map(parse_arch).collect(),
        glibc: row.gates.glibc.clone(),
        engine_size: row.gates.engine_size.0,
        extra_libraries: row.gates.libraries.clone(),
    };
    audit::evaluate_gates(binaries, &policy)
}

/// Whether every slice of the engine contains the text that the recipe requires, and none contains what it forbids.
pub fn evaluate_marker_gate(row: &Row, slices: &[impl AsRef<[u8]>]) -> Option<Gate> {
    let (required, forbidden) = (&row.gates.require_markers, &row.gates.forbid_markers);
    let count_slices_with = |marker: &String| {
        slices.iter().filter(|slice| memchr::memmem::find(slice.as_ref(), marker.as_bytes()).is_some()).count()
    };
    let missing = required
        .iter()
        .filter(|marker| count_slices_with(marker) < slices.len())
        .map(|marker| format!("the engine lacks `{marker}`"));
    let present = forbidden
        .iter()
        .filter(|marker| count_slices_with(marker) > 0)
        .map(|marker| format!("the engine holds `{marker}`"));
    let found: Vec<_> =
        required.iter().chain(forbidden).filter(|marker| count_slices_with(marker) > 0).cloned().collect();
    let limit: Vec<_> =
        required.iter().cloned().chain(forbidden.iter().map(|marker| format!("not {marker}"))).collect();
    (!limit.is_empty())
        .then(|| Gate::new("markers", found.join(", "), limit.join(", "), &missing.chain(present).collect::<Vec<_>>()))
}
