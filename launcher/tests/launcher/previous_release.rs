//! Updates from, and rollbacks to, games that have the launcher of release 0.1.0, built from the git history.

use crate::standalone::build_launcher;
use crate::support::*;
use shipmatrix_payload::Layout;
use std::{fs, path::PathBuf, process::Command, sync::LazyLock};

const RELEASE_COMMIT: &str = "eb206fe";

static PREVIOUS_LAUNCHER: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let run_git = |arguments: &[&str]| {
        let output = run_to_completion(
            Command::new("git")
                .args(arguments)
                .current_dir(env!("CARGO_MANIFEST_DIR"))
                .stdout(std::process::Stdio::piped()),
        );
        assert!(output.status.success(), "commit {RELEASE_COMMIT} is required; run `git fetch --unshallow`");
        output.stdout
    };
    let mut paths = vec![
        ("Cargo.toml".to_owned(), "launcher/standalone/launcher.toml".to_owned()),
        ("Cargo.lock".into(), "launcher/standalone/launcher.lock".into()),
        ("payload/Cargo.toml".into(), "launcher/standalone/payload.toml".into()),
    ];
    for (to, from) in [("src", "launcher/src"), ("payload/src", "export-core/payload/src")] {
        let listing = run_git(&["ls-tree", "-r", "--full-tree", "--name-only", &format!("{RELEASE_COMMIT}:{from}")]);
        let names = str::from_utf8(&listing).unwrap().lines().filter(|name| (to, *name) != ("src", "lib.rs"));
        paths.extend(names.map(|name| (format!("{to}/{name}"), format!("{from}/{name}"))));
    }
    let contents =
        Vec::from_iter(paths.iter().map(|(_, from)| run_git(&["show", &format!("{RELEASE_COMMIT}:{from}")])));
    let sources = paths.into_iter().zip(&contents).map(|((to, _), bytes)| (to, &bytes[..]));
    build_launcher("previous-launcher", &Vec::from_iter(sources))
});

fn write_previous_export(host: &TestHost, layout: Layout, draft: &TestPayload) -> PathBuf {
    host.write_export_with_launcher(layout, draft, &PREVIOUS_LAUNCHER)
}

#[test]
fn saves_survive_an_update_from_and_a_rollback_to_the_previous_launcher() {
    for layout in [Layout::Single, Layout::Depot, Layout::App] {
        let host = TestHost::new();
        let (old, new) =
            (write_previous_export(&host, layout, &create_game(1)), host.write_export_as(layout, &create_game(2)));
        host.run_script(&old, "mkdir -p slots/empty; echo 0 >slots/log; echo photo >assets/art/photo");
        let mut expected = String::from("photo\n0");
        for (round, version) in [&new, &old, &new, &new, &old, &old, &new].into_iter().enumerate() {
            let code = format!(
                "test -d slots/empty && cat assets/version.txt assets/art/photo slots/log; echo {round} >>slots/log"
            );
            let version_number = if *version == old { 1 } else { 2 };
            assert_eq!(host.run_script(version, &code), format!("{version_number}{expected}"), "{layout:?}");
            expected += &format!("\n{round}");
        }
    }
}

#[test]
fn a_modification_made_under_the_previous_launcher_stays_and_a_rollback_sets_it_aside() {
    for (layout, new_version) in [(Layout::Single, 1), (Layout::Single, 2), (Layout::App, 1)] {
        let host = TestHost::new();
        let old = write_previous_export(&host, layout, &create_game(1));
        host.run_script(&old, "echo mine >new; mv new assets/art/hero.txt");
        assert_eq!(
            host.run_script(&host.write_export_as(layout, &create_game(new_version)), "cat assets/art/hero.txt"),
            "mine"
        );
        host.run_script(&write_previous_export(&host, layout, &create_game(3)), ":");
        assert!(host.read_files_in("set-aside").contains(&"mine".into()), "{layout:?}");
    }
}

#[test]
fn files_that_the_previous_launcher_moves_are_not_treated_as_deleted() {
    let host = TestHost::new();
    let [first, second] = [1, 2].map(|version| host.write_export(&create_game(version)));
    let running = host.spawn_session(&first, "echo one >save", ":");
    let second_copy = PathBuf::from(host.run_script(&second, "pwd"));
    let marker = host.get_home_path("records").join(second_copy.file_name().unwrap()).with_extension("played");
    let marker_bytes = fs::read(&marker).unwrap();
    host.run_script(&write_previous_export(&host, Layout::Single, &create_game(3)), "test -e save");
    // The state after that launcher is killed between its last move and the removal of the marker.
    fs::write(marker, marker_bytes).unwrap();
    end_session(running);
    assert_eq!(host.run_script(&second, "cat save"), "one");
}
