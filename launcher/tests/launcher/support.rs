//! A temporary directory that simulates a player's computer.

pub use crate::draft::TestPayload;
use shipmatrix_payload::Layout;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::{LazyLock, RwLock};
use std::{fs, io::Read};
use tempfile::TempDir;

pub static LAUNCHER_BYTES: LazyLock<Vec<u8>> =
    LazyLock::new(|| fs::read(env!("CARGO_BIN_EXE_shipmatrix-launcher")).unwrap());

/// A process forked while another thread writes an executable inherits its descriptor, which causes ETXTBSY.
static EXECUTABLE_WRITE_LOCK: RwLock<()> = RwLock::new(());

/// A game whose engine runs its first argument as shell code.
pub fn create_game(version: u32) -> TestPayload {
    TestPayload::new("#!/bin/sh\ncode=$1; shift; eval \"$code\"\n")
        .with_file("assets/version.txt", version.to_string())
        .with_file("assets/art/hero.txt", "hero")
        .with_file("THIRD-PARTY-NOTICES.txt", "the notices\n")
}

pub struct TestHost(TempDir);

impl TestHost {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn get_path(&self, path: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(path)
    }

    /// Resolves `path` in the game's home directory.
    pub fn get_home_path(&self, path: &str) -> PathBuf {
        self.get_path("home/org.example.hop").join(path)
    }

    pub fn write_export(&self, draft: &TestPayload) -> PathBuf {
        self.write_export_as(Layout::Single, draft)
    }

    pub fn write_export_as(&self, layout: Layout, draft: &TestPayload) -> PathBuf {
        self.write_export_with_launcher(layout, draft, &LAUNCHER_BYTES)
    }

    pub fn write_export_with_launcher(&self, layout: Layout, draft: &TestPayload, launcher: &[u8]) -> PathBuf {
        let directory = tempfile::Builder::new().prefix("My Games é").tempdir_in(self.get_path("")).unwrap().keep();
        let _write_guard = EXECUTABLE_WRITE_LOCK.write().unwrap();
        draft.write_export(layout, launcher, &directory)
    }

    /// Modifies an executable in place.
    pub fn patch_file(&self, export: &Path, patch: impl FnOnce(&mut Vec<u8>)) {
        let mut bytes = fs::read(export).unwrap();
        patch(&mut bytes);
        let _write_guard = EXECUTABLE_WRITE_LOCK.write().unwrap();
        fs::write(export, bytes).unwrap();
    }

    pub fn create_command(&self, program: &Path, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(self.get_path("")).env_clear().env("PATH", "/usr/bin:/bin");
        command.env("SHIPMATRIX_HOME", self.get_path("home"));
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Asserts that the launch succeeds, and returns its standard output.
    pub fn run_script(&self, program: &Path, code: &str) -> String {
        capture_stdout(&mut self.create_command(program, &[code]))
    }

    /// Asserts that the launch fails with status 125, and returns its standard error.
    pub fn expect_launch_error(&self, program: &Path) -> String {
        let output = run_to_completion(&mut self.create_command(program, &["echo started"]));
        assert_eq!((output.status.code(), &output.stdout[..]), (Some(125), &b""[..]), "{output:?}");
        String::from_utf8(output.stderr).unwrap()
    }

    /// Spawns a game that runs `before`, blocks until [`end_session`], and then runs `after`.
    pub fn spawn_session(&self, program: &Path, before: &str, after: &str) -> Child {
        let code = format!("{before}; echo; read -r _; {after}");
        let mut session = spawn_process(self.create_command(program, &[&code]).stdin(Stdio::piped()));
        session.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        session
    }

    /// Returns the text of each file in and below `directory` of the game's home, sorted.
    pub fn read_files_in(&self, directory: &str) -> Vec<String> {
        let entries = walkdir::WalkDir::new(self.get_home_path(directory)).into_iter().flatten();
        let files = entries.filter(|file| file.file_type().is_file());
        let mut texts: Vec<_> = files.map(|file| fs::read_to_string(file.path()).unwrap().trim().to_owned()).collect();
        texts.sort();
        texts
    }
}

/// File timestamps have the resolution of the kernel's timer tick.
pub fn wait_for_clock_tick() {
    std::thread::sleep(std::time::Duration::from_millis(11));
}

pub fn end_session(mut session: Child) {
    drop(session.stdin.take());
    assert!(session.wait().unwrap().success());
}

pub fn spawn_process(command: &mut Command) -> Child {
    let _read_guard = EXECUTABLE_WRITE_LOCK.read().unwrap();
    command.spawn().unwrap()
}

pub fn run_to_completion(command: &mut Command) -> Output {
    spawn_process(command).wait_with_output().unwrap()
}

pub fn capture_stdout(command: &mut Command) -> String {
    let output = run_to_completion(command);
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim_end().into()
}

pub fn find_last_offset(bytes: &[u8], text: &str) -> usize {
    bytes.windows(text.len()).rposition(|window| window == text.as_bytes()).unwrap()
}

#[track_caller]
pub fn assert_contains_all(message: &str, substrings: &[&str]) {
    assert!(substrings.iter().all(|word| message.contains(word)), "{message:?} lacks one of {substrings:?}");
}
