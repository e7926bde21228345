//! Smoke tests with several scenarios, divergence between rows, and the reference game without a scenario.

use crate::support::{Project, find_row, list_row_statuses};

/// Simulates five ticks. Scenario `drift` diverges at the fourth on arm64, and `lose` fails.
const ENGINE: &str = r##"
fn main() {
    let scenario = std::env::args().nth(2).unwrap();
    let last = u8::from(scenario == "drift" && cfg!(target_arch = "aarch64")) + scenario.len() as u8;
    let report = format!(r#"{{"scenario":"{scenario}","digest":"{last}","ticks":[1,2,3,{last},{last}]}}"#);
    std::fs::write(std::env::var("SHIPMATRIX_SELF_TEST_OUT").unwrap(), report).unwrap();
    println!(r#"tiny-self-test {{"ok":{},"failure":"the hero fell"}}"#, scenario != "lose");
    std::process::exit((scenario == "lose").into());
}"##;

#[test]
fn every_scenario_runs_and_first_divergent_tick_is_reported() {
    let project =
        Project::create_tiny("matrix.rows = ['linux-x86_64', 'linux-aarch64']\nsmoke.scenario = ['one', 'three']");
    project.write_file("src/main.rs", ENGINE);
    let scenarios = serde_json::json!([{"name": "one", "digest": "3"}, {"name": "three", "digest": "5"}]);
    assert_eq!(find_row(&project.build_release(&[]), "linux-aarch64")["smoke"]["scenarios"], scenarios);

    project.configure_recipe("smoke.scenario = ['one', 'drift', 'three']");
    project.run_shipmatrix(&["build"]).assert_exit_status(1);
    let matrix = project.read_matrix();
    assert_eq!(
        list_row_statuses(&matrix),
        ["linux-x86_64 NOT-SHIPPED parity-failed", "linux-aarch64 NOT-SHIPPED parity-failed"]
    );
    let reason = find_row(&matrix, "linux-x86_64")["reason"]["message"].as_str().unwrap();
    assert!(reason.ends_with("it diverges from linux-aarch64 at tick 4 of scenario `drift`"), "{reason}");

    project.configure_recipe("smoke.scenario = ['one', 'lose']");
    project
        .run_shipmatrix(&["build", "--row=linux-x86_64"])
        .assert_exit_status(1)
        .assert_output_contains(&["scenario `lose`: it failed its self-test: the hero fell"]);
}

#[test]
fn reference_game_passes_window_smoke_test_without_scenario() {
    let project = Project::create_game("smoke.kind = 'window'");
    let matrix = project.build_release(&["--row=linux-x86_64"]);
    let linux = find_row(&matrix, "linux-x86_64");
    assert_eq!([&linux["status"], &linux["smoke"]["kind"]], ["SHIPPED", "window"]);
}
