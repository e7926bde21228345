//! Runs `init` and `build` on unmodified third-party programs. Each is kept under `target/tmp/real`,
//! so that its screenshots can be inspected and a second run reuses its compiled crates.

use crate::support::*;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const WEB_STATUS: &str = "web SHIPPED";
/// Disables optimization, which is slow for five targets and not under test.
const UNOPTIMIZED: &str = "engine.env = { CARGO_PROFILE_RELEASE_OPT_LEVEL = '0', CARGO_PROFILE_RELEASE_LTO = 'off' }\n";

/// Downloads a published crate and returns its source directory.
fn fetch_crate_source(name: &str, version: &str) -> PathBuf {
    run_command(Command::new("cargo").args(["info", &format!("{name}@{version}")]).current_dir("/"))
        .assert_exit_status(0);
    let cargo_home =
        std::env::var_os("CARGO_HOME").map_or_else(|| std::env::home_dir().unwrap().join(".cargo"), PathBuf::from);
    let registries = fs::read_dir(cargo_home.join("registry/src")).unwrap().map(|registry| registry.unwrap().path());
    registries.map(|registry| registry.join(format!("{name}-{version}"))).find(|directory| directory.exists()).unwrap()
}

fn create_empty_project(name: &str) -> Project {
    let dir = Path::new(env!("CARGO_TARGET_TMPDIR")).join("real").join(name);
    shipmatrix_cache::files::remove_directory(&dir).unwrap();
    let project = Project { temp_directory: tempfile::tempdir().unwrap(), directory: dir };
    project.write_file(".gitignore", "");
    project.run_git(&["init", "--quiet"]);
    project
}

/// Adds `[workspace]`, so that Cargo does not treat the copy as a member of the enclosing workspace.
fn detach_from_workspace(project: Project) -> Project {
    if !project.read_file("Cargo.toml").contains("[workspace]") {
        project.append_to_file("Cargo.toml", "\n[workspace]\n");
    }
    project
}

fn copy_project(name: &str, source: &Path) -> Project {
    let project = create_empty_project(name);
    copy_directory(source, &project.directory);
    detach_from_workspace(project)
}

/// Creates a standalone project from an engine's `example` and the `files` that it loads.
fn create_example_project(engine: &str, version: &str, example: &str, files: &[&str]) -> Project {
    let (project, source) = (create_empty_project(&format!("{engine}-{example}")), fetch_crate_source(engine, version));
    project.write_file("Cargo.toml", format!("[package]\nname = '{example}'\nversion = '1.0.0'\nedition = '2021'\n[dependencies]\n{engine} = '={version}'\n"));
    project.write_file("src/main.rs", fs::read(source.join(format!("examples/{example}.rs"))).unwrap());
    files.iter().for_each(|path| project.write_file(path, fs::read(source.join(path)).unwrap()));
    detach_from_workspace(project)
}

/// `recipe` is merged over what `init` wrote.
fn init_and_build(project: &Project, init_args: &[&str], recipe: &str) -> Vec<String> {
    project.run_shipmatrix(&[&["init"], init_args].concat()).assert_exit_status(0);
    project.configure_recipe(recipe);
    list_row_statuses(&project.build_release(&[]))
}

#[test]
#[ignore = "slow: a published project"]
fn hyperfine_ships() {
    let project = copy_project("hyperfine", &fetch_crate_source("hyperfine", "1.20.0"));
    project.write_file("shipmatrix.toml", "[smoke]\nargs = ['--version']\nstdout = 'hyperfine 1.20.0'\n");
    assert_eq!(list_row_statuses(&project.build_release(&[])), DESKTOP_STATUSES);
}

#[test]
#[ignore = "slow: a published project"]
fn ripgrep_with_pcre2_ships() {
    let project = copy_project("ripgrep", &fetch_crate_source("ripgrep", "15.2.0"));
    let recipe = format!("{UNOPTIMIZED}[smoke]\nargs = ['--pcre2-version']\nstdout = 'PCRE2'");
    assert_eq!(init_and_build(&project, &["--features", "pcre2"], &recipe), DESKTOP_STATUSES);
}

#[test]
#[ignore = "slow: a published project"]
fn macroquad_texture_example_ships() {
    let project = create_example_project("macroquad", "0.4.16", "texture", &["examples/ferris.png"]);
    let recipe =
        format!("{UNOPTIMIZED}matrix.rows = ['linux-x86_64', 'linux-aarch64', 'windows-x86_64', 'macos', 'web']");
    assert_eq!(init_and_build(&project, &[], &recipe), [&DESKTOP_STATUSES[..], &[WEB_STATUS]].concat());
}

#[test]
#[ignore = "slow: compiles Bevy for four targets"]
fn bevy_game_ships() {
    let project = copy_project("bevy-game", &get_repository_root().join("fixtures/slow/bevy-game"));
    let recipe = "matrix.rows = ['linux-x86_64', 'windows-x86_64', 'macos', 'web']
        gates = { engine-size = '400MB', first-download = '100MB', web-size = '400MB' }";
    assert_eq!(
        init_and_build(&project, &[], recipe),
        [DESKTOP_STATUSES[0], DESKTOP_STATUSES[2], DESKTOP_STATUSES[3], WEB_STATUS]
    );
}

#[test]
#[ignore = "slow: a published project"]
fn hexyl_ships() {
    assert_eq!(
        init_and_build(&copy_project("hexyl", &fetch_crate_source("hexyl", "0.17.0")), &[], UNOPTIMIZED),
        DESKTOP_STATUSES
    );
}

#[test]
#[ignore = "slow: a published project"]
fn dust_ships() {
    // A dependency needs Rust 1.95, for which conda-forge may lack the other targets.
    let rows = init_and_build(&copy_project("dust", &fetch_crate_source("du-dust", "1.2.7")), &[], UNOPTIMIZED);
    assert!(
        [DESKTOP_STATUSES[0], DESKTOP_STATUSES[2]].iter().all(|row| rows.iter().any(|actual| actual == row)),
        "{rows:?}"
    );
}

#[test]
#[ignore = "slow: a published project"]
fn minifb_noise_example_ships() {
    let project = create_example_project("minifb", "0.29.0", "noise", &[]);
    project.run_shipmatrix(&["init"]).assert_exit_status(0).assert_output_contains(&["macos will not ship: minifb"]);
    project
        .configure_recipe(&format!("{UNOPTIMIZED}matrix.rows = ['linux-x86_64', 'linux-aarch64', 'windows-x86_64']"));
    assert_eq!(list_row_statuses(&project.build_release(&[])), DESKTOP_STATUSES[..3]);
}
