//! The interface between a scenario and an engine.

use nojson::RawJsonValue as Json;
use shipmatrix_payload::Hasher;

/// The engine's side of a self-test. Only `tick`, `hash_state` and `frame` are required.
pub trait Game {
    /// Converts a scenario's `sleep` seconds to ticks.
    const TICKS_PER_SECOND: u32 = 60;
    /// The names of the steps that [`Game::step`] accepts.
    const STEPS: &'static [&'static str] = &[];

    /// Advances the simulation by one fixed step.
    fn tick(&mut self, input: &Input);

    /// Hashes all state that must be equal on every platform. Use fixed-size integers in one byte order.
    fn hash_state(&self, state: &mut Hasher);

    /// Renders the current state. Never called in a headless run.
    fn frame(&mut self) -> Frame;

    /// The name of the current screen.
    fn screen(&self) -> &str {
        ""
    }

    /// The visible text.
    fn text(&self) -> String {
        String::new()
    }

    fn has_reached(&self, _goal: &str) -> bool {
        false
    }

    /// Non-fatal errors, such as script errors. Any error fails the run.
    fn errors(&self) -> Vec<String> {
        Vec::new()
    }

    /// Performs one of [`Game::STEPS`].
    fn step(&mut self, name: &str, _value: Json) -> Result<(), String> {
        Err(format!("the engine lists the step {name:?} but does not perform it"))
    }
}

/// The input state during one tick.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Input {
    pub actions: Vec<String>,
    /// A name, and a value from -1 to 1.
    pub axis: Option<(String, f32)>,
    /// Normalized x and y, from 0 to 1, with the origin at the top left.
    pub touch: Option<(f32, f32)>,
}

impl Input {
    pub fn holds(&self, action: &str) -> bool {
        self.actions.iter().any(|held| held == action)
    }

    pub fn axis(&self, name: &str) -> f32 {
        self.axis.as_ref().filter(|(held, _)| held == name).map_or(0.0, |(_, value)| *value)
    }
}

/// An RGBA8 image in row-major order, top row first.
#[derive(Clone, Debug)]
pub struct Frame {
    pub width: u32,
    pub height: u32,
    pub rgba: Vec<u8>,
}
