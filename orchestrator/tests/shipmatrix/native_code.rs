//! Builds `fixtures/native-code`, whose Cargo configuration is host-specific, on every default row.

use crate::support::{DESKTOP_STATUSES, Project, find_row, list_row_statuses};
use serde_json::Value;

fn build_fixture(recipe: &str) -> Value {
    let project = Project::from_fixture("native-code");
    project.configure_recipe(recipe);
    let matrix = project.build_release(&[]);
    assert_eq!(list_row_statuses(&matrix), DESKTOP_STATUSES);
    matrix
}

#[test]
fn c_threads_and_unwinding_work_on_every_row() {
    let gates = find_row(&build_fixture(""), "macos")["gates"].to_string();
    for framework in ["AudioToolbox.framework/Versions/A/AudioToolbox", "AppKit.framework/Versions/C/AppKit"] {
        assert!(gates.contains(framework), "{gates}");
    }
}

#[test]
#[ignore = "slow: compiles libc++ for four targets, and bindgen"]
fn cpp_bindgen_and_resources_work_on_every_row() {
    build_fixture(
        r#"engine.features = ["bindings", "cpp", "resources"]
        smoke.stdout = "unwind=1 cpp-static=41 cpp-catch=42 cpp-tls-drops=1 bindings=agree""#,
    );
}
