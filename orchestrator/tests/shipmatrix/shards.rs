//! `merge` and `smoke`.

use crate::support::*;
use std::fs;
use std::path::Path;

const ROWS: [&str; 2] = ["linux-x86_64", "linux-aarch64"];
const RECIPE: &str = "[matrix]\nrows = ['linux-x86_64', 'linux-aarch64']";

fn build_shard(project: &Project, name: &str, args: &[&str]) -> String {
    let directory = project.get_external_path(name);
    project.run_shipmatrix(&[&["build", "--out", &directory], args].concat()).assert_exit_status(0);
    directory
}

fn merge_shards(project: &Project, shards: &[&str]) -> CommandOutput {
    project.run_shipmatrix(&[&["merge", "--out", &project.get_external_path("merged")], shards].concat())
}

#[test]
fn merged_shards_equal_single_machine_release() {
    let project = Project::create_tiny(RECIPE);
    project.build_release(&[]);
    let merged = project.get_external_path("merged");
    let [x86_shard, arm_shard] = ROWS.map(|id| build_shard(&project, id, &["--row", id]));
    let untested = build_shard(&project, "unsmoked", &["--no-smoke"]);
    let program = "tiny-1.0.0-linux-x86_64";
    shipmatrix_cache::files::set_mode(&Path::new(&x86_shard).join(program), 0o644).unwrap();
    fs::remove_dir_all(Path::new(&arm_shard).join("run")).unwrap();
    for shards in [
        &[&x86_shard, &arm_shard][..],
        &[&arm_shard, &x86_shard, &x86_shard],
        &[&untested, &arm_shard, &x86_shard],
        &[&x86_shard, &arm_shard, &untested],
    ] {
        merge_shards(&project, &shards.iter().map(|shard| shard.as_str()).collect::<Vec<_>>()).assert_exit_status(0);
        assert_eq!(hash_release_files(&merged), hash_release_files(project.get_release_directory()));
    }
    project.run_shipmatrix(&["verify", &merged]).assert_exit_status(0);
    assert!(Path::new(&merged).join("run/linux-x86_64/self-test.json").is_file());
    let get_mode = |directory: &Path| fs::metadata(directory.join(program)).unwrap().permissions();
    assert_eq!(get_mode(Path::new(&merged)), get_mode(&project.get_release_directory()));
    merge_shards(&project, &[&x86_shard]).assert_exit_status(0).assert_output_contains(&["no shard has linux-aarch64"]);
}

#[test]
fn shards_of_different_releases_are_rejected() {
    let project = Project::create_tiny("");
    let first = build_shard(&project, "first", &[]);
    project.commit_all();
    merge_shards(&project, &[&first, &build_shard(&project, "other", &[])])
        .assert_exit_status(2)
        .assert_output_contains(&["different sources"]);
    project.write_file(
        "shipmatrix.lock",
        project.read_file("shipmatrix.lock").replacen("\n\n", "\napp-id = 'com.example.other'\n\n", 1),
    );
    merge_shards(&project, &[&first, &build_shard(&project, "other", &[])])
        .assert_exit_status(2)
        .assert_output_contains(&["different locks"]);
    project.configure_recipe("[smoke]\ntimeout = 77");
    let other = build_shard(&project, "other", &[]);
    merge_shards(&project, &[&first, &other]).assert_exit_status(2).assert_output_contains(&["different recipes"]);

    // Simulates a record written by another build of shipmatrix.
    let (record_path, mut matrix) = (Path::new(&other).join("MATRIX.json"), read_matrix(&other));
    matrix["tool"]["build"] = "0".repeat(64).into();
    fs::write(&record_path, matrix.to_string()).unwrap();
    merge_shards(&project, &[&first, &other]).assert_exit_status(1).assert_output_contains(&["verify-failed"]);
    crate::verify::rewrite_release_record(Path::new(&other), |_| {});
    merge_shards(&project, &[&first, &other]).assert_exit_status(2).assert_output_contains(&["other-tool"]);
    assert!(!Path::new(&project.get_external_path("merged")).exists());
}

