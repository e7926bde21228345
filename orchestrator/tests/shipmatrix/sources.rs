//! Which files belong to the source, and how a build is isolated from the host.

use crate::mock_server::{MockServer, Response};
use crate::support::*;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::{fs, net::TcpListener, path::Path};

fn build_and_get_digest(project: &Project, args: &[&str]) -> String {
    project.build_release(args);
    project.read_smoke_digest()
}

/// Creates a project whose build script sets the program's state to the value of `expression`.
fn create_project_with_build_script(expression: &str) -> Project {
    let project = Project::create_tiny("");
    project
        .write_file("build.rs", format!(r#"fn main() {{ println!("cargo::rustc-env=STATE={{}}", {expression}); }}"#));
    project.patch_source(r#"*state = env!("STATE").into()"#);
    project
}

#[test]
fn build_sees_no_secret_host_variable_or_network() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let project = create_project_with_build_script(&format!(
        r#"format!("{{:?}}", [
            std::path::Path::new("Cargo.toml").exists(),
            std::path::Path::new(".env").exists(),
            std::path::Path::new(".git").exists(),
            std::path::Path::new("target/host-built").exists(),
            std::env::var("HOST_SECRET").is_ok(),
            std::net::TcpStream::connect("{}").is_ok(),
            std::fs::write("Cargo.toml", "").is_ok(),
        ])"#,
        listener.local_addr().unwrap()
    ));
    project.write_file(".gitignore", ".env\n");
    project.write_file(".env", "TOKEN=1");
    project.write_file("target/host-built", "mine");
    run_command(project.create_command(&["build"]).env("HOST_SECRET", "1")).assert_exit_status(0);
    assert_eq!(project.read_smoke_digest(), "[true, false, false, false, false, false, false]");
    assert_eq!(fs::read_dir(project.directory.join("target")).unwrap().count(), 1);
}

#[test]
fn source_is_dirty_when_input_differs_from_commit() {
    let project = Project::create_tiny("");
    let is_dirty =
        || project.run_shipmatrix(&["plan", "--json"]).assert_exit_status(0).parse_json()["source"]["dirty"] == true;
    assert!(!is_dirty());
    project.write_file("assets/new.txt", "");
    assert!(is_dirty());
    project.commit_all();
    project.run_git(&["update-index", "--assume-unchanged", "assets/new.txt"]);
    assert!(!is_dirty());
    project.write_file("assets/new.txt", "hidden from git status");
    assert!(is_dirty());
}

#[test]
fn rev_builds_commit_and_preserves_working_tree() {
    let project = Project::create_tiny("");
    let expected = project.build_release(&[]);
    project.run_git(&["tag", "v1.0.0"]);
    project.write_file("assets/hello.txt", "later");
    project.commit_all();
    project.write_file("assets/hello.txt", "unsaved");
    assert_eq!(project.build_release(&["--rev", "v1.0.0"]), expected);
    assert_eq!(project.read_file("assets/hello.txt"), "unsaved");
    project.run_shipmatrix(&["build", "--rev", "v9"]).assert_exit_status(2).assert_output_contains(&["missing-commit"]);
}

#[test]
fn directory_outside_git_builds_without_recipe_or_lock() {
    let project = Project::from_fixture("tiny");
    fs::remove_dir_all(project.directory.join(".git")).unwrap();
    ["shipmatrix.toml", "shipmatrix.lock", "Cargo.lock"].iter().for_each(|name| project.remove_file(name));
    project.run_shipmatrix(&["build", "--locked"]).assert_exit_status(2);
    let matrix = project.build_release(&["--row", "linux-x86_64"]);
    assert_eq!(list_row_statuses(&matrix)[0], "linux-x86_64 SHIPPED");
    assert!(matrix["source"]["commit"].is_null() && matrix["source"]["dirty"] == true);
    assert_eq!(project.build_release(&["--row", "linux-x86_64", "--locked"]), matrix);
}

#[test]
fn ignored_payload_file_is_neither_leaked_nor_dropped() {
    let project = Project::create_tiny("");
    project.write_file(".gitignore", "*.key\n.DS_Store\n");
    project.write_file("assets/.DS_Store", "");
    project.write_file("assets/store.key", "secret");
    project
        .run_shipmatrix(&["build"])
        .assert_exit_status(2)
        .assert_output_contains(&["ignored-in-payload", "assets/store.key"]);
    let get_file_count = || {
        project.run_shipmatrix(&["plan", "--json"]).assert_exit_status(0).parse_json()["rows"][0]["content"]["files"]
            .clone()
    };
    project.configure_recipe("[payload]\nallow-ignored = ['assets/store.key']");
    assert_eq!(get_file_count(), 2);
    project.configure_recipe("[payload]\nexclude = ['**/*.key']");
    assert_eq!(get_file_count(), 1);
}

