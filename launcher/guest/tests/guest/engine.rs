//! A minimal game for the tests.

use shipmatrix_guest::Hasher;
use shipmatrix_guest::self_test::{Frame, Game, Input, Json};

/// The "go" action leaves the menu; the "door" goal is reached at position 10.
#[derive(Default)]
pub struct TestGame {
    pub inputs: Vec<Input>,
    pub is_blank: bool,
    is_playing: bool,
    position: i32,
    errors: Vec<String>,
}

impl Game for TestGame {
    const TICKS_PER_SECOND: u32 = 30;
    const STEPS: &'static [&'static str] = &["teleport"];

    fn tick(&mut self, input: &Input) {
        self.is_playing |= input.holds("go");
        self.position += i32::from(self.is_playing && input.holds("walk"));
        self.errors.extend(input.holds("trip").then(|| "tripped".into()));
        self.inputs.push(input.clone());
    }

    fn hash_state(&self, state: &mut Hasher) {
        state.update(self.position.to_le_bytes());
    }

    fn frame(&mut self) -> Frame {
        Frame { width: 2, height: 1, rgba: vec![0, 0, 0, 255, if self.is_blank { 0 } else { 200 }, 0, 0, 255] }
    }

    fn screen(&self) -> &str {
        if self.is_playing { "play" } else { "menu" }
    }

    fn text(&self) -> String {
        format!("tick {}", self.inputs.len())
    }

    fn has_reached(&self, goal: &str) -> bool {
        goal == "door" && self.position >= 10
    }

    fn errors(&self) -> Vec<String> {
        self.errors.clone()
    }

    fn step(&mut self, _name: &str, value: Json) -> Result<(), String> {
        self.position = value.try_into().map_err(|_| "invalid position")?;
        Ok(())
    }
}