#[test]
fn merge_detects_digest_mismatch_between_rows() {
    let project = Project::create_tiny(RECIPE);
    project.patch_source("state.push_str(std::env::consts::ARCH);");
    project.run_shipmatrix(&["build"]).assert_exit_status(1);
    let [x86_shard, arm_shard] = ROWS.map(|id| build_shard(&project, id, &["--row", id]));
    merge_shards(&project, &[&x86_shard, &arm_shard]).assert_exit_status(1).assert_output_contains(&["parity-failed"]);
    assert_eq!(
        hash_release_files(project.get_external_path("merged")),
        hash_release_files(project.get_release_directory())
    );
}

#[test]
fn smoke_records_only_rows_run_on_host() {
    let project = Project::create_tiny(RECIPE);
    project.build_release(&["--no-smoke"]);
    let (release, original_hashes) = ("dist/release/1.0.0", hash_release_files(project.get_release_directory()));
    project
        .run_shipmatrix(&["smoke", release, "--row", "linux-aarch64"])
        .assert_exit_status(2)
        .assert_output_contains(&["cannot-smoke", "linux on x86_64"]);
    assert_eq!(hash_release_files(project.get_release_directory()), original_hashes);

    project.run_shipmatrix(&["smoke", release]).assert_exit_status(0);
    let matrix = project.read_matrix();
    assert_eq!(list_row_statuses(&matrix), ["linux-x86_64 SHIPPED", "linux-aarch64 BUILT-NOT-RUN smoke-off"]);
    assert_eq!(
        find_row(&matrix, ROWS[0]),
        find_row(&read_matrix(build_shard(&project, "contained", &["--row", ROWS[0]])), ROWS[0])
    );
    let changed_names: Vec<_> = hash_release_files(project.get_release_directory())
        .into_iter()
        .filter(|(name, hash)| original_hashes[name] != *hash)
        .map(|(name, _)| name)
        .collect();
    assert_eq!(changed_names, ["MATRIX.json", "SHA256SUMS"]);

    let key = project.get_external_path("key");
    project.run_shipmatrix(&["keygen", "--no-password", &key]).assert_exit_status(0);
    project.run_shipmatrix(&["sign", release, "--key", &key]).assert_exit_status(0);
    project.run_shipmatrix(&["smoke", release]).assert_exit_status(2).assert_output_contains(&["release-signed"]);
}

#[test]
fn native_failure_overrides_container_pass() {
    let project = Project::create_tiny("[smoke]\ntimeout = 5");
    // The file is visible only to a program that runs outside a container.
    let behavior_path = project.get_external_path("behavior");
    project.patch_source(&format!(
        r#"assert!(std::env::var("GITHUB_TOKEN").is_err());
        match std::fs::read_to_string({behavior_path:?}).as_deref() {{
            Ok("crash") => std::process::abort(),
            Ok("hang") => loop {{ std::thread::park() }},
            Ok(text) => state.push_str(text),
            Err(_) => {{}}
        }}"#
    ));
    let built = build_shard(&project, "built", &[]);
    let run_smoke_test = |behavior: &str| {
        fs::write(&behavior_path, behavior).unwrap();
        let directory = project.get_external_path(behavior);
        copy_directory(Path::new(&built), Path::new(&directory));
        (run_command(project.create_command(&["smoke", &directory]).env("GITHUB_TOKEN", "secret")), directory)
    };
    run_smoke_test("hang").0.assert_exit_status(1).assert_output_contains(&["did not finish within 5 s"]);
    let (output, diverged) = run_smoke_test("diverge");
    output.assert_exit_status(0);
    merge_shards(&project, &[&built, &diverged])
        .assert_exit_status(2)
        .assert_output_contains(&["different self-test digests"]);
    let (output, crashed) = run_smoke_test("crash");
    output.assert_exit_status(1).assert_output_contains(&["status 134"]);
    merge_shards(&project, &[&crashed, &built]).assert_exit_status(1);
    assert_eq!(
        list_row_statuses(&read_matrix(project.get_external_path("merged"))),
        ["linux-x86_64 NOT-SHIPPED smoke-failed"]
    );
    project.run_shipmatrix(&["verify", &project.get_external_path("merged")]).assert_exit_status(0);
}
