//! The library inside a real process, in each layout. This test binary is the engine: see [`run_as_engine`].

use crate::draft::{TestPayload, write_executable};
use crate::engine::TestGame;
use shipmatrix_guest::{Content, Home, self_test::Request};
use shipmatrix_payload::{Layout, Package, build_guest_marker};
use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::{env, fs, io};
use tempfile::TempDir;

/// Performs `TASK` when another test has started this binary as an engine.
#[test]
#[ignore = "the other tests run it"]
fn run_as_engine() {
    let Ok(task) = env::var("TASK") else { return };
    let (verb, argument) = task.split_once(' ').unwrap();
    let (content, home) = (Content::open().unwrap(), Home::open("unexported", "0").unwrap());
    let result = match verb {
        "read" => content.read_to_string(argument),
        "stream" => content.reader(argument).and_then(io::read_to_string),
        "list" => content.list(argument).map(|paths| paths.join(" ")),
        "save" => home.save("slots/1", argument.as_bytes()).map(|()| String::new()),
        "self-test" => {
            let start = || match home.load("slots/1") {
                Ok(_) => Err(io::Error::other("the self-test read the player's save")),
                Err(_) => home.save("slots/1", b"from the test").map(|()| TestGame::default()),
            };
            let status =
                Request { scenario: argument.into(), headless: false }.run("walk", |path| content.read(path), start);
            Ok(format!("status {}", (0..3).find(|code| ExitCode::from(*code) == status).unwrap()))
        }
        _ => {
            home.report_crashes();
            panic!("{argument}")
        }
    };
    println!("<<{}>>", result.unwrap_or_else(|error| format!("{:?}: {error}", error.kind())));
}

struct InstalledGame {
    directory: TempDir,
    launcher: PathBuf,
    engine: PathBuf,
}

impl InstalledGame {
    fn new(layout: Layout, files: &[(&str, &str)]) -> Self {
        let directory = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let mut draft = files.iter().fold(TestPayload::new(""), |draft, (path, text)| draft.with_file(path, *text));
        draft.launch.engine += env::consts::EXE_SUFFIX;
        draft.files.remove("bin/hop");
        draft.files.insert(draft.launch.engine.clone(), Vec::new());
        let launcher = draft.write_export(layout, b"launcher", &directory.path().join("game"));
        let head = Package::from_executable(&launcher).unwrap().get_head().clone();
        let engine = match layout {
            Layout::Single => directory.path().join("copy").join(head.get_engine_name()),
            _ => directory.path().join("game").join(head.get_engine_location()),
        };
        write_executable(&engine, b"");
        fs::remove_file(&engine).unwrap();
        fs::hard_link(env::current_exe().unwrap(), &engine).unwrap();
        Self { directory, launcher, engine }
    }

    fn get_path(&self, path: &str) -> PathBuf {
        self.directory.path().join(path)
    }

    fn run_task(&self, task: &str) -> String {
        let mut engine = Command::new(&self.engine);
        engine.args(["--ignored", "--nocapture", "run_as_engine"]).current_dir(self.directory.path()).env("TASK", task);
        engine.env("SHIPMATRIX_PAYLOAD", &self.launcher).env("SHIPMATRIX_HOME", self.get_path("home"));
        String::from_utf8(engine.env("SHIPMATRIX_SELF_TEST_OUT", "out/report.json").output().unwrap().stdout).unwrap()
    }

    fn get_task_result(&self, task: &str) -> String {
        let output = self.run_task(task);
        output.split_once("<<").and_then(|(_, rest)| rest.split_once(">>")).expect(&output).0.into()
    }
}

const FILES: [(&str, &str); 3] = [("assets/a.txt", "\u{feff}alpha"), ("assets/b/c.txt", "gamma"), ("assets2/d", "")];

#[test]
fn the_same_calls_read_every_layout() {
    for layout in [Layout::Single, Layout::Folder, Layout::App, Layout::Depot] {
        let game = InstalledGame::new(layout, &FILES);
        assert_eq!(game.get_task_result("read assets/a.txt"), "alpha", "{layout:?}");
        assert_eq!(game.get_task_result("stream assets/b/c.txt"), "gamma", "{layout:?}");
        assert_eq!(game.get_task_result("list assets"), "assets/a.txt assets/b/c.txt", "{layout:?}");
        assert_eq!(game.get_task_result("read assets/z"), "NotFound: assets/z is not among the game's files");
        assert!(game.get_task_result("read ../game/assets/a.txt").starts_with("InvalidInput"));
    }
}

