//! Launcher flags, and the arguments, environment, streams and signals that reach the engine.

use crate::support::*;
use shipmatrix_payload::Layout;
use std::os::unix::{ffi::OsStrExt, process::ExitStatusExt};
use std::{ffi::OsStr, fs, path::Path, process::Stdio};

const ECHO_ARGUMENTS: &str = "#!/bin/sh\nprintf '<%s>' \"$@\"\n";

#[test]
fn info_and_notices_unpack_nothing() {
    let (host, draft) = (TestHost::new(), create_game(1));
    let launcher = host.write_export(&draft);
    let info: serde_json::Value = serde_json::from_str(&host.run_script(&launcher, "--info")).unwrap();
    assert_eq!(info["app"]["id"], "org.example.hop");
    assert_eq!(info["contentId"], draft.build_index(Layout::Single).unwrap().head.content_id.to_string());
    assert_eq!(info["files"].as_array().unwrap().len(), 4);
    assert_eq!(host.run_script(&launcher, "--notices"), "the notices");
    assert!(!host.get_path("home").exists());
}

#[test]
fn print_dir_and_extract_only_print_a_directory_with_engine_and_content() {
    for (flag, in_place) in [("--print-dir", false), ("--extract-only", false), ("--extract-only", true)] {
        let host = TestHost::new();
        let launcher = host.write_export(&TestPayload { in_place, ..create_game(1) });
        let directory = host.run_script(&launcher, flag);
        assert!(Path::new(&directory).join("hop").is_file());
        assert_eq!(fs::read_to_string(Path::new(&directory).join("assets/art/hero.txt")).unwrap(), "hero");
        assert_eq!(host.run_script(&launcher, "pwd"), directory);
    }
}

#[test]
fn caller_arguments_follow_the_recipe_arguments() {
    let (host, mut draft) = (TestHost::new(), create_game(1).with_file("bin/hop", ECHO_ARGUMENTS));
    draft.launch.args = vec!["--recipe".into()];
    let launcher = host.write_export(&draft);
    let run = |arguments: &[&str]| capture_stdout(&mut host.create_command(&launcher, arguments));
    assert_eq!(run(&["a b", "", "--info", "*"]), "<--recipe><a b><><--info><*>");
    assert_eq!(run(&["--", "--info", "--"]), "<--recipe><--info><-->");
    assert_eq!(
        run_to_completion(host.create_command(&launcher, &[]).arg(OsStr::from_bytes(b"\xff"))).stdout,
        b"<--recipe><\xff>"
    );
}

#[test]
fn inherited_variables_override_recipe_variables() {
    let (host, mut draft) = (TestHost::new(), create_game(1));
    draft.launch.env = [("A".into(), "recipe".into()), ("B".into(), "recipe".into())].into();
    let launcher = host.write_export(&draft);
    assert_eq!(capture_stdout(host.create_command(&launcher, &["echo $A $B"]).env("B", "mine")), "recipe mine");
}

#[test]
fn status_and_signals_pass_through() {
    let host = TestHost::new();
    let launcher = host.write_export(&create_game(1));
    assert_eq!(run_to_completion(&mut host.create_command(&launcher, &["exit 42"])).status.code(), Some(42));
    // Rust ignores SIGPIPE; the engine must not inherit that.
    assert_eq!(run_to_completion(&mut host.create_command(&launcher, &["kill -PIPE $$"])).status.signal(), Some(13));

    let mut running = host.spawn_session(&launcher, "trap 'exit 7' TERM", "sleep 60 & wait");
    capture_stdout(&mut host.create_command(Path::new("sh"), &["-c", &format!("kill -TERM {}", running.id())]));
    assert_eq!(running.wait().unwrap().code(), Some(7));
}

#[test]
fn a_scenario_path_is_made_absolute_and_a_name_is_not() {
    let host = TestHost::new();
    let launcher = host.write_export(&create_game(1).with_file("bin/hop", ECHO_ARGUMENTS));
    let run = |scenario| capture_stdout(&mut host.create_command(&launcher, &["--self-test", scenario]));
    assert_eq!(run("smoke"), "<--self-test><smoke>");
    for path in ["mine.json", "tests/mine"] {
        assert_eq!(run(path), format!("<--self-test><{}>", host.get_path(path).display()));
    }
}

#[test]
fn a_program_with_no_project_files_keeps_the_working_directory() {
    let (host, mut draft) = (TestHost::new(), create_game(1));
    draft.files.retain(|path, _| !path.starts_with("assets/"));
    assert_eq!(Path::new(&host.run_script(&host.write_export(&draft), "pwd")), host.get_path(""));
}

#[test]
fn discarded_output_is_logged() {
    let host = TestHost::new();
    let launcher = host.write_export(&create_game(1));
    assert_eq!(host.run_script(&launcher, "echo seen"), "seen");
    assert!(!host.get_home_path("logs").exists());
    capture_stdout(
        host.create_command(&launcher, &["echo out; echo err >&2"]).stdout(Stdio::null()).stderr(Stdio::null()),
    );
    assert_eq!(host.read_files_in("logs"), ["out\nerr"]);
}

#[test]
fn twenty_concurrent_first_launches_succeed() {
    let host = TestHost::new();
    let launcher = host.write_export(
        &(0..200).fold(create_game(1), |draft, index| draft.with_file(&format!("data/{index}"), format!("{index}\n"))),
    );
    let launches: Vec<_> =
        (0..20).map(|_| spawn_process(&mut host.create_command(&launcher, &["cat data/* | wc -l"]))).collect();
    for output in launches.into_iter().map(|launch| launch.wait_with_output().unwrap()) {
        assert!(output.status.success() && output.stdout.trim_ascii() == b"200", "{output:?}");
    }
    assert_eq!(fs::read_dir(host.get_home_path("copies")).unwrap().count(), 1);
}

#[test]
fn a_warm_launch_reads_neither_payload_data_nor_the_index() {
    let host = TestHost::new();
    let launcher = host.write_export(&create_game(1));
    host.run_script(&launcher, ":");
    host.patch_file(&launcher, |bytes| {
        let (head, list, end) =
            (find_last_offset(bytes, "{\"head\""), find_last_offset(bytes, "\"files\":["), bytes.len() - 24);
        bytes[LAUNCHER_BYTES.len()..head].fill(0);
        bytes[list..end].fill(0);
    });
    assert_eq!(host.run_script(&launcher, "cat assets/art/hero.txt"), "hero");
}

#[test]
fn the_default_home_is_in_the_data_directory_and_unique_per_app_id() {
    let (host, mut same_name_game) = (TestHost::new(), create_game(1));
    same_name_game.app.id = "org.other.hop".into();
    let data = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".local/share" };
    for draft in [create_game(1), same_name_game] {
        let mut command = host.create_command(&host.write_export(&draft), &["! test -e save && touch save && pwd"]);
        let directory = capture_stdout(command.env_remove("SHIPMATRIX_HOME").env("HOME", host.get_path("")));
        assert!(
            Path::new(&directory).starts_with(host.get_path(data).join("shipmatrix").join(&draft.app.id)),
            "{directory}"
        );
    }
}
