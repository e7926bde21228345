//! Recipes, locks and `init`.

use crate::support::*;
use serde_json::{Value, json};
use std::fs;

fn get_plan(project: &Project) -> Value {
    project.run_shipmatrix(&["plan", "--json"]).assert_exit_status(0).parse_json()
}

/// The tiny project without its recipe and lock files, with `manifest` appended to Cargo.toml.
fn create_uninitialized_project(manifest: &str) -> Project {
    let project = Project::from_fixture("tiny");
    for name in ["shipmatrix.toml", "shipmatrix.lock", "Cargo.lock"] {
        project.remove_file(name);
    }
    project.append_to_file("Cargo.toml", manifest);
    project
}

/// Writes an empty path crate with the name and version of a well-known crate.
fn write_stub_crate(project: &Project, name: &str, version: &str, manifest_suffix: &str) {
    project.write_file(
        &format!("{name}/Cargo.toml"),
        format!("[package]\nname = '{name}'\nversion = '{version}'\nedition = '2021'\n{manifest_suffix}"),
    );
    project.write_file(&format!("{name}/src/lib.rs"), "");
}

#[test]
fn recipe_with_bom_and_crlf_parses_identically() {
    let project = Project::create_tiny("[app]\ntitle = 'Tiny Café'");
    let expected = get_plan(&project);
    assert!(expected["recipe"].is_object() && expected["rows"].is_array(), "{expected}");
    for name in ["shipmatrix.toml", "shipmatrix.lock"] {
        project.write_file(name, format!("\u{feff}{}", project.read_file(name).replace('\n', "\r\n")));
    }
    assert_eq!((&get_plan(&project)["recipe"], &get_plan(&project)["rows"]), (&expected["recipe"], &expected["rows"]));
}

#[test]
fn recipe_errors_have_location_or_suggestion() {
    let project = Project::create_tiny("");
    let cases: [(&str, &[&str]); 7] = [
        ("[engine]\n\nfeatuers = []", &["shipmatrix.toml:3", "unknown key `featuers`", "did you mean `features`"]),
        ("[matrix]\nrows = ['windows-x64']", &["did you mean `windows-x86_64`"]),
        ("[matrix]\nlayout = 'foldr'", &["shipmatrix.toml:2", "did you mean `folder`"]),
        ("[rows.mac]\nfeatures = []", &["did you mean `macos`"]),
        ("[gates]\nengine-size = 'big'", &["shipmatrix.toml:2"]),
        ("[payload]\ninclude = ['../secrets']", &["not a path inside the project"]),
        ("[engine]\nbin = 'tinny'", &["did you mean `tiny`"]),
    ];
    for (recipe, expected_substrings) in cases {
        project.write_file("shipmatrix.toml", recipe);
        project.run_shipmatrix(&["plan"]).assert_exit_status(2).assert_output_contains(expected_substrings);
    }
}

#[test]
fn stale_lock_is_rejected_and_lock_contains_no_url() {
    let project = Project::create_tiny("");
    let lock = project.read_file("shipmatrix.lock");
    assert!(!lock.contains("://"));
    project.replace_in_file("shipmatrix.toml", "linux-x86_64", "windows-x86_64");
    project.run_shipmatrix(&["build"]).assert_exit_status(2).assert_output_contains(&[
        "stale-lock",
        "lacks zig",
        "shipmatrix lock",
    ]);
    assert_eq!(project.read_file("shipmatrix.lock"), lock);
    // The default pins are embedded in the binary, so this needs no package registry.
    run_command(
        project
            .create_command(&["lock"])
            .env("SHIPMATRIX_DEBIAN_MIRROR", "file:/nowhere")
            .env("CONDA_CHANNEL_ALIAS", "file:/nowhere"),
    )
    .assert_exit_status(0);
    get_plan(&project);
    project.replace_in_file("shipmatrix.lock", "format = 1", "format = 99");
    project.run_shipmatrix(&["build"]).assert_exit_status(2).assert_output_contains(&["newer-format", "99"]);
}

