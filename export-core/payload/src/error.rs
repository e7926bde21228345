//! The errors of the payload format.

use crate::FORMAT;
use std::{fmt, io, path::PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug)]
pub enum Error {
    /// The file has no trailer, and no launch file belongs to it.
    NoPayload,
    /// Written in a format version that this reader does not know.
    Newer(u32),
    /// The bytes contradict the format or their own hashes.
    Damaged(String),
    /// A path that is not portable, or that collides with another.
    Path {
        path: String,
        problem: String,
    },
    /// A payload that breaks a rule or a limit of the format.
    Invalid(String),
    Io {
        path: PathBuf,
        source: io::Error,
    },
}

impl Error {
    /// The stable name of this kind of error.
    pub fn get_code(&self) -> &'static str {
        match self {
            Self::NoPayload => "payload-missing",
            Self::Newer(_) => "payload-newer",
            Self::Damaged(_) => "payload-damaged",
            Self::Path { .. } => "payload-path",
            Self::Invalid(_) => "payload-invalid",
            Self::Io { .. } => "io",
        }
    }

    /// For `map_err`: names the file that an operation failed on.
    pub fn from_io(path: &std::path::Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { path: path.to_owned(), source }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoPayload => f.write_str("the file carries no payload, and has no launch file beside it"),
            Self::Newer(actual) => write!(f, "the payload has format version {actual}; the newest known is {FORMAT}"),
            Self::Damaged(cause) => write!(f, "the payload is damaged: {cause}"),
            Self::Path { path, problem } => write!(f, "the name {path:?} {problem}"),
            Self::Invalid(cause) => f.write_str(cause),
            Self::Io { path, source } => write!(f, "{}: {source}", path.display()),
        }
    }
}

impl std::error::Error for Error {}

pub(crate) fn check_format(format: u32) -> Result<()> {
    match format {
        FORMAT => Ok(()),
        0 => Err(Error::Damaged("it has no format version".into())),
        newer => Err(Error::Newer(newer)),
    }
}

pub(crate) fn create_index_size_error() -> Error {
    Error::Invalid("the payload's index is over the limit of 256 MiB".into())
}
