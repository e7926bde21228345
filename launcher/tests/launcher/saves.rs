//! Migration of player files across updates and rollbacks.

use crate::support::*;
use shipmatrix_payload::Layout;
use std::{fs, process::Stdio};

#[test]
fn an_update_unpacks_only_what_changed() {
    let host = TestHost::new();
    host.run_script(&host.write_export(&create_game(1).with_file("gone.txt", "")), ":");
    let update = host.write_export(&create_game(2));
    // If the update read the unchanged file, it would find it damaged.
    host.patch_file(&update, |bytes| {
        let offset = find_last_offset(bytes, "hero2");
        bytes[offset] = b'z';
    });
    assert_eq!(host.run_script(&update, "cat assets/art/hero.txt assets/version.txt; ! test -e gone.txt"), "hero2");
}

#[test]
fn saves_migrate_across_updates_and_rollbacks() {
    let host = TestHost::new();
    let [first, second] = [1, 2].map(|version| host.write_export(&create_game(version)));
    host.run_script(
        &first,
        "mkdir -p slots/a empty; echo one >slots/a/save; echo photo >assets/art/photo; ln -s slots/a last",
    );
    assert_eq!(host.run_script(&second, "test -d empty && cat last/save assets/art/photo"), "one\nphoto");
    host.run_script(&second, "echo two >slots/a/save; rm assets/art/photo");
    assert_eq!(host.run_script(&first, "cat last/save; ls assets/art"), "two\nhero.txt");
    assert!(!host.get_home_path("set-aside").exists());
}

#[test]
fn a_modified_file_stays_when_an_update_or_rollback_does_not_change_it() {
    let edits = [
        "printf mine >assets/art/hero.txt",
        "printf mine >new; mv new assets/art/hero.txt",
        "touch -r assets/art/hero.txt time; printf mine >assets/art/hero.txt; touch -r time assets/art/hero.txt",
        "printf mine >mod; ln -sf ../../mod assets/art/hero.txt",
        "mkdir mod; printf mine >mod/hero.txt; rm -r assets/art; ln -s ../mod assets/art",
    ];
    for layout in [Layout::Single, Layout::Depot, Layout::App] {
        for (edit, edited_version) in edits.iter().flat_map(|edit| [(edit, 0), (edit, 1)]) {
            let host = TestHost::new();
            let versions = [1, 2, 3].map(|version| host.write_export_as(layout, &create_game(version)));
            host.run_script(&versions[0], ":");
            host.run_script(&versions[edited_version], edit);
            for index in [1, 0, 2, 0, 1] {
                let actual = host.run_script(&versions[index], "cat assets/art/hero.txt assets/version.txt");
                assert_eq!(actual, format!("mine{}", index + 1), "{layout:?}: {edit}");
            }
            assert!(!host.get_home_path("set-aside").exists(), "{layout:?}: {edit}");
        }
    }
}

#[test]
fn a_modified_file_is_set_aside_when_the_update_changes_it_and_stays_when_the_update_drops_it() {
    let host = TestHost::new();
    host.run_script(
        &host.write_export(&create_game(1).with_file("old.ini", "a")),
        "echo mine >assets/version.txt; echo b >old.ini",
    );
    assert_eq!(host.run_script(&host.write_export(&create_game(2)), "cat assets/version.txt old.ini"), "2b");
    assert_eq!(host.read_files_in("set-aside"), ["mine"]);
}

#[test]
fn a_rollback_does_not_restore_a_modification_that_the_game_deleted() {
    let host = TestHost::new();
    let [first, second] = [1, 2].map(|version| host.write_export(&create_game(version)));
    host.run_script(&first, ":");
    host.run_script(&second, "echo mine >assets/art/hero.txt; rm assets/art/hero.txt");
    assert_eq!(host.run_script(&first, "cat assets/art/hero.txt"), "hero");
}

#[test]
fn a_deleted_save_stays_deleted_while_a_child_of_the_old_version_holds_the_lock() {
    let host = TestHost::new();
    let [first, second, third] = [1, 2, 3].map(|version| host.write_export(&create_game(version)));
    let code = "mkdir slots; echo 1 >slots/1; echo 2 >renamed; exec 9<&0; read -r _ <&9 &";
    let mut engine = spawn_process(host.create_command(&first, &[code]).stdin(Stdio::piped()));
    let child_input = engine.stdin.take();
    assert!(engine.wait().unwrap().success());
    host.run_script(&second, "rm -r slots; mv renamed kept");
    let check = "! test -e slots && ! test -e renamed && cat kept";
    for version in [&second, &third, &second] {
        assert_eq!(host.run_script(version, check), "2");
    }
    drop(child_input);
    engine.wait_with_output().unwrap();
    for version in [&second, &first] {
        assert_eq!(host.run_script(version, check), "2");
    }
    assert!(!host.get_home_path("set-aside").exists());
}

