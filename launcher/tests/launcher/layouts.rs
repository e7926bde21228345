//! The engine finds its files in every layout, however it is started.

use crate::support::*;
use shipmatrix_payload::{Digest, Layout};
use std::{fs, os::unix::fs::symlink};

#[test]
fn assets_are_found_from_the_root_through_a_link_with_a_foreign_manifest_dir() {
    for layout in [Layout::Single, Layout::Folder, Layout::App, Layout::Depot] {
        let host = TestHost::new();
        symlink(host.write_export_as(layout, &create_game(1)), host.get_path("link")).unwrap();
        let code = r#"cat assets/version.txt "$BEVY_ASSET_ROOT/assets/art/hero.txt"; echo "${CARGO_MANIFEST_DIR-}""#;
        let mut command = host.create_command(&host.get_path("link"), &[code]);
        command.current_dir("/").env("CARGO_MANIFEST_DIR", "/elsewhere").env("BEVY_ASSET_ROOT", "/elsewhere");
        assert_eq!(capture_stdout(&mut command), "1hero", "{layout:?}");
    }
}

#[test]
fn native_files_are_in_the_engine_directory_and_on_the_library_path() {
    for layout in [Layout::Single, Layout::Folder].into_iter().filter(|_| cfg!(target_os = "linux")) {
        let host = TestHost::new();
        let launcher = host.write_export_as(layout, &create_game(1).with_file("bin/libsteam.so", "steam"));
        assert_eq!(
            host.run_script(&launcher, r#"cat "${0%/*}/libsteam.so" "$LD_LIBRARY_PATH/libsteam.so""#),
            "steamsteam"
        );
    }
}

#[test]
fn an_engine_that_reads_in_place_is_unpacked_alone_and_shared_between_updates() {
    let host = TestHost::new();
    let [first, second] =
        [1, 2].map(|version| host.write_export(&TestPayload { in_place: true, ..create_game(version) }));
    assert_eq!(host.run_script(&first, "ls"), "hop");
    assert_eq!(host.run_script(&first, "pwd"), host.run_script(&second, "pwd"));
    assert_eq!(host.run_script(&second, "echo \"$SHIPMATRIX_PAYLOAD\""), second.to_str().unwrap());
}

#[test]
fn a_missing_or_truncated_depot_object_fails_at_start_by_name() {
    for in_place in [false, true] {
        let host = TestHost::new();
        let launcher = host.write_export_as(Layout::Depot, &TestPayload { in_place, ..create_game(1) });
        host.run_script(&launcher, ":");
        let name = format!("pack/objects/{}", Digest::from_bytes("hero"));
        fs::write(launcher.with_file_name(&name), "he").unwrap();
        assert_contains_all(
            &host.expect_launch_error(&launcher),
            &["assets/art/hero.txt", &name, "2 bytes instead of 4"],
        );
        fs::remove_file(launcher.with_file_name(&name)).unwrap();
        assert_contains_all(&host.expect_launch_error(&launcher), &["assets/art/hero.txt", &name, "is missing"]);
    }
}

#[test]
fn an_app_that_overwrites_content_or_writes_beside_its_engine_leaves_the_bundle_unchanged() {
    let host = TestHost::new();
    let first = host.write_export_as(Layout::App, &create_game(1));
    let read_bundle =
        || host.read_files_in(first.ancestors().nth(3).unwrap().join("Contents/Resources").to_str().unwrap());
    let expected = read_bundle();
    host.run_script(
        &first,
        r#"echo a >assets/art/hero.txt; echo b >"${0%/*}/beside"; echo c >"$BEVY_ASSET_ROOT/root""#,
    );
    assert_eq!(read_bundle(), expected);
    assert!(!first.with_file_name("beside").exists());
    let second = host.write_export_as(Layout::App, &create_game(2));
    assert_eq!(
        host.run_script(&second, r#"cat assets/art/hero.txt "${0%/*}/beside" "$BEVY_ASSET_ROOT/root""#),
        "a\nb\nc"
    );
}

#[test]
fn an_app_saves_outside_its_bundle() {
    let host = TestHost::new();
    let first = host.write_export_as(Layout::App, &create_game(1).with_file("assets/old.txt", ""));
    host.run_script(
        &first,
        "echo top >save; echo deep >assets/art/save; rm assets/version.txt; echo mine >assets/version.txt",
    );
    fs::remove_dir_all(first.ancestors().nth(3).unwrap()).unwrap();

    let second = host.write_export_as(Layout::App, &create_game(2));
    assert_eq!(host.run_script(&second, "cat save assets/art/save assets/version.txt"), "top\ndeep\n2");
    assert_eq!(host.run_script(&second, "ls assets"), "art\nversion.txt");
    assert_eq!(host.read_files_in("set-aside"), ["mine"]);
}
