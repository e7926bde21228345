//! A row's gates: on its crates before anything compiles, and on its programs and its site as read back.

mod binaries;
mod crates;
mod site;
#[cfg(test)]
mod tests;

pub use binaries::{evaluate_binary_gates, evaluate_marker_gate};
pub use crates::{evaluate_dependency_gate, evaluate_license_gate, format_dependency_limit};
pub use site::evaluate_site_gates;

use crate::events::failure::Failure;
use shipmatrix_model::record::{Gate, ReasonCode};

pub fn require_passing_gates(gates: &[Gate]) -> Result<(), Failure> {
    let describe_gate = |gate: &Gate| format!("{}: {}", gate.name, gate.detail.as_deref().unwrap_or("failed"));
    let failed: Vec<_> = gates.iter().filter(|gate| !gate.ok).map(describe_gate).collect();
    if failed.is_empty() {
        return Ok(());
    }
    Err(Failure::new(ReasonCode::GateFailed, failed.join("; "))
        .with_hint(Some("the limits are in the recipe's `[gates]`")))
}
