use super::{evaluate_marker_gate, require_passing_gates};
use shipmatrix_model::record::ReasonCode;
use shipmatrix_model::{DEFAULT_RUST, Row};
use shipmatrix_recipes::{expand_rows, resolve_recipe_without_cargo};

fn create_row(gates: &str) -> Row {
    let written = toml::from_str(&format!("[gates]\n{gates}")).unwrap();
    expand_rows(&resolve_recipe_without_cargo(&written, "/game".as_ref(), "game", DEFAULT_RUST)).unwrap().remove(0)
}

#[test]
fn a_required_marker_must_be_in_every_slice_and_a_forbidden_one_in_none() {
    let row = create_row("require-markers = ['release']\nforbid-markers = ['cheat']");
    let passes = |slices: [&str; 2]| evaluate_marker_gate(&row, &slices).unwrap().ok;
    assert!(passes(["a release", "release b"]));
    assert!(!passes(["a release", "b"]));
    assert!(!passes(["release", "release cheat"]));
    assert_eq!(evaluate_marker_gate(&create_row(""), &["cheat"]), None);
}

#[test]
fn a_failed_gate_fails_the_row_by_name() {
    let row = create_row("forbid-markers = ['cheat']");
    let gates = [["clean"], ["cheat"]].map(|slices| evaluate_marker_gate(&row, &slices).unwrap());
    assert!(require_passing_gates(&gates[..1]).is_ok());
    let reason = require_passing_gates(&gates).unwrap_err().reason;
    assert_eq!(reason.code, ReasonCode::GateFailed);
    assert!(reason.message.starts_with("markers: ") && reason.message.contains("`cheat`"), "{}", reason.message);
}
