//! The command line, the result line, the report file and the exit status.

use super::{game::Game, host, report::Report, runner::run, scenario::Scenario};
use crate::validation::decode_text;
use std::{fmt::Display, io, process::ExitCode};

const DEFAULT_SCENARIO: &str = "smoke";
const STATUS_FAILED: u8 = 1;
const STATUS_INVALID_SCENARIO: u8 = 2;

/// `--self-test <scenario> [--headless]`.
#[derive(Clone, Debug)]
pub struct Request {
    pub scenario: String,
    pub headless: bool,
}

impl Request {
    /// `None` if the engine was started without `--self-test`.
    pub fn from_args() -> Option<Self> {
        let arguments = host::get_arguments();
        let flag_index = arguments.iter().position(|argument| argument == "--self-test")?;
        let scenario = arguments.get(flag_index + 1).filter(|next| !next.starts_with("--"));
        let headless = arguments.iter().any(|argument| argument == "--headless");
        Some(Self { scenario: scenario.map_or(DEFAULT_SCENARIO, String::as_str).to_owned(), headless })
    }

    /// Runs the scenario on the game that `start` creates, prints `<prefix>-self-test {…}`, writes the report, and
    /// returns the exit status. `read` reads a content file, like [`crate::Content::read`] or [`std::fs::read`].
    pub fn run<G: Game, E: Display>(
        &self,
        prefix: &str,
        read: impl FnOnce(&str) -> io::Result<Vec<u8>>,
        start: impl FnOnce() -> Result<G, E>,
    ) -> ExitCode {
        let (status, frames, failure) = match self.load_scenario::<G>(read) {
            Err(message) => (STATUS_INVALID_SCENARIO, 0, Some(format!("scenario {:?}: {message}", self.scenario))),
            Ok(scenario) => match self.execute_scenario(&scenario, start) {
                Ok(report) => (STATUS_FAILED, report.frames, report.failure()),
                Err(message) => (STATUS_FAILED, 0, Some(message)),
            },
        };
        let line = nojson::object(|f| {
            f.member("ok", failure.is_none())?;
            f.member("scenario", &self.scenario)?;
            f.member("frames", frames)?;
            f.members(failure.iter().map(|failure| ("failure", failure)))
        });
        host::print_result_line(&format!("{prefix}-self-test {line}"));
        if failure.is_some() { status.into() } else { ExitCode::SUCCESS }
    }

    fn load_scenario<G: Game>(&self, read: impl FnOnce(&str) -> io::Result<Vec<u8>>) -> Result<Scenario, String> {
        let read_packed = || read(&format!("selftest/{}.json", self.scenario));
        match host::read_scenario_file(&self.scenario).unwrap_or_else(read_packed) {
            Ok(bytes) => Scenario::parse::<G>(decode_text(&bytes).ok_or("the file is not UTF-8")?),
            Err(error) if error.kind() == io::ErrorKind::NotFound && self.scenario == DEFAULT_SCENARIO => {
                Ok(Scenario::smoke::<G>())
            }
            Err(error) => Err(error.to_string()),
        }
    }

    fn execute_scenario<G: Game, E: Display>(
        &self,
        scenario: &Scenario,
        start: impl FnOnce() -> Result<G, E>,
    ) -> Result<Report, String> {
        let report = host::with_temporary_saves(|| start().map(|mut game| run(scenario, &mut game, self.headless)));
        let report = report.map_err(|error| format!("the game did not start: {error}"))?;
        host::write_report(&(report.to_json(&self.scenario) + "\n"), &report.captures)?;
        Ok(report)
    }
}
