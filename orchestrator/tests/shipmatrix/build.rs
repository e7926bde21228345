//! `build` on projects that succeed.

use crate::support::*;
use serde_json::Value;
use shipmatrix_containers::{Outcome, Tools};
use std::{fs, process::Command};

#[test]
fn reference_game_ships_with_same_content_id_and_digest_on_every_row() {
    let project = Project::create_game("");
    let matrix = project.build_release(&DESKTOP_ROWS);

    assert_eq!(list_row_statuses(&matrix)[..4], DESKTOP_STATUSES);
    let rows = &matrix["rows"].as_array().unwrap()[..4];
    assert_eq!(rows[0]["contentId"].as_str().unwrap().len(), 64);
    assert!(rows.iter().all(|row| row["contentId"] == rows[0]["contentId"]));
    for (row, runner) in rows.iter().zip(["native", "qemu", "wine"]) {
        assert_eq!(row["smoke"]["ranOn"], runner);
        assert_eq!(row["smoke"]["digest"].as_str().unwrap(), rows[0]["smoke"]["digest"]);
    }
    assert_eq!(rows[3]["smoke"], Value::Null);
    assert_eq!(matrix["source"]["commit"], project.run_git(&["rev-parse", "HEAD"]));
    assert_eq!(matrix["source"]["dirty"], false);
    assert_eq!(project.run_git(&["status", "--porcelain"]), "");

    let release = project.get_release_directory();
    run_command(Command::new("sha256sum").args(["--check", "--strict", "SHA256SUMS"]).current_dir(&release))
        .assert_exit_status(0)
        .assert_output_contains(&["MATRIX.json: OK"]);
    let executable = release.join(rows[0]["artifacts"][0]["path"].as_str().unwrap());
    let mut game = Command::new(executable);
    game.args(["--self-test", "smoke", "--headless"])
        .current_dir("/")
        .env("SHIPMATRIX_HOME", project.get_external_path("home"));
    run_command(&mut game).assert_exit_status(0).assert_output_contains(&[r#""ok":true"#]);
}

#[test]
fn matrix_conforms_to_distributed_schema() {
    let project = Project::create_tiny("[matrix]\nrows = ['linux-x86_64', 'windows-x86_64']");
    project.build_release(&["--row", "linux-x86_64"]);
    for format in ["matrix", "recipe"] {
        let distributed_schema =
            fs::read_to_string(get_repository_root().join(format!("dist/{format}.schema.json"))).unwrap();
        let current_schema = project.run_shipmatrix(&["schema", format]).assert_exit_status(0).stdout;
        assert!(distributed_schema == current_schema, "run `shipmatrix schema {format} > dist/{format}.schema.json`");
        fs::write(project.get_release_directory().join(format), current_schema).unwrap();
    }
    let tools = Tools::install_packages(&["python3-jsonschema"]).unwrap();
    let validate_matrix = || {
        tools
            .run_command(
                &project.get_release_directory(),
                &["python3", "-m", "jsonschema", "-i", "MATRIX.json", "matrix"],
            )
            .unwrap()
    };
    let validation = validate_matrix();
    assert_eq!(validation.outcome, Outcome::Exited(0), "{}", validation.stderr);
    let path = project.get_release_directory().join("MATRIX.json");
    fs::write(&path, fs::read_to_string(&path).unwrap().replace("\"SHIPPED\"", "\"FINE\"")).unwrap();
    assert_eq!(validate_matrix().outcome, Outcome::Exited(1));
}

#[test]
fn skipped_rows_record_their_reason() {
    let project = Project::create_tiny("[matrix]\nrows = ['linux-x86_64', 'windows-x86_64']");
    let matrix = project.build_release(&["--row", "linux-x86_64", "--no-smoke"]);
    assert_eq!(
        list_row_statuses(&matrix),
        ["linux-x86_64 BUILT-NOT-RUN smoke-off", "windows-x86_64 NOT-SHIPPED not-selected"]
    );
    assert_eq!(matrix["rows"][0]["smoke"], Value::Null);
    assert_eq!(matrix["rows"][1]["artifacts"], Value::Array(vec![]));
    project
        .run_shipmatrix(&["build", "--row", "linux-x86-64"])
        .assert_exit_status(2)
        .assert_output_contains(&["unknown-row", "did you mean `linux-x86_64`"]);
}

#[test]
fn json_output_has_one_event_per_line() {
    let project = Project::create_tiny("");
    let summary_path = project.get_external_path("summary.md");
    let output = run_command(project.create_command(&["build", "--json"]).env("GITHUB_STEP_SUMMARY", &summary_path))
        .assert_exit_status(0);
    let events: Vec<Value> = output.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(events.iter().any(|event| event["event"] == "row" && event["status"] == "SHIPPED"));
    assert_eq!(events.last().unwrap()["event"], "finished");
    assert!(fs::read_to_string(summary_path).unwrap().contains("| SHIPPED | native |"));
    assert_eq!(
        project.run_shipmatrix(&["build", "--json", "--row", "dos"]).assert_exit_status(2).parse_json()["code"],
        "unknown-row"
    );
}

#[test]
fn command_smoke_test_requires_expected_stdout() {
    let project = Project::create_tiny("[smoke]\nkind = 'command'\nstdout = 'hello'\n[matrix]\nlayout = 'folder'");
    assert_eq!(list_row_statuses(&project.build_release(&[])), ["linux-x86_64 SHIPPED"]);
    project.write_file("assets/hello.txt", "goodbye");
    project
        .run_shipmatrix(&["build"])
        .assert_exit_status(1)
        .assert_output_contains(&["did not print `hello`", "goodbye"]);
    assert_eq!(list_row_statuses(&project.read_matrix()), ["linux-x86_64 NOT-SHIPPED smoke-failed"]);
}

#[test]
fn variant_has_separate_rows_content_and_parity() {
    let project = Project::create_tiny("");
    project.append_to_file("Cargo.toml", "[features]\nhd = []\n");
    project.write_file("hd/big.txt", "more");
    project.patch_source(r#"if cfg!(feature = "hd") { state.push_str(std::hint::black_box("HD-MARKER")) }"#);
    project.configure_recipe(
        "[gates]\nforbid-markers = ['HD-MARKER']\n[variants.hd]\nengine.features = ['hd']\npayload.include = ['assets', 'hd']
        gates = { require-markers = ['HD-MARKER'], forbid-markers = [] }",
    );
    let matrix = project.build_release(&[]);
    assert_eq!(list_row_statuses(&matrix), ["linux-x86_64 SHIPPED", "linux-x86_64+hd SHIPPED"]);
    assert_ne!(matrix["rows"][0]["contentId"], matrix["rows"][1]["contentId"]);
    assert_ne!(matrix["rows"][0]["smoke"]["digest"], matrix["rows"][1]["smoke"]["digest"]);

    project.configure_recipe("[engine]\nfeatures = ['hd']");
    project.run_shipmatrix(&["build"]).assert_exit_status(1).assert_output_contains(&["the engine holds `HD-MARKER`"]);
    assert_eq!(
        list_row_statuses(&project.read_matrix()),
        ["linux-x86_64 NOT-SHIPPED gate-failed", "linux-x86_64+hd SHIPPED"]
    );
}

#[test]
fn doctor_passes_and_fails_without_cargo() {
    assert_eq!(
        run_command(&mut create_shipmatrix_command(["doctor", "--json"])).assert_exit_status(0).parse_json()["ok"],
        true
    );
    run_command(create_shipmatrix_command(["doctor"]).env("PATH", "/nowhere"))
        .assert_exit_status(1)
        .assert_output_contains(&["FAILED", "install cargo"]);
}
