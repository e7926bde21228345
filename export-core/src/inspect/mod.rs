//! Reads existing files: audit, diff, read-back and unpacking.

pub mod audit;
mod container;
pub mod diff;
mod read_back;

pub use read_back::unpack::unpack_artifact;
pub use read_back::{read_artifact, read_back, read_back_with_executable};
