//! Random sequences of launch, write, delete, update, rollback and kill, checked against a model after each launch.
//!
//! `SHIPMATRIX_MODEL_STEPS` and `SHIPMATRIX_MODEL_SEED` set the length and the seed.

use crate::support::*;
use fastrand::Rng;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

const VERSION_COUNT: usize = 4;
/// Shipped with the same bytes by every version.
const SETTINGS: &str = "assets/settings.ini";
/// Shipped with other bytes by every second version.
const LEVEL: &str = "assets/level.txt";
const PATHS: [&str; 6] = [SETTINGS, LEVEL, "save", "slots/a/1", "slots/a/2", "assets/art/photo"];

fn get_shipped_text(path: &str, version: usize) -> String {
    match path {
        SETTINGS => "default".into(),
        LEVEL => format!("level-{}", version / 2),
        _ => String::new(),
    }
}

/// A running game that executes one line of shell code at a time.
struct Session {
    version: usize,
    process: Child,
}

impl Session {
    fn execute_script(&mut self, code: &str) -> String {
        writeln!(self.process.stdin.as_mut().unwrap(), "{code}").unwrap();
        let mut line = String::new();
        BufReader::new(self.process.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        assert!(line.ends_with('\n'), "the game exited during `{code}`");
        line.trim_end().into()
    }

    fn read_file(&mut self, path: &str) -> String {
        self.execute_script(&format!("text=; test -e {path} && read -r text <{path}; printf %s \"$text\""))
    }
}

/// Every write has a unique text.
#[derive(Default)]
struct Model {
    /// Texts that no game has deleted or overwritten: each must be in the current copy or set aside.
    retained: BTreeSet<String>,
    /// Texts that a game has deleted or overwritten: none may reappear.
    removed: BTreeSet<String>,
    /// The last write to each path and its version, unless a documented conflict may have set it aside.
    expected: BTreeMap<&'static str, (String, usize)>,
    /// The paths that each version has deleted since the last complete launch.
    recent_deletions: BTreeSet<(&'static str, usize)>,
}

impl Model {
    fn record_change(&mut self, path: &'static str, version: usize, old_text: String, new_text: Option<String>) {
        if self.retained.remove(&old_text) {
            self.removed.insert(old_text);
        }
        self.expected.remove(path);
        let Some(text) = new_text else {
            self.recent_deletions.insert((path, version));
            return;
        };
        self.retained.insert(text.clone());
        if !self.recent_deletions.iter().any(|deletion| deletion.0 == path && deletion.1 != version) {
            self.expected.insert(path, (text, version));
        }
    }

    fn record_launch(&mut self, version: usize) {
        self.expected.retain(|path, (_, writer)| get_shipped_text(path, *writer) == get_shipped_text(path, version));
    }

    fn check_launch(&mut self, session: &mut Session, set_aside: Vec<String>) {
        let mut observed = BTreeSet::from_iter(set_aside);
        for path in PATHS {
            let actual = session.read_file(path);
            assert!(!self.removed.contains(&actual), "{path}: {actual} was removed and has reappeared");
            if let Some((expected, _)) = self.expected.get(path) {
                assert_eq!(actual, *expected, "{path}: the last write is not in the current copy");
            } else if !self.retained.contains(&actual) {
                assert_eq!(actual, get_shipped_text(path, session.version), "{path}");
            }
            observed.insert(actual);
        }
        assert_eq!(self.retained.difference(&observed).next(), None, "a write is lost");
        assert_eq!(session.read_file("assets/version.txt"), session.version.to_string());
        self.recent_deletions.clear();
    }
}

fn run_scenario(random: &mut Rng, step_count: u64) {
    let host = TestHost::new();
    let write_version = |version: usize| {
        let add_file = |draft: TestPayload, path| draft.with_file(path, get_shipped_text(path, version));
        host.write_export(&[SETTINGS, LEVEL].into_iter().fold(create_game(version as u32), add_file))
    };
    let exports: Vec<PathBuf> = (0..VERSION_COUNT).map(write_version).collect();
    let start_session = |version: usize| {
        let mut command =
            host.create_command(&exports[version], &["while read -r line; do eval \"$line\"; echo; done"]);
        Session { version, process: spawn_process(command.stdin(Stdio::piped()).stderr(Stdio::null())) }
    };
    let kill_session = |mut session: Session| {
        session.process.kill().unwrap();
        session.process.wait().unwrap();
    };
    let (mut model, mut sessions, mut launch_time) = (Model::default(), Vec::<Session>::new(), Duration::ZERO);
    for step in 0..step_count {
        let (action, version, path) =
            (random.u8(..10), random.usize(..VERSION_COUNT), PATHS[random.usize(..PATHS.len())]);
        let session_index = random.usize(..sessions.len().max(1));
        match action {
            _ if action < 2 || sessions.is_empty() => {
                println!("{step}: launch {version}");
                let (started, mut session) = (Instant::now(), start_session(version));
                session.execute_script(":");
                launch_time = started.elapsed();
                model.record_launch(version);
                model.check_launch(&mut session, host.read_files_in("set-aside"));
                sessions.push(session);
            }
            2 => {
                println!("{step}: launch {version} and kill the launcher");
                let session = start_session(version);
                thread::sleep(launch_time.mul_f64(random.f64()));
                kill_session(session);
                model.record_launch(version);
            }
            3..=5 => {
                println!("{step}: kill {}", sessions[session_index].version);
                kill_session(sessions.swap_remove(session_index));
            }
            _ => {
                let (session, text) = (&mut sessions[session_index], format!("write-{step}"));
                let create_parent = format!("mkdir -p $(dirname {path})");
                let (code, new_text) = match random.u8(..3) {
                    0 => (format!("{create_parent}; echo {text} >{path}"), Some(text)),
                    1 => (format!("{create_parent}; echo {text} >{path}.new; mv {path}.new {path}"), Some(text)),
                    _ => (format!("rm -f {path}; rmdir slots/a slots"), None),
                };
                println!("{step}: in {}: {code}", session.version);
                let old_text = session.read_file(path);
                wait_for_clock_tick();
                session.execute_script(&code);
                model.record_change(path, session.version, old_text, new_text);
            }
        }
    }
    sessions.into_iter().for_each(kill_session);
}

#[test]
fn no_write_is_lost_and_no_deletion_is_undone() {
    const STEPS_PER_HOME: u64 = 200;
    let read_variable = |name, default| env::var(name).map_or(default, |value: String| value.parse().expect(name));
    let (step_count, seed) = (read_variable("SHIPMATRIX_MODEL_STEPS", 400), read_variable("SHIPMATRIX_MODEL_SEED", 1));
    let mut random = Rng::with_seed(seed);
    for first_step in (0..step_count).step_by(STEPS_PER_HOME as usize) {
        println!("seed {seed}: new home at step {first_step}");
        run_scenario(&mut random, STEPS_PER_HOME.min(step_count - first_step));
    }
}