#[test]
fn init_writes_inferred_recipe_and_never_overwrites() {
    let project = create_uninitialized_project("");
    let inferred = get_plan(&project)["recipe"].clone();
    project.run_shipmatrix(&["init"]).assert_exit_status(0);
    assert_eq!(get_plan(&project)["recipe"], inferred);
    assert_eq!(
        (&inferred["payload"]["include"], &inferred["matrix"]["layout"]),
        (&json!(["assets"]), &json!("single"))
    );
    let recipe = project.read_file("shipmatrix.toml");
    project.run_shipmatrix(&["init"]).assert_exit_status(2).assert_output_contains(&["recipe-exists"]);
    assert_eq!(project.read_file("shipmatrix.toml"), recipe);
}

#[test]
fn games_with_same_name_get_distinct_stable_ids() {
    let get_locked_id =
        |project: &Project| project.read_file("shipmatrix.lock").parse::<toml::Table>().unwrap()["app-id"].clone();
    let [first, second] = [(); 2].map(|()| create_uninitialized_project(""));
    for project in [&first, &second] {
        // The fixture's recipe has an id, which `init` would recover from the history.
        project.run_git(&["checkout", "--quiet", "--orphan", "without-recipe"]);
        project.commit_all();
        project.run_shipmatrix(&["init"]).assert_exit_status(0);
    }
    let id = get_locked_id(&first);
    assert_ne!(id, get_locked_id(&second));
    first.configure_recipe("[matrix]\nrows = ['macos']");
    assert_eq!(get_locked_id(&first), id);
}

#[test]
fn init_lists_binaries_when_there_are_several() {
    let project = create_uninitialized_project("");
    fs::remove_dir_all(project.directory.join("assets")).unwrap();
    project.write_file("src/bin/server.rs", "fn main() {}");
    project.run_shipmatrix(&["init"]).assert_exit_status(2).assert_output_contains(&[
        "several-binaries",
        "server (package tiny)",
        "--bin",
    ]);
    assert_eq!(
        project.run_shipmatrix(&["bins", "--json"]).assert_exit_status(0).parse_json()["bins"][0]["bin"],
        "server"
    );
    project.run_shipmatrix(&["init", "--bin", "server"]).assert_exit_status(0);
    let recipe = &get_plan(&project)["recipe"];
    assert_eq!((&recipe["engine"]["bin"], &recipe["matrix"]["layout"]), (&json!("server"), &json!("folder")));
}

#[test]
fn missing_apple_sdk_is_reported_before_compiling() {
    let project = create_uninitialized_project(
        "[target.'cfg(target_os = \"macos\")'.dependencies]\ncoreaudio-sys.path = 'coreaudio-sys'\n",
    );
    write_stub_crate(&project, "coreaudio-sys", "0.2.17", "");
    project.run_shipmatrix(&["init"]).assert_exit_status(0).assert_output_contains(&[
        "macos will not ship",
        "coreaudio-sys 0.2.17",
        "remove the row from",
    ]);
    let output = project.run_shipmatrix(&["build", "--row", "macos"]).assert_exit_status(1);
    assert!(!output.stderr.contains("compiling"));
    assert_eq!(list_row_statuses(&project.read_matrix())[3], "macos NOT-SHIPPED needs-sdk");
}

#[test]
fn toolchain_file_pins_rust_and_rust_version_is_minimum() {
    let project = create_uninitialized_project("[dependencies]\nengine.path = 'engine'\n");
    let resolve_rust_version = |minimum_version: &str| {
        write_stub_crate(&project, "engine", "1.0.0", &format!("rust-version = '{minimum_version}'"));
        get_plan(&project)["recipe"]["toolchain"]["rust"].clone()
    };
    assert_eq!(resolve_rust_version("1.70"), shipmatrix_model::DEFAULT_RUST);
    assert_eq!(resolve_rust_version("1.95"), "1.95.0");
    project.write_file("rust-toolchain.toml", "[toolchain]\nchannel = '1.96.0'");
    assert_eq!(resolve_rust_version("1.70"), "1.96.0");
}

