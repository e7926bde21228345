//! Runs a scenario against a game.

use super::game::{Game, Input};
use super::report::{Capture, Check, Outcome, Report};
use super::scenario::{Action, Condition, Scenario, Step};
use shipmatrix_payload::{Digest, Hasher};

/// Stops at the first failure. A `headless` run draws nothing, and reports its captures as skipped.
pub fn run(scenario: &Scenario, game: &mut impl Game, headless: bool) -> Report {
    let report = Report {
        headless,
        frames: 0,
        digest: compute_digest(game),
        steps: Vec::new(),
        checks: Vec::new(),
        screens: vec![(0, game.screen().to_owned())],
        captures: Vec::new(),
        ticks: Vec::new(),
    };
    let mut runner = Runner { game, max_frames: scenario.max_frames, report, has_failed: false };
    let steps = scenario.steps.iter().map(|step| runner.run_step(step)).collect();
    let checks = scenario.final_checks.iter().map(|step| runner.run_step(step)).collect();
    Report { steps, checks, digest: compute_digest(runner.game), ..runner.report }
}

fn compute_digest(game: &impl Game) -> Digest {
    let mut state = Hasher::default();
    game.hash_state(&mut state);
    state.finish()
}

struct Runner<'a, G> {
    game: &'a mut G,
    max_frames: u32,
    report: Report,
    has_failed: bool,
}

impl<G: Game> Runner<'_, G> {
    fn run_step(&mut self, step: &Step) -> Check {
        let outcome = if self.has_failed {
            Outcome::NotRun
        } else if self.report.headless && matches!(step.action, Action::Capture(_)) {
            Outcome::Skipped
        } else {
            self.perform_action(step).map_or_else(Outcome::Failed, |()| Outcome::Passed)
        };
        self.has_failed |= matches!(outcome, Outcome::Failed(_));
        Check { name: step.name.clone(), frame: self.report.frames, outcome }
    }

    fn perform_action(&mut self, step: &Step) -> Result<(), String> {
        let idle = Input::default();
        match &step.action {
            Action::Hold { input, frames, repeat, gap } => (0..*repeat).try_for_each(|_| {
                self.run_ticks(input, *frames)?;
                self.run_ticks(&idle, *gap)
            }),
            Action::Wait { until, timeout } => {
                for _ in 0..*timeout {
                    if self.check_condition(until).is_ok() {
                        break;
                    }
                    self.run_ticks(&idle, 1)?;
                }
                self.check_condition(until).map_err(|reason| format!("after {timeout} ticks {reason}"))
            }
            Action::RepeatUntil { until, steps } => {
                while let Err(reason) = self.check_condition(until) {
                    self.run_iteration(steps).map_err(|failure| format!("{failure}, and {reason}"))?;
                }
                Ok(())
            }
            Action::Expect(conditions) => conditions.iter().try_for_each(|condition| self.check_condition(condition)),
            Action::NoErrors => match &self.game.errors()[..] {
                [] => Ok(()),
                errors => Err(format!("the game reported: {}", errors.join("; "))),
            },
            Action::Capture(name) => self.capture_frame(name),
            Action::Engine(value) => self.game.step(&step.name, value.value()),
        }
    }

    /// An iteration lasts at least one tick, so that `maxFrames` ends every loop.
    fn run_iteration(&mut self, steps: &[Step]) -> Result<(), String> {
        let start = self.report.frames;
        steps.iter().try_for_each(|step| self.perform_action(step))?;
        self.run_ticks(&Input::default(), u32::from(self.report.frames == start))
    }

    fn run_ticks(&mut self, input: &Input, count: u32) -> Result<(), String> {
        for _ in 0..count {
            if self.report.frames == self.max_frames {
                return Err(format!("the run reached maxFrames ({})", self.max_frames));
            }
            self.game.tick(input);
            let report = &mut self.report;
            report.frames += 1;
            report.ticks.push(compute_digest(self.game));
            if report.screens.last().is_none_or(|(_, screen)| screen != self.game.screen()) {
                report.screens.push((report.frames, self.game.screen().to_owned()));
            }
        }
        Ok(())
    }

    fn check_condition(&self, condition: &Condition) -> Result<(), String> {
        let screen = self.game.screen();
        match condition {
            Condition::Screen(expected) if screen != expected => {
                Err(format!("the screen is {screen:?}, not {expected:?}"))
            }
            Condition::Gone(previous) if screen == previous => Err(format!("the screen is still {screen:?}")),
            Condition::Text(text) if !self.game.text().contains(text) => {
                Err(format!("the text {text:?} is not visible"))
            }
            Condition::Goal(goal) if !self.game.has_reached(goal) => Err(format!("the goal {goal:?} is not reached")),
            _ => Ok(()),
        }
    }

    fn capture_frame(&mut self, name: &str) -> Result<(), String> {
        if self.report.headless {
            return Ok(());
        }
        let frame = self.game.frame();
        let (size, width, height) = (frame.rgba.len(), frame.width, frame.height);
        if size as u64 != 4 * u64::from(width) * u64::from(height) {
            return Err(format!("the frame has {size} bytes for {width}x{height} pixels"));
        }
        let is_blank = frame.rgba.chunks(4).all(|pixel| pixel[..3] == frame.rgba[..3]);
        // A capture inside a loop keeps its last frame.
        self.report.captures.retain(|capture| capture.name != name);
        self.report.captures.push(Capture { name: name.to_owned(), tick: self.report.frames, frame });
        if is_blank { Err("the frame is blank".into()) } else { Ok(()) }
    }
}
