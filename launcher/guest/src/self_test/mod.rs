//! `--self-test` for any engine that implements [`Game`].
//!
//! [`Scenario::parse`] and [`run`] count ticks and use no clock or file, so they behave identically on every platform,
//! including the web. [`Request`] wraps them in the command-line protocol.

mod game;
#[cfg_attr(target_os = "unknown", path = "web.rs")]
#[cfg_attr(not(target_os = "unknown"), path = "native.rs")]
mod host;
mod protocol;
mod report;
mod runner;
mod scenario;

pub use game::{Frame, Game, Input};
pub use nojson::RawJsonValue as Json;
pub use protocol::Request;
pub use report::{Capture, Check, Outcome, Report};
pub use runner::run;
pub use scenario::Scenario;
