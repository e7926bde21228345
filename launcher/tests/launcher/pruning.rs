//! Removal of unused copies.

use crate::support::*;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// Launches versions 1 to 6 in order, and returns each version's export and copy.
fn launch_six_versions(host: &TestHost) -> Vec<(PathBuf, PathBuf)> {
    let launch_version = |version| {
        let launcher = host.write_export(&create_game(version));
        let copy = host.run_script(&launcher, "echo played >>save; pwd").into();
        advance_days(host, 1);
        (launcher, copy)
    };
    (1..=6).map(launch_version).collect()
}

fn advance_days(host: &TestHost, days: u32) {
    let records = fs::read_dir(host.get_home_path("records")).unwrap().map(|record| record.unwrap().path());
    for file in records.chain([host.get_home_path("current")]).filter_map(|path| File::open(path).ok()) {
        let modified: SystemTime = file.metadata().unwrap().modified().unwrap();
        file.set_modified(modified - Duration::from_secs(86_400) * days).unwrap();
    }
}

fn list_remaining_versions(versions: &[(PathBuf, PathBuf)]) -> Vec<usize> {
    (1..=versions.len()).filter(|version| versions[version - 1].1.exists()).collect()
}

#[test]
fn copies_are_pruned_after_thirty_days_except_the_current_and_two_most_recent() {
    let host = TestHost::new();
    let versions = launch_six_versions(&host);
    let latest = &versions[5].0;
    advance_days(&host, 20);
    host.run_script(latest, ":");
    assert_eq!(list_remaining_versions(&versions), [1, 2, 3, 4, 5, 6]);

    advance_days(&host, 20);
    capture_stdout(host.create_command(latest, &[":"]).env("SHIPMATRIX_NO_PRUNE", "1"));
    assert_eq!(list_remaining_versions(&versions), [1, 2, 3, 4, 5, 6]);

    advance_days(&host, 2);
    assert_eq!(host.run_script(latest, "cat assets/art/hero.txt; grep -c played save"), "hero6");
    assert_eq!(list_remaining_versions(&versions), [4, 5, 6]);
    assert_eq!(host.run_script(&versions[0].0, "cat assets/version.txt; grep -c played save"), "16");
}

#[test]
fn empty_directories_survive_updates_and_pruning() {
    let host = TestHost::new();
    let versions =
        [1, 2, 3, 4, 5].map(|version| host.write_export(&create_game(version).with_file("assets/saves/.gitkeep", "")));
    let first_copy = host.run_script(&versions[0], "mkdir -p assets/art/empty slots/empty; pwd");
    for version in &versions[1..] {
        advance_days(&host, 40);
        host.run_script(version, "test -d assets/art/empty -a -d slots/empty && rm -r assets/saves");
    }
    assert!(!Path::new(&first_copy).exists());
    host.run_script(&versions[0], "test -d assets/art/empty -a -d slots/empty -a -d assets/saves");
}

#[test]
fn pruning_skips_a_locked_copy_and_player_files() {
    let host = TestHost::new();
    let versions = launch_six_versions(&host);
    let running = host.spawn_session(&versions[0].0, ":", "grep -q hero assets/art/hero.txt");
    let resolve_in_copy = |path: &str| Path::new(&versions[1].1).join(path);
    fs::write(resolve_in_copy("assets/mod.txt"), "added").unwrap();
    fs::write(resolve_in_copy("assets/version.txt"), "changed").unwrap();
    for (launcher, _) in &versions[3..] {
        advance_days(&host, 40);
        host.run_script(launcher, ":");
    }
    assert_eq!(list_remaining_versions(&versions), [1, 2, 5, 6]);
    assert_eq!(host.read_files_in(resolve_in_copy("").to_str().unwrap()), ["added", "changed"]);
    end_session(running);
}