#[test]
fn a_loose_file_overrides_a_packed_one() {
    for layout in [Layout::Single, Layout::Depot] {
        let game = InstalledGame::new(layout, &FILES);
        write_executable(&game.engine.with_file_name("assets/a.txt"), b"modded");
        write_executable(&game.engine.with_file_name("assets/new.txt"), b"");
        assert_eq!(game.get_task_result("read assets/a.txt"), "modded");
        assert_eq!(game.get_task_result("list assets"), "assets/a.txt assets/b/c.txt assets/new.txt");
    }
}

#[test]
fn a_damaged_packed_file_is_reported() {
    let game = InstalledGame::new(Layout::Single, &FILES);
    let mut bytes = fs::read(&game.launcher).unwrap();
    bytes["launcher".len()] ^= 1;
    fs::write(&game.launcher, bytes).unwrap();
    assert!(game.get_task_result("read assets/a.txt").contains("assets/a.txt does not match its SHA-256"));
}

#[test]
fn an_engine_that_opens_its_content_contains_the_marker() {
    let (engine, marker) = (fs::read(env::current_exe().unwrap()).unwrap(), build_guest_marker());
    assert!(engine.windows(marker.len()).any(|window| window == marker));
}

#[test]
fn the_newest_twenty_crash_reports_are_kept() {
    let game = InstalledGame::new(Layout::Single, &FILES);
    let crashes = game.get_path("home/org.example.hop/crashes");
    (0..25).for_each(|second| write_executable(&crashes.join(format!("crash-{second:011}.txt")), b""));
    write_executable(&crashes.join("notes.txt"), b"");
    game.run_task("panic test panic");
    let mut reports: Vec<_> = fs::read_dir(&crashes).unwrap().map(|file| file.unwrap().path()).collect();
    reports.sort();
    assert_eq!((reports.len(), &reports[0]), (21, &crashes.join("crash-00000000006.txt")));
    let report = fs::read_to_string(&reports[19]).unwrap();
    for expected in ["org.example.hop 1.0.0", env::consts::OS, "message: test panic", "run_as_engine\n"] {
        assert!(report.contains(expected), "{report} lacks {expected}");
    }
}

#[test]
fn a_scenario_resolves_to_a_path_then_the_payload_then_the_default() {
    let format_scenario =
        |count: u32| format!("\u{feff}{{\"selfTest\": 1,\r\n\"steps\": [{{\"frames\": {count}}}]}}\r\n");
    let game = InstalledGame::new(Layout::Single, &[("selftest/walk.json", &format_scenario(7))]);
    let assert_passes = |scenario: &str, frames: u32| {
        let line =
            format!("walk-self-test {{\"ok\":true,\"scenario\":\"{scenario}\",\"frames\":{frames}}}\n<<status 0>>");
        let output = game.run_task(&format!("self-test {scenario}"));
        assert!(output.contains(&line), "{output}");
    };
    assert_passes("walk", 7);
    assert_passes("smoke", 180);
    assert_eq!(fs::read(game.get_path("out/report.smoke.ppm")).unwrap(), b"P6\n2 1\n255\n\0\0\0\xc8\0\0");
    write_executable(&game.get_path("walk"), format_scenario(9).as_bytes());
    assert_passes("walk", 9);
    let report: serde_json::Value =
        serde_json::from_slice(&fs::read(game.get_path("out/report.json")).unwrap()).unwrap();
    assert_eq!(report["digest"], shipmatrix_guest::Digest::from_bytes([0; 4]).to_string());
}

#[test]
fn the_exit_status_distinguishes_a_failure_from_an_invalid_scenario() {
    let failing = r#"{"selfTest": 1, "steps": [{"expect": "door"}]}"#;
    let game = InstalledGame::new(Layout::Folder, &[("selftest/failing.json", failing), ("selftest/smoke.json", "{")]);
    for (scenario, status) in [("failing", 1), ("smoke", 2), ("absent", 2), ("absent/smoke", 2)] {
        let output = game.run_task(&format!("self-test {scenario}"));
        assert!(
            output.contains("walk-self-test {\"ok\":false") && output.contains(&format!("status {status}")),
            "{output}"
        );
    }
}

#[test]
fn a_self_test_neither_reads_nor_writes_player_saves() {
    let game = InstalledGame::new(Layout::Single, &FILES);
    game.get_task_result("save the player's");
    assert_eq!(game.get_task_result("self-test smoke"), "status 0");
    let saves = game.get_path("home/org.example.hop/saves/slots");
    assert_eq!(fs::read_to_string(saves.join("1")).unwrap(), "the player's");
    assert_eq!(fs::read_dir(saves).unwrap().count(), 1);
}
