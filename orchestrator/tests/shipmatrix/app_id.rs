//! The app id names players' save directories, so only `[app] id` may change it.

use crate::support::*;
use std::fs;

/// A project whose id is in its lock, which is not committed yet.
fn create_project() -> Project {
    let project = Project::create_bare();
    project.write_file("shipmatrix.toml", "matrix.rows = ['linux-x86_64']\nsmoke.kind = 'command'");
    fs::remove_dir_all(project.directory.join(".git")).unwrap();
    project.run_git(&["init", "--quiet"]);
    project.write_file(
        "shipmatrix.lock",
        project.read_file("shipmatrix.lock").replacen("\n\n", "\napp-id = 'com.example.first'\n\n", 1),
    );
    project
}

fn get_locked_id(project: &Project) -> String {
    project.read_file("shipmatrix.lock").parse::<toml::Table>().unwrap()["app-id"].as_str().unwrap().into()
}

fn remove_files(project: &Project, names: &[&str]) {
    names.iter().for_each(|name| project.remove_file(name));
}

fn rename_package(project: &Project) {
    project.replace_in_file("Cargo.toml", "\"tiny\"", "\"renamed\"");
    remove_files(project, &["Cargo.lock"]);
}

#[test]
fn deleted_lock_recovers_app_id_from_git_history_in_fresh_clone() {
    let mut project = create_project();
    project.commit_all();
    remove_files(&project, &["shipmatrix.lock"]);
    rename_package(&project);
    project.commit_all();
    project.run_git(&["clone", "--quiet", ".", &project.get_external_path("clone")]);
    project.directory = project.get_external_path("clone").into();
    for args in [&["lock"][..], &["build", "--no-smoke"]] {
        project.run_shipmatrix(args).assert_exit_status(0);
        assert_eq!(get_locked_id(&project), "com.example.first");
        remove_files(&project, &["shipmatrix.lock"]);
    }
}

#[test]
fn uncommitted_lock_recovers_app_id() {
    let project = create_project();
    project.run_shipmatrix(&["lock", "--update"]).assert_exit_status(0);
    remove_files(&project, &["shipmatrix.lock"]);
    project.run_shipmatrix(&["lock"]).assert_exit_status(0);
    assert_eq!(get_locked_id(&project), "com.example.first");

    // After the package is renamed, only the release records the id.
    project.build_release(&[]);
    remove_files(&project, &["shipmatrix.lock", "shipmatrix.toml"]);
    rename_package(&project);
    project.run_shipmatrix(&["init"]).assert_exit_status(0);
    assert_eq!(get_locked_id(&project), "com.example.first");
}

#[test]
fn init_keeps_app_id_of_replaced_recipe() {
    let project = create_project();
    project.write_file("shipmatrix.toml", "app.id = 'com.example.second'");
    project.commit_all();
    remove_files(&project, &["shipmatrix.toml"]);
    project.run_shipmatrix(&["init"]).assert_exit_status(0);
    assert_eq!(get_locked_id(&project), "com.example.second");
}

#[test]
fn build_rejects_locked_id_that_differs_from_latest_release() {
    let project = create_project();
    project.build_release(&[]);
    project.replace_in_file("shipmatrix.lock", "example.first", "example.other");
    project
        .run_shipmatrix(&["build"])
        .assert_exit_status(2)
        .assert_output_contains(&["app-id-changed", "[app] id = \"com.example.first\""]);
    project.configure_recipe("app.id = 'com.example.other'");
    assert_eq!(project.build_release(&[])["appId"], "com.example.other");
}
