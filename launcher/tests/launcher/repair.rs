//! Shipped files that were deleted, emptied or corrupted.

use crate::support::*;
use shipmatrix_payload::Layout;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, thread};

fn create_game_with_levels(level_count: u32) -> TestPayload {
    let draft = create_game(1).with_file("assets/saves/.gitkeep", "").with_file("bin/libsteam.so", "steam");
    (0..level_count).fold(draft, |draft, number| draft.with_file(&format!("assets/levels/{number}.txt"), "level"))
}

#[test]
fn the_next_start_restores_a_missing_or_emptied_file_and_keeps_player_files() {
    for layout in [Layout::Single, Layout::Depot, Layout::App] {
        let host = TestHost::new();
        let launcher = host.write_export_as(layout, &create_game_with_levels(2));
        host.run_script(&launcher, "printf save >save; printf mine >assets/version.txt");
        for damage in
            ["rm assets/art/hero.txt", ": >assets/art/hero.txt", "rm -r assets/art assets/saves", ": >libsteam.so"]
        {
            host.run_script(&launcher, damage);
            let actual = host
                .run_script(&launcher, "test -d assets/saves && cat assets/art/hero.txt libsteam.so save assets/v*");
            assert_eq!(actual, "herosteamsavemine", "{layout:?}: {damage}");
        }
        assert!(!host.get_home_path("set-aside").exists());
    }
}

/// Returns the export and the copy of a game whose inventory is too large for a check at every launch.
fn install_large_game(host: &TestHost) -> (PathBuf, PathBuf) {
    let launcher = host.write_export(&create_game_with_levels(500));
    let copy = PathBuf::from(host.run_script(&launcher, "pwd"));
    run_full_check(host, &launcher);
    (launcher, copy)
}

/// Launches once the directory mtimes are older than a timer tick, so that the next launch trusts them.
fn run_full_check(host: &TestHost, launcher: &Path) {
    thread::sleep(Duration::from_millis(50));
    host.run_script(launcher, ":");
}

#[test]
fn every_start_of_a_large_game_restores_a_missing_file_and_a_damaged_engine() {
    let host = TestHost::new();
    let (launcher, copy) = install_large_game(&host);
    fs::remove_file(copy.join("assets/levels/250.txt")).unwrap();
    assert_eq!(host.run_script(&launcher, "cat assets/levels/250.txt"), "level");
    for engine in ["", "#!/bin/sh\n"] {
        run_full_check(&host, &launcher);
        host.patch_file(&copy.join("hop"), |bytes| *bytes = engine.into());
        assert_eq!(host.run_script(&launcher, "echo started"), "started");
    }
}

#[test]
fn an_emptied_file_of_a_large_game_is_restored_only_by_a_directory_change_or_the_repair_flag() {
    let host = TestHost::new();
    let (launcher, copy) = install_large_game(&host);
    for trigger in ["touch save", "--repair"] {
        fs::write(copy.join("assets/levels/250.txt"), "").unwrap();
        // An isolated start must do no more work than a start in a loop.
        thread::sleep(Duration::from_millis(1100));
        assert_eq!(host.run_script(&launcher, "cat assets/levels/250.txt"), "");
        host.run_script(&launcher, trigger);
        assert_eq!(host.run_script(&launcher, "cat assets/levels/250.txt"), "level", "{trigger}");
        run_full_check(&host, &launcher);
    }
}

#[test]
fn a_missing_file_of_a_large_game_is_restored_after_the_clock_is_set_back() {
    let host = TestHost::new();
    let (launcher, copy) = install_large_game(&host);
    let inventory = host.get_home_path("records").join(copy.file_name().unwrap()).with_extension("inventory");
    fs::File::open(inventory).unwrap().set_modified(SystemTime::now() + Duration::from_secs(3600)).unwrap();
    fs::remove_file(copy.join("assets/levels/250.txt")).unwrap();
    assert_eq!(host.run_script(&launcher, "cat assets/levels/250.txt"), "level");
}

#[test]
fn the_repair_flag_restores_every_shipped_file_and_sets_modified_ones_aside() {
    let host = TestHost::new();
    let launcher = host.write_export(&create_game(1));
    let directory =
        host.run_script(&launcher, "printf save >save; printf herO >assets/art/hero.txt; rm assets/version.txt; pwd");
    assert_eq!(host.run_script(&launcher, "--repair"), directory);
    assert_eq!(host.run_script(&launcher, "cat assets/art/hero.txt assets/version.txt save"), "hero1save");
    assert_eq!(host.read_files_in("set-aside"), ["herO"]);
}

#[test]
fn the_repair_flag_reports_a_damaged_file_of_the_folder_layout() {
    let host = TestHost::new();
    let launcher = host.write_export_as(Layout::Folder, &create_game(1));
    host.run_script(&launcher, "--repair");
    fs::write(launcher.with_file_name("assets/art/hero.txt"), "herO").unwrap();
    let output = run_to_completion(&mut host.create_command(&launcher, &["--repair"]));
    assert_eq!(output.status.code(), Some(125));
    assert_contains_all(&String::from_utf8_lossy(&output.stderr), &["payload-damaged", "assets/art/hero.txt"]);
}
