//! Release bytes depend only on the source, the recipe, the lock and the shipmatrix version.

use crate::support::*;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::Command;
use walkdir::WalkDir;

/// Creates a command that runs as another user with another environment, on one core.
fn create_other_user_command(project: &Project, args: &[&str]) -> Command {
    let mut command = Command::new(get_repository_root().join("tests/run-as-other-user.sh"));
    command.args([
        &project.get_external_path(""),
        "taskset",
        "--cpu-list",
        &get_first_cpu(),
        &project.get_external_path("shipmatrix"),
    ]);
    command.args(args).current_dir(&project.directory).env_remove("GITHUB_STEP_SUMMARY");
    command
}

fn get_first_cpu() -> String {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let cpu_list = status.lines().find_map(|line| line.strip_prefix("Cpus_allowed_list:")).unwrap();
    cpu_list.trim().split([',', '-']).next().unwrap().into()
}

#[test]
fn release_is_independent_of_directory_runtime_cache_user_umask_time_zone_and_core_count() {
    assert_other_user_builds_same_release(&["--row=linux-x86_64", "--row=windows-x86_64"]);
}

#[test]
#[ignore = "slow: compiles five targets on one core"]
fn every_desktop_row_is_independent_of_the_environment() {
    assert_other_user_builds_same_release(&DESKTOP_ROWS);
}

fn assert_other_user_builds_same_release(rows: &[&str]) {
    let original = Project::create_game("");
    let other = Project { temp_directory: tempfile::tempdir().unwrap(), directory: Default::default() };
    let clone_path = other.get_external_path("a clone, elsewhere");
    let other = Project { directory: format!("{clone_path}/fixtures/game").into(), ..other };
    run_command(Command::new("sh").args([
        "-c",
        r#"umask 027; git clone --no-hardlinks "$0" "$1""#,
        &original.get_external_path("project"),
        &clone_path,
    ]))
    .assert_exit_status(0);
    fs::copy(SHIPMATRIX, other.get_external_path("shipmatrix")).unwrap();
    let create_other_command = |args: &[&str]| create_other_user_command(&other, args);
    run_command(&mut create_other_command(&[&["build", "--runtime", select_other_runtime()], rows].concat()))
        .assert_exit_status(0);
    original.build_release(rows);
    assert_eq!(other.read_matrix(), original.read_matrix());
    assert_eq!(hash_release_files(other.get_release_directory()), hash_release_files(original.get_release_directory()));

    // Without a container engine, an unprivileged user falls back to the sandbox.
    let output = run_command(
        create_other_command(&["build", "--row=windows-x86_64", "--out=../../../alone"])
            .env("DOCKER_HOST", "unix:///nonexistent.sock"),
    )
    .assert_exit_status(0);
    output.assert_output_contains(&["with sandbox"]);
    assert_eq!(
        find_row(&read_matrix(other.get_external_path("alone")), "windows-x86_64"),
        find_row(&original.read_matrix(), "windows-x86_64")
    );

    let owner = other.temp_directory.path().metadata().unwrap().uid();
    let mut files = WalkDir::new(other.temp_directory.path()).into_iter().map(Result::unwrap);
    assert_eq!(files.find(|file| file.metadata().unwrap().uid() != owner).map(|file| file.into_path()), None);
}
