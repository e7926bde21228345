//! The optional engine-side library of a shipmatrix export. The same API works on the web.
//!
//! - [`Content`] reads the game's files in any layout, so that the launcher need not unpack them.
//! - [`Home`] stores saves and writes crash reports.
//! - [`self_test`] implements `--self-test` for the engine.

#[cfg_attr(target_os = "unknown", path = "web/mod.rs")]
#[cfg_attr(not(target_os = "unknown"), path = "native/mod.rs")]
mod platform;
pub mod self_test;
mod validation;

pub use platform::{Content, FileReader, Home};
pub use shipmatrix_payload::{Digest, Hasher};

use std::io;

impl Content {
    /// Reads a UTF-8 file and strips any byte order mark.
    pub fn read_to_string(&self, path: &str) -> io::Result<String> {
        let create_error = || io::Error::new(io::ErrorKind::InvalidData, format!("{path} is not UTF-8"));
        validation::decode_text(&self.read(path)?).map(str::to_owned).ok_or_else(create_error)
    }
}
