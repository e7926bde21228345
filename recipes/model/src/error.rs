//! The error type of the host-side crates: a stable code, a message and an optional hint.

use crate::ErrorCode;
use std::{io, path::Path};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub code: ErrorCode,
    pub message: String,
    pub hint: Option<String>,
    exit_status: u8,
}

impl Error {
    /// Invalid usage or input: exit status 2.
    pub fn input(code: ErrorCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), hint: None, exit_status: 2 }
    }

    /// An operation or a check failed: exit status 1.
    pub fn failed(code: ErrorCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), hint: None, exit_status: 1 }
    }

    /// For `map_err`, where the cause does not name the path that `action` failed on.
    pub fn from_io<E: Into<io::Error>>(action: &str, path: impl AsRef<Path>) -> impl FnOnce(E) -> Self {
        move |cause| {
            Self::failed(ErrorCode::Io, format!("cannot {action} {}: {}", path.as_ref().display(), cause.into()))
        }
    }

    #[must_use]
    pub fn with_hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    pub fn exit_status(&self) -> u8 {
        self.exit_status
    }
}

/// For errors that already name their path, as those of `fs_err` do.
impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::failed(ErrorCode::Io, error.to_string())
    }
}
