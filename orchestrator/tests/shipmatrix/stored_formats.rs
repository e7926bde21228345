//! Files written by earlier releases must remain readable. The files in `version-1/` never change.

use crate::support::*;
use shipmatrix::read_release_record;
use shipmatrix_recipes::validate_recipe;
use std::{fs, path::PathBuf};

fn get_stored_path(name: &str) -> PathBuf {
    get_repository_root().join("orchestrator/tests/version-1").join(name)
}

#[test]
fn schema_1_matrix_round_trips_and_newer_schema_is_rejected() {
    let (_, matrix) = read_release_record(&get_stored_path("MATRIX.json")).unwrap();
    assert_eq!(serde_json::json!(matrix), read_matrix(get_stored_path("")));
    validate_recipe(&matrix.recipe).unwrap();

    let newer_matrix = tempfile::NamedTempFile::new().unwrap();
    fs::write(&newer_matrix, r#"{"schema": 2}"#).unwrap();
    run_command(create_shipmatrix_command(["verify"]).arg(newer_matrix.path()))
        .assert_exit_status(1)
        .assert_output_contains(&["newer-format", "schema 2"]);
}

#[test]
fn signed_version_1_release_is_accepted_by_every_reader() {
    let run_in_release =
        |args: &[&str]| run_command(create_shipmatrix_command(args).current_dir(get_stored_path("release")));
    let key = "RWTh0BJeKAsvYfOskV38HKnMbMwLodz4a5uNTvgkHuNU7/kmj8GmFwWC";
    run_in_release(&["verify", ".", "--key", key])
        .assert_exit_status(0)
        .assert_output_contains(&["SHIPPED", "signed by the expected key"]);
    run_in_release(&["audit", "."]).assert_exit_status(0).assert_output_contains(&["All 4 binaries pass"]);
    for artifact in ["tiny-1.0.0-linux-x86_64", "tiny-1.0.0-linux-x86_64.tar.gz"] {
        let contents = run_in_release(&["inspect", "--json", artifact]).assert_exit_status(0).parse_json();
        assert_eq!(contents["payloadId"], read_matrix(get_stored_path("release"))["rows"][0]["payloadId"]);
    }
    run_in_release(&["diff", ".", "."]).assert_exit_status(0);

    let project = Project::create_tiny("");
    project.write_file("assets/hello.txt", "a later greeting\n");
    project.build_release(&[]);
    run_in_release(&["diff", ".", project.get_release_directory().to_str().unwrap()])
        .assert_exit_status(1)
        .assert_output_contains(&["a later greeting"]);
}

#[test]
fn format_1_lock_is_accepted_and_unchanged() {
    let project = Project::from_fixture("tiny");
    let lock = fs::read_to_string(get_stored_path("shipmatrix.lock")).unwrap();
    project.write_file("shipmatrix.lock", &lock);
    project.run_shipmatrix(&["plan"]).assert_exit_status(0);
    project.run_shipmatrix(&["lock"]).assert_exit_status(0);
    assert_eq!(project.read_file("shipmatrix.lock"), lock);
}

#[test]
fn path_traversal_in_matrix_is_rejected() {
    for field in ["/name", "/version", "/rows/0/id", "/rows/0/artifacts/0/path", "/documents/0/path", "/source/project"]
    {
        let (mut matrix, directory) = (read_matrix(get_stored_path("")), tempfile::tempdir().unwrap());
        *matrix.pointer_mut(field).unwrap() = "a/../../outside".into();
        fs::write(directory.path().join("MATRIX.json"), matrix.to_string()).unwrap();
        let output = run_command(
            create_shipmatrix_command(["merge"]).arg(directory.path()).arg("--out").arg(directory.path().join("out")),
        );
        output.assert_exit_status(1).assert_output_contains(&["bad-matrix", "`a/../../outside` is not a"]);
    }
}
