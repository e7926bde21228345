//! A build can read neither host files nor files written by another project's build.

use crate::support::*;
use std::fs;
use std::os::unix::fs::symlink;

#[test]
fn dependency_symlinks_must_stay_within_its_repository() {
    let (project, dependency) = (Project::create_tiny(""), Project::from_fixture("tiny"));
    dependency.write_file("Cargo.toml", "[workspace]\nmembers = ['linker']");
    dependency.write_file("linker/Cargo.toml", "[package]\nname = 'linker'\nversion = '1.0.0'\nedition = '2024'");
    dependency.write_file("linker/src/lib.rs", r#"pub const TEXT: &str = include_str!("../data/text");"#);
    dependency.write_file("shared/text", "shared");
    symlink("../shared", dependency.directory.join("linker/data")).unwrap();
    dependency.commit_all();
    project.add_git_dependency("linker", &dependency);
    project.patch_source("*state = linker::TEXT.into()");
    assert_eq!(project.build_release(&[])["rows"][0]["smoke"]["digest"], "shared");

    let host_file = project.get_external_path("secret");
    fs::write(&host_file, "host secret").unwrap();
    dependency.remove_file("shared/text");
    symlink(host_file, dependency.directory.join("shared/text")).unwrap();
    dependency.commit_all();
    project.run_cargo(&["update"]);
    project
        .run_shipmatrix(&["build"])
        .assert_exit_status(1)
        .assert_output_contains(&["data/text in the dependency linker 1.0.0 is a symbolic link"]);
    assert_eq!(list_row_statuses(&project.read_matrix()), ["linux-x86_64 NOT-SHIPPED build-failed"]);
}

#[test]
fn project_cannot_read_build_output_of_another_project() {
    let [writer, reader] = [(); 2].map(|()| Project::create_tiny("matrix.rows = ['linux-x86_64', 'windows-x86_64']"));
    let marker = format!("marker{}", writer.get_unique_name());
    let run_with_script = |project: &Project, script: &str| {
        let output = format!(r#"std::process::Command::new("sh").args(["-c", {script:?}]).output().unwrap().stdout"#);
        let print = format!(r#"println!("cargo::rustc-env=FOUND={{}}", String::from_utf8({output}).unwrap())"#);
        project.write_file("build.rs", format!("fn main() {{ {print} }}"));
        project.patch_source(r#"*state = (env!("FOUND") != "0").to_string()"#);
        project.build_release(&[])["rows"]
            .as_array()
            .unwrap()
            .iter()
            .map(|row| row["smoke"]["digest"].clone())
            .collect::<Vec<_>>()
    };
    let directories = "/cache /out /src /target /tmp /vendor";
    let count_markers = format!("find {directories} -name {marker} | wc -l");
    let write_markers = format!(
        "find {directories} -maxdepth 3 -type d ! -name '.*' ! -path '/target/*' -exec touch {{}}/{marker} ';'"
    );
    assert_eq!(run_with_script(&writer, &format!("{write_markers}; {count_markers}")), ["true"; 2]);
    assert_eq!(run_with_script(&reader, &count_markers), ["false"; 2]);
}

#[test]
fn git_dependency_edited_in_cargo_cache_is_rejected() {
    let (project, dependency) = (Project::create_bare(), Project::from_fixture("tiny"));
    dependency.write_file("Cargo.toml", "[package]\nname = 'edited'\nversion = '1.0.0'\nedition = '2024'");
    dependency.write_file("src/lib.rs", "");
    dependency.commit_all();
    project.add_git_dependency("edited", &dependency);
    let metadata = cargo_metadata::MetadataCommand::new().current_dir(&project.directory).exec().unwrap();
    let package = metadata.packages.iter().find(|package| package.name == "edited").unwrap();
    let checkout = package.manifest_path.parent().unwrap();
    fs::write(checkout.join("src/lib.rs"), "pub fn added() {}").unwrap();
    project
        .run_shipmatrix(&["build"])
        .assert_exit_status(1)
        .assert_output_contains(&["edited 1.0.0 has been edited in Cargo's cache", checkout.as_str()]);
    fs::remove_dir_all(checkout).unwrap();
    project.build_release(&[]);
}
