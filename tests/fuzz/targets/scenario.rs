//! A self-test scenario: parsed, then run.

#![no_main]

use shipmatrix_guest::Hasher;
use shipmatrix_guest::self_test::{Frame, Game, Input, Scenario, run};

struct StaticGame;

impl Game for StaticGame {
    const STEPS: &[&str] = &["teleport"];

    fn tick(&mut self, _: &Input) {}

    fn hash_state(&self, _: &mut Hasher) {}

    fn frame(&mut self) -> Frame {
        Frame { width: 2, height: 1, rgba: vec![0, 0, 0, 255, 9, 9, 9, 255] }
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(scenario) = Scenario::parse::<StaticGame>(text) {
        drop(run(&scenario, &mut StaticGame, false).to_json("fuzz"));
    }
});