#[test]
fn sys_crates_get_system_packages_on_both_linux_rows() {
    let project = create_uninitialized_project("[dependencies]\nalsa-sys = '0.3'\nlibudev-sys = '0.1'\n");
    project.patch_source(
        "unsafe { alsa_sys::snd_asoundlib_version(); libudev_sys::udev_unref(libudev_sys::udev_new()); }",
    );
    project.run_shipmatrix(&["init"]).assert_exit_status(0);
    assert_eq!(get_plan(&project)["recipe"]["engine"]["system-packages"], json!(["libasound2-dev", "libudev-dev"]));
    let matrix = project.build_release(&["--row", "linux-x86_64", "--row", "linux-aarch64"]);
    assert_eq!(list_row_statuses(&matrix)[..2], ["linux-x86_64 SHIPPED", "linux-aarch64 SHIPPED"]);
}

#[test]
fn unknown_missing_library_is_reported() {
    let project = Project::create_tiny("");
    project.patch_source(
        r#"#[link(name = "sndfile")] unsafe extern "C" { fn sf_version_string(); } unsafe { sf_version_string() }"#,
    );
    project
        .run_shipmatrix(&["build"])
        .assert_exit_status(1)
        .assert_output_contains(&["the library `sndfile` is missing", "system-packages"]);
}

#[test]
fn notices_credit_crates_and_assets_and_licenses_are_gated() {
    let project = create_uninitialized_project("[dependencies]\nitoa = '1'\n[build-dependencies]\ncfg-if = '1'\n");
    project.write_file("LICENSE", "The tiny licence.");
    project.write_file("assets/song.ogg", "");
    project.write_file(
        "assets/song.ogg.license",
        "SPDX-FileCopyrightText: The Example Band\nSPDX-License-Identifier: CC-BY-4.0\n",
    );
    project.write_file("assets/stray.png", "");
    project.configure_recipe(
        "[matrix]\nrows = ['linux-x86_64']\n[[credits]]\nfiles = ['assets/hello.txt']\nlicense = 'CC0-1.0'",
    );
    assert_eq!(
        project.run_shipmatrix(&["assets", "--check", "--json"]).assert_exit_status(1).parse_json()["unlicensed"],
        json!(["assets/stray.png"])
    );
    project
        .run_shipmatrix(&["assets"])
        .assert_exit_status(0)
        .assert_output_contains(&["The Example Band", "NO LICENCE"]);

    project.build_release(&[]);
    let notices = run_command(
        std::process::Command::new(project.get_release_directory().join("tiny-1.0.0-linux-x86_64")).arg("--notices"),
    )
    .assert_exit_status(0);
    assert!(!notices.stdout.lines().any(|line| line.starts_with("tiny ")));
    notices.assert_output_contains(&[
        "The tiny licence.",
        "CC-BY-4.0",
        "The Example Band",
        "\nitoa 1.",
        "shipmatrix-launcher",
        "Rust standard library",
    ]);

    project.configure_recipe("[gates]\nlicenses = ['MIT', 'Apache-2.0', 'CC0-1.0']");
    project
        .run_shipmatrix(&["build"])
        .assert_exit_status(1)
        .assert_output_contains(&["assets/song.ogg is under CC-BY-4.0"]);
}

#[test]
fn game_without_asset_directory_ships_media_referenced_in_code() {
    let project = create_uninitialized_project("[dependencies]\nminiquad.path = 'miniquad'\n");
    write_stub_crate(&project, "miniquad", "0.4.0", "");
    fs::remove_dir_all(project.directory.join("assets")).unwrap();
    ["art/hero.png", "art/logo.png", "art/unused.png", "keys.json"]
        .iter()
        .for_each(|path| project.write_file(path, ""));
    project.patch_source("load(\"art/hero.png\", \"keys.json\");\ninclude_bytes!(\"art/logo.png\");");
    let recipe = &get_plan(&project)["recipe"];
    assert_eq!((&recipe["payload"]["include"], &recipe["smoke"]["kind"]), (&json!(["art/hero.png"]), &json!("window")));
}

#[test]
fn window_smoke_test_fails_without_window() {
    let project = Project::create_tiny("[smoke]\nkind = 'window'\ntimeout = 3");
    project.patch_source("loop { std::thread::park() }");
    project.run_shipmatrix(&["build"]).assert_exit_status(1).assert_output_contains(&["it opened no window"]);
    assert_eq!(list_row_statuses(&project.read_matrix()), ["linux-x86_64 NOT-SHIPPED smoke-failed"]);
}
