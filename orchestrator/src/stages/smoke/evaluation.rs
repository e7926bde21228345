//! Whether a smoke test's output and exit status are a pass.

use serde_json::Value;
use shipmatrix_containers::{Outcome, PAGE_ERROR_PREFIX, WindowTestResult};
use shipmatrix_model::recipe::{Smoke, SmokeKind};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

const MAX_LOG_LINE_COUNT: usize = 15;
/// Room for any hash in hex. MATRIX.json records the digest.
const MAX_DIGEST_LENGTH: usize = 256;
const MAX_CAUSE_LENGTH: usize = 300;

pub enum Termination {
    Process(Outcome),
    Window(WindowTestResult),
}

pub struct SmokeTestOutput {
    pub termination: Termination,
    pub stdout: PathBuf,
    pub stderr: PathBuf,
    pub report: Option<PathBuf>,
}

/// A log's lines, without the carriage returns of a Windows program.
fn read_lines(log: &Path) -> impl Iterator<Item = String> + use<> {
    let raw = File::open(log).into_iter().flat_map(|file| BufReader::new(file).split(b'\n').map_while(Result::ok));
    raw.map(|line| String::from_utf8_lossy(&line).trim_end_matches('\r').into())
}

impl SmokeTestOutput {
    /// The self-test's digest, if it has one; or the cause of the failure.
    pub fn evaluate_result(&self, smoke: &Smoke) -> Result<Option<String>, String> {
        let outcome = match &self.termination {
            Termination::Process(outcome) => *outcome,
            Termination::Window(WindowTestResult::Passed) => return Ok(None),
            Termination::Window(WindowTestResult::Failed(cause)) => return Err(cause.clone()),
        };
        if let Some(fault) =
            read_lines(&self.stdout).find_map(|line| line.strip_prefix(PAGE_ERROR_PREFIX).map(str::to_owned))
        {
            return Err(format!("{:.MAX_CAUSE_LENGTH$}", fault.trim()));
        }
        match outcome {
            Outcome::TimedOut => return Err(format!("it did not finish within {} s", smoke.timeout)),
            Outcome::Exited(0) => {}
            Outcome::Exited(_)
                if smoke.kind == SmokeKind::SelfTest
                    && self.parse_self_test_line().is_some_and(|line| line["ok"] == false) =>
            {
                let cause =
                    self.parse_self_test_line().and_then(|line| Some(format!(": {}", line["failure"].as_str()?)));
                return Err(format!("it failed its self-test{:.MAX_CAUSE_LENGTH$}", cause.unwrap_or_default()));
            }
            Outcome::Exited(status) => return Err(format!("it exited with status {status}")),
        }
        let read_output = || read_lines(&self.stdout).chain(read_lines(&self.stderr));
        if let Some(text) = smoke.fail_on.iter().find(|text| read_output().any(|line| line.contains(*text))) {
            return Err(format!("it printed `{text}`, which the recipe's `fail-on` lists"));
        }
        match (smoke.kind, &smoke.stdout) {
            (SmokeKind::SelfTest, _) => self.read_self_test_digest(),
            (_, Some(text)) if !read_lines(&self.stdout).map(|line| line + "\n").collect::<String>().contains(text) => {
                Err(format!("it did not print `{text}`"))
            }
            _ => Ok(None),
        }
    }

    /// The JSON of the last `<word>-self-test {…}` line.
    fn parse_self_test_line(&self) -> Option<Value> {
        let parse = |line: String| {
            let (word, json) = line.split_once(' ')?;
            word.ends_with("-self-test").then(|| serde_json::from_str::<Value>(json).ok())?
        };
        read_lines(&self.stdout).filter_map(parse).last()
    }

    fn read_self_test_digest(&self) -> Result<Option<String>, String> {
        let line =
            self.parse_self_test_line().ok_or("it exited with status 0, but printed no `<word>-self-test {…}` line")?;
        if line["ok"] != true {
            return Err("it failed its self-test".into());
        }
        let Some(path) = &self.report else { return Ok(None) };
        let report =
            File::open(path).ok().and_then(|file| serde_json::from_reader::<_, Value>(BufReader::new(file)).ok());
        let report = report.ok_or("it wrote a self-test report that is not JSON")?;
        match &report["digest"] {
            _ if report["ok"] == false => Err("it printed a pass, but its report says that it failed".into()),
            Value::Null => Ok(None),
            Value::Number(digest) => Ok(Some(digest.to_string())),
            Value::String(digest) if digest.len() <= MAX_DIGEST_LENGTH => Ok(Some(digest.clone())),
            _ => Err("it wrote a self-test report whose `digest` is not a short string or a number".into()),
        }
    }

    /// The log most likely to show the cause.
    pub fn select_main_log(&self) -> &Path {
        let has_errors =
            matches!(self.termination, Termination::Process(_)) && read_lines(&self.stderr).next().is_some();
        if has_errors { &self.stderr } else { &self.stdout }
    }

    /// The end of each log.
    pub fn read_last_lines(&self) -> String {
        let read_tail =
            |log: &PathBuf| read_lines(log).skip(read_lines(log).count().saturating_sub(MAX_LOG_LINE_COUNT));
        [&self.stdout, &self.stderr].into_iter().flat_map(read_tail).collect::<Vec<_>>().join("\n")
    }
}