#[test]
fn non_portable_payloads_are_rejected_before_build() {
    let pointer = format!("version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 9\n", "a".repeat(64));
    let gltf = r#"{"asset": {"version": "2.0"}, "images": [{"uri": "Hello.txt"}]}"#;
    let cases: [(&str, &str, &[&str]); 6] = [
        ("assets/Hello.txt", "", &["assets/Hello.txt", "assets/hello.txt"]),
        ("assets/aux.txt", "", &["assets/aux.txt"]),
        ("assets/end.", "", &["assets/end."]),
        ("assets/caf\u{e9}", "", &["assets/caf"]),
        ("assets/hero.png", &pointer, &["lfs-pointer", "assets/hero.png", "git lfs pull"]),
        ("assets/ship.gltf", gltf, &["assets/ship.gltf", "Hello.txt", "assets/hello.txt"]),
    ];
    let project = Project::create_tiny("");
    project.write_file("assets/cafe\u{301}", "");
    for (path, text, expected_substrings) in cases {
        project.write_file(path, text);
        project.run_shipmatrix(&["build"]).assert_exit_status(2).assert_output_contains(expected_substrings);
        project.remove_file(path);
    }
    project.configure_recipe("[payload]\ninclude = ['Assets']");
    project
        .run_shipmatrix(&["build"])
        .assert_exit_status(2)
        .assert_output_contains(&["empty-include", "another letter case"]);
    project.configure_recipe(
        "[payload]\ninclude = ['assets']\nreferences = [{ files = 'assets/*.json', fields = ['music'] }]",
    );
    project.write_file("assets/level.json", r#"{"zones": [{"music": "theme.ogg"}]}"#);
    project
        .run_shipmatrix(&["build"])
        .assert_exit_status(2)
        .assert_output_contains(&["assets/level.json", "theme.ogg"]);
    fs::write(project.get_external_path("private"), "").unwrap();
    symlink(project.get_external_path("private"), project.directory.join("assets/link")).unwrap();
    project
        .run_shipmatrix(&["build"])
        .assert_exit_status(2)
        .assert_output_contains(&["assets/link is a symlink to", "outside the project"]);
    assert!(!project.get_release_directory().exists());
}

/// Writes a workspace with one library, `other`, which inherits its version and includes a workspace file.
fn write_library(directory: &Path) {
    fs::create_dir_all(directory.join("lib/src")).unwrap();
    fs::write(
        directory.join("Cargo.toml"),
        "[workspace]\nmembers = ['lib']\npackage.version = '0.3.0'\nresolver = '3'",
    )
    .unwrap();
    fs::write(
        directory.join("lib/Cargo.toml"),
        "[package]\nname = 'other'\nversion.workspace = true\nedition = '2024'",
    )
    .unwrap();
    let code = r#"pub fn word() -> String { format!("{} in {}", include_str!("../../word.txt"), file!()) }"#;
    fs::write(directory.join("lib/src/lib.rs"), code).unwrap();
    fs::write(directory.join("word.txt"), "above").unwrap();
}

fn add_library_dependency(project: &Project, source: &str) {
    project.write_file(
        "Cargo.toml",
        format!("{}[dependencies]\nother = {{ {source} }}\n", project.read_file("Cargo.toml")),
    );
    project.patch_source("*state = other::word()");
    project.remove_file("Cargo.lock");
}

#[test]
fn external_path_dependency_gives_same_bytes_from_any_directory() {
    let engines = [(); 2].map(|()| {
        let project = Project::create_tiny("");
        write_library(Path::new(&project.get_external_path("other")));
        add_library_dependency(&project, "path = '../other/lib'");
        // Forces a cache miss for the second build.
        project.write_file(&format!("name{}", project.get_unique_name()), "");
        assert!(build_and_get_digest(&project, &[]).starts_with("above in /src/"));
        project.read_matrix()["rows"][0]["engine"].clone()
    });
    assert!(engines[0]["sha256"].is_string(), "{}", engines[0]);
    assert_eq!(engines[0], engines[1]);
}

/// Commits the files of [`write_library`] to a repository outside the project, and returns its URL.
fn create_library_repository(project: &Project) -> String {
    let directory = project.get_external_path("other");
    write_library(Path::new(&directory));
    for args in [&["init"][..], &["add", "."], &["commit", "--message=Start"]] {
        project.run_git(&[&["-C", &directory], args].concat());
    }
    format!("file://{directory}")
}

#[test]
fn git_dependency_is_fetched_on_host_and_can_be_gated() {
    let project = Project::create_tiny("");
    let directory = project.get_external_path("other");
    let url = create_library_repository(&project);
    fs::write(format!("{directory}/lib/src/lib.rs"), r#"pub fn word() -> String { "from git".into() }"#).unwrap();
    project.run_git(&["-C", &directory, "commit", "--all", "--message=Stand alone"]);
    add_library_dependency(&project, &format!("git = '{url}'"));
    assert_eq!(build_and_get_digest(&project, &[]), "from git");
    assert!(!project.read_matrix().to_string().contains(&directory));

    project.configure_recipe("[gates]\ndependencies = 'no-git'\ndeny-crates = ['other']");
    project
        .run_shipmatrix(&["build"])
        .assert_exit_status(1)
        .assert_output_contains(&["other comes from git", "other 0.3.0 is denied"]);
}

#[test]
fn submodule_must_be_checked_out() {
    let project = Project::create_tiny("");
    project.run_git(&["submodule", "add", &create_library_repository(&project), "assets/pack"]);
    project.commit_all();
    let expected = project.build_release(&[]);
    assert_eq!(project.build_release(&["--rev", "HEAD"]), expected);
    project.run_git(&["submodule", "deinit", "--all", "--force"]);
    project
        .run_shipmatrix(&["build"])
        .assert_exit_status(2)
        .assert_output_contains(&["assets/pack", "git submodule update --init"]);
}

#[test]
fn build_script_gets_commit_from_git() {
    let git_expression = r#"std::process::Command::new("git").args(["rev-parse", "HEAD"]).output().unwrap().stdout"#;
    let project = create_project_with_build_script(&format!("String::from_utf8({git_expression}).unwrap()"));
    project.configure_recipe("");
    for _ in 0..2 {
        let commit = project.commit_all();
        assert_eq!(build_and_get_digest(&project, &[]), commit);
    }
}

#[test]
fn network_access_in_build_script_suggests_pinned_download() {
    let project = create_project_with_build_script(
        r#"match std::env::var("MODEL") {
            Ok(path) => std::fs::read_to_string(path).unwrap(),
            Err(_) => format!("{:?}", std::net::TcpStream::connect("127.0.0.1:9").unwrap()),
        }"#,
    );
    project
        .run_shipmatrix(&["build"])
        .assert_exit_status(1)
        .assert_output_contains(&["builds are offline", "[engine.downloads]"]);

    let model = project.get_unique_name();
    let body = model.clone();
    let server = MockServer::start_server(move |_, _| Response::Text("200 OK".into(), body.clone()));
    let url = format!("{}/model.bin", server.get_url());
    let pin_download = |text: &str| {
        project.configure_recipe(&format!(
            "[engine.downloads]\nMODEL = {{ url = '{url}', sha256 = '{}' }}",
            shipmatrix_model::Digest::from_bytes(text)
        ));
    };
    pin_download("something else");
    project.run_shipmatrix(&["build"]).assert_exit_status(1).assert_output_contains(&["and the recipe pins"]);
    pin_download(&model);
    assert_eq!(build_and_get_digest(&project, &[]), model);
}

#[test]
fn project_configuration_executes_nothing_on_host() {
    let project = Project::create_tiny("");
    let (program, marker_path) = (project.get_external_path("program"), project.get_external_path("ran"));
    fs::write(&program, format!("#!/bin/sh\ntouch {marker_path}\nexit 1")).unwrap();
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    project.write_file(".gitattributes", "* filter=own");
    project
        .write_file(".cargo/config.toml", format!("[build]\nrustc-wrapper = '{program}'\n[alias]\nmetadata = 'run'"));
    project.commit_all();
    for key in ["core.fsmonitor", "filter.own.clean", "filter.own.smudge", "core.pager"] {
        project.run_git(&["config", key, &program]);
    }
    project.write_file("assets/hello.txt", "hello\n");
    for args in [&["plan"][..], &["lock"], &["build"], &["build", "--rev", "HEAD"]] {
        project.run_shipmatrix(args).assert_exit_status(0);
    }
    project
        .run_shipmatrix(&["build"])
        .assert_output_contains(&["overrides host-specific settings", "build.rustc-wrapper"]);
    assert!(!Path::new(&marker_path).exists());
}

#[test]
fn user_cargo_configuration_never_applies() {
    let project = Project::create_tiny("");
    let parent_config_directory = project.temp_directory.path().join(".cargo");
    fs::create_dir(&parent_config_directory).unwrap();
    fs::write(parent_config_directory.join("config.toml"), "[build]\nrustflags = ['--cfg', 'users']").unwrap();
    project.patch_source(r#"#[cfg(users)] compile_error!("the user's flags reached the build");"#);
    run_command(project.create_command(&["build"]).env("RUSTFLAGS", "--cfg users")).assert_exit_status(0);
}

#[test]
fn build_script_that_writes_to_source_gets_fresh_temporary_copy() {
    let append_expression = r#"std::fs::read_to_string("notes.txt").unwrap() + "+""#;
    let project = create_project_with_build_script(&format!(
        r#"{{ let text = {append_expression}; std::fs::write("notes.txt", &text).unwrap(); text }}"#
    ));
    project.write_file("notes.txt", "mine");
    assert_eq!(build_and_get_digest(&project, &[]), "mine+");
    project.patch_source(r#"*state = env!("STATE").to_uppercase()"#);
    assert_eq!(build_and_get_digest(&project, &[]), "MINE+");
    assert_eq!(project.read_file("notes.txt"), "mine");
}
