//! Compares the gates that a row recorded with the gates as measured now.

use shipmatrix_model::record::{Gate, MATRIX_FILE};

/// Every release of schema 1 records these where they apply. This list never grows: a gate added later is checked
/// only in a release that records it.
const SCHEMA_1_GATES: [&str; 7] =
    ["format", "glibc", "engine-size", "libraries", "markers", "first-download", "web-size"];
/// Gates whose result also depends on a table built into shipmatrix, which another build may have in another version.
const BUILD_DEPENDENT_GATES: [&str; 1] = ["libraries"];

/// One message for each disagreement. `is_same_build` is whether this build of shipmatrix made the release.
pub fn compare_gates(recorded_gates: &[Gate], measured_gates: &[Gate], is_same_build: bool) -> Vec<String> {
    let compare_gate = |Gate { name, found, limit, detail, .. }: &Gate| {
        let recorded = recorded_gates.iter().find(|recorded| recorded.name == *name);
        if recorded.is_none() && !is_same_build && !SCHEMA_1_GATES.contains(&name.as_str()) {
            return None;
        }
        let failure = detail.as_ref().filter(|_| is_same_build || !BUILD_DEPENDENT_GATES.contains(&name.as_str()));
        match (recorded, failure) {
            (_, Some(detail)) => Some(format!("fails the {name} gate: {detail}")),
            (None, _) => Some(format!("has no record of the {name} gate")),
            (Some(recorded), _) if (&recorded.found, &recorded.limit) == (found, limit) => None,
            _ => Some(format!(
                "measures `{found}` against `{limit}` at the {name} gate, and {MATRIX_FILE} records other values"
            )),
        }
    };
    measured_gates.iter().filter_map(compare_gate).collect()
}
