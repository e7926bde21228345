//! The standalone project matches the workspace crate and meets the size limit.

use crate::support::*;
use std::{fs, path::Path, process::Command};

#[test]
fn standalone_dependencies_match_the_workspace() {
    let parse_table = |text: &str| text.parse::<toml::Table>().unwrap();
    let (workspace_manifest, standalone_manifest) =
        (parse_table(include_str!("../../Cargo.toml")), parse_table(include_str!("../../standalone/launcher.toml")));
    assert_eq!(workspace_manifest["target"], standalone_manifest["target"]);

    let workspace = parse_table(include_str!("../../../Cargo.toml"));
    let mut payload = parse_table(include_str!("../../../export-core/payload/Cargo.toml"));
    let dependencies = payload["dependencies"].as_table_mut().unwrap();
    dependencies.remove("serde");
    dependencies["sha2"] = workspace["workspace"]["dependencies"]["sha2"].clone();
    assert_eq!(payload["dependencies"], parse_table(include_str!("../../standalone/payload.toml"))["dependencies"]);
}

#[test]
#[cfg(target_os = "linux")]
fn embedded_sources_build_to_under_400_kb() {
    let launcher = build_launcher("standalone-launcher", &shipmatrix_launcher::list_source_files());
    assert!(launcher.len() < 400_000, "{} bytes", launcher.len());
    // This build has its own entry point.
    let host = TestHost::new();
    let launcher = host.write_export_with_launcher(shipmatrix_payload::Layout::Single, &create_game(1), &launcher);
    assert_eq!(host.run_script(&launcher, "cat assets/art/hero.txt"), "hero");
}

/// Builds the Cargo project `sources` in a directory that persists between runs, and returns the executable.
pub fn build_launcher(directory_name: &str, sources: &[(String, &[u8])]) -> Vec<u8> {
    let project = Path::new(env!("CARGO_TARGET_TMPDIR")).join(directory_name);
    // A file that is no longer embedded must not be found, and Cargo rebuilds only what it sees changed.
    for entry in
        walkdir::WalkDir::new(&project).into_iter().filter_entry(|entry| entry.file_name() != "target").flatten()
    {
        let is_current = |(path, bytes): &(String, &[u8])| {
            project.join(path) == entry.path() && fs::read(entry.path()).unwrap() == *bytes
        };
        if entry.file_type().is_file() && !sources.iter().any(is_current) {
            fs::remove_file(entry.path()).unwrap();
        }
    }
    for (path, bytes) in sources.iter().filter(|(path, _)| !project.join(path).exists()) {
        crate::draft::write_executable(&project.join(path), bytes);
    }
    let mut cargo = Command::new(env!("CARGO"));
    capture_stdout(
        cargo.args(["build", "--quiet", "--release", "--locked", "--target-dir=target"]).current_dir(&project),
    );
    fs::read(project.join("target/release").join(shipmatrix_launcher::BINARY_NAME)).unwrap()
}