#[test]
fn a_save_that_the_running_old_version_deletes_is_deleted_in_the_new_one() {
    let host = TestHost::new();
    let [first, second] = [1, 2].map(|version| host.write_export(&create_game(version)));
    let running = host.spawn_session(&first, "echo one >save", "rm save");
    assert_eq!(host.run_script(&second, "cat save"), "one");
    end_session(running);
    host.run_script(&second, "! test -e save");
}

#[test]
fn the_later_of_a_write_and_a_deletion_in_two_running_versions_wins() {
    for is_deletion_later in [false, true] {
        let host = TestHost::new();
        let [first, second] = [1, 2].map(|version| host.write_export(&create_game(version)));
        let writer = host.spawn_session(&first, "echo one >save", "echo two >save");
        let deleter = host.spawn_session(&second, ":", "rm save");
        for session in if is_deletion_later { [writer, deleter] } else { [deleter, writer] } {
            wait_for_clock_tick();
            end_session(session);
        }
        let actual = (host.run_script(&second, "cat save || :"), host.read_files_in("set-aside").concat());
        let expected = if is_deletion_later { ("", "two") } else { ("two", "") };
        assert_eq!((actual.0.as_str(), actual.1.as_str()), expected);
    }
}

#[test]
fn clearing_a_running_old_copy_deletes_no_save_of_the_new_one() {
    let host = TestHost::new();
    let [first, second] = [1, 2].map(|version| host.write_export(&create_game(version)));
    let running = host.spawn_session(&first, "echo one >save", "rm -r ./*");
    host.run_script(&second, ":");
    end_session(running);
    assert_eq!(host.run_script(&second, "cat save"), "one");
}

#[test]
fn a_save_that_conflicts_with_a_new_shipped_path_is_set_aside() {
    let host = TestHost::new();
    host.run_script(
        &host.write_export(&create_game(1)),
        "echo file >a; echo not-directory >b; mkdir c; echo directory >c/save",
    );
    let update = host.write_export(&create_game(2).with_file("a", "A").with_file("b/b", "B").with_file("c", "C"));
    assert_eq!(host.run_script(&update, "cat a b/b c"), "ABC");
    assert_eq!(host.read_files_in("set-aside"), ["directory", "file", "not-directory"]);
}

#[test]
fn an_update_while_the_old_version_runs_loses_nothing() {
    let host = TestHost::new();
    let [first, second] = [1, 2].map(|version| host.write_export(&create_game(version)));
    let running = host.spawn_session(
        &first,
        "echo early >save; touch -t 200001010000 save",
        "grep -q early save && echo late >save",
    );
    assert_eq!(host.run_script(&second, "cat save; echo new >other"), "early");
    end_session(running);
    assert_eq!(host.run_script(&second, "cat save other"), "late\nnew");
}

#[test]
fn saves_survive_a_move_between_whole_and_in_place_copies() {
    let host = TestHost::new();
    let launcher = host.write_export(&TestPayload { in_place: true, ..create_game(1) });
    host.run_script(&launcher, "echo one >save");
    host.run_script(&launcher, "--extract-only");
    assert_eq!(host.run_script(&launcher, "cat save"), "one");
    let update = host.write_export(&TestPayload { in_place: true, ..create_game(2) });
    // A loose file of the old version would hide the new one.
    assert_eq!(host.run_script(&update, "cat save; ls"), "one\nhop\nsave");
}

#[test]
fn a_copy_with_a_missing_engine_is_repaired() {
    let host = TestHost::new();
    let launcher = host.write_export(&create_game(1));
    let directory = host.run_script(&launcher, "echo one >save; rm -r assets/art; pwd");
    fs::remove_file(format!("{directory}/hop")).unwrap();
    assert_eq!(host.run_script(&launcher, "cat save assets/art/hero.txt"), "one\nhero");
}

#[test]
fn concurrent_launches_of_different_versions_lose_no_save() {
    let host = TestHost::new();
    let versions = [1, 2, 3].map(|version| host.write_export(&create_game(version)));
    let launch = |index: usize| {
        spawn_process(&mut host.create_command(&versions[index % 3], &[&format!("echo {index} >save-{index}")]))
    };
    for launch in (0..21).map(launch).collect::<Vec<_>>() {
        let output = launch.wait_with_output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }
    assert_eq!(host.run_script(&versions[0], "cat save-* | sort -u | wc -l").trim(), "21");
}

#[test]
fn an_update_killed_at_any_moment_loses_no_save() {
    let host = TestHost::new();
    let versions = [1, 2].map(|version| host.write_export(&create_game(version)));
    host.run_script(&versions[0], "for n in $(seq 100); do echo $n >save-$n; done");
    for round in 0..40 {
        let mut update = spawn_process(&mut host.create_command(&versions[(round + 1) % 2], &[":"]));
        std::thread::sleep(std::time::Duration::from_micros(250 * round as u64));
        update.kill().unwrap();
        update.wait().unwrap();
    }
    assert_eq!(
        host.run_script(&versions[1], "cat assets/version.txt; cat save-* | sort -u | wc -l | tr -d ' '"),
        "2100"
    );
}
