//! The benchmark's errors are plain messages with no code.

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
