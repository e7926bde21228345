//! The result of a run, and its JSON serialization.

use super::game::Frame;
use nojson::{DisplayJson, JsonFormatter, array, object};
use shipmatrix_payload::Digest;
use std::fmt;

#[derive(Debug)]
pub struct Report {
    pub headless: bool,
    pub frames: u32,
    /// Of the final state.
    pub digest: Digest,
    pub steps: Vec<Check>,
    /// The closing checks.
    pub checks: Vec<Check>,
    /// Each screen, with the tick at which it appeared.
    pub screens: Vec<(u32, String)>,
    pub captures: Vec<Capture>,
    /// The state digest after each tick, from tick 1. Comparing two platforms' lists finds the first divergence.
    pub ticks: Vec<Digest>,
}

#[derive(Debug)]
pub struct Check {
    pub name: String,
    /// The tick at which it ended.
    pub frame: u32,
    pub outcome: Outcome,
}

#[derive(Debug, PartialEq)]
pub enum Outcome {
    Passed,
    Failed(String),
    /// A capture in a headless run.
    Skipped,
    /// An earlier step failed.
    NotRun,
}

#[derive(Debug)]
pub struct Capture {
    pub name: String,
    pub tick: u32,
    pub frame: Frame,
}

impl Report {
    /// Describes the first failed step or check. `None` if the run passed.
    pub fn failure(&self) -> Option<String> {
        let steps = self.steps.iter().zip(1..).map(|(step, number)| (step, format!("step {number}")));
        let mut results = steps.chain(self.checks.iter().map(|check| (check, "closing check".to_owned())));
        results.find_map(|(check, label)| match &check.outcome {
            Outcome::Failed(message) => Some(format!("{label} ({}) at tick {}: {message}", check.name, check.frame)),
            _ => None,
        })
    }

    pub fn to_json(&self, scenario: &str) -> String {
        let screens = self.screens.iter().map(|(frame, screen)| {
            object(move |f| {
                f.member("frame", frame)?;
                f.member("screen", screen)
            })
        });
        let ticks = self.ticks.iter().map(|digest| format!("{digest:.16}"));
        let report = object(|f| {
            f.member("ok", self.failure().is_none())?;
            f.member("scenario", scenario)?;
            f.member("headless", self.headless)?;
            f.member("frames", self.frames)?;
            f.member("digest", self.digest)?;
            f.member("failure", self.failure())?;
            f.member("steps", &self.steps)?;
            f.member("checks", &self.checks)?;
            f.member("screens", array(|f| f.elements(screens.clone())))?;
            f.member("captures", &self.captures)?;
            f.member("ticks", array(|f| f.elements(ticks.clone())))
        });
        report.to_string()
    }
}

impl DisplayJson for Check {
    fn fmt(&self, f: &mut JsonFormatter) -> fmt::Result {
        f.object(|f| {
            f.member("name", &self.name)?;
            f.member("frame", self.frame)?;
            match &self.outcome {
                Outcome::Passed => f.member("status", "passed"),
                Outcome::Skipped => f.member("status", "skipped"),
                Outcome::NotRun => f.member("status", "not-run"),
                Outcome::Failed(message) => f.members([("status", "failed"), ("message", message)]),
            }
        })
    }
}

impl DisplayJson for Capture {
    fn fmt(&self, f: &mut JsonFormatter) -> fmt::Result {
        f.object(|f| {
            f.member("name", &self.name)?;
            f.members([("frame", self.tick), ("width", self.frame.width), ("height", self.frame.height)])?;
            f.member("sha256", Digest::from_bytes(&self.frame.rgba))
        })
    }
}
