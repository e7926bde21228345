//! Launch errors: a stable code, the cause, and a hint for the player.

use crate::{log, os};
use shipmatrix_payload::{App, Error};
use std::io::{self, ErrorKind, Write};
use std::path::Path;

pub type Result<T> = std::result::Result<T, LaunchError>;

const REINSTALL_HINT: &str = "Download or install the game again. Your saves are kept.";

pub struct LaunchError {
    code: &'static str,
    cause: String,
    hint: &'static str,
}

impl LaunchError {
    pub fn new(code: &'static str, cause: String, hint: &'static str) -> Self {
        Self { code, cause, hint }
    }

    fn from_io(path: &Path, error: &io::Error) -> Self {
        if matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded) {
            let hint = "Free some disk space, or set SHIPMATRIX_HOME to a directory on another disk.";
            return Self::new("disk-full", format!("cannot write {}: the disk is full", path.display()), hint);
        }
        let hint = "Check the permissions of that path, or set SHIPMATRIX_HOME to a writable directory.";
        Self::new("io", format!("{}: {error}", path.display()), hint)
    }

    pub fn from_spawn_error(engine: &Path, error: &io::Error) -> Self {
        let path = engine.display();
        if !engine.exists() {
            Self::new("payload-damaged", format!("the engine {path} is missing"), REINSTALL_HINT)
        } else if os::is_noexec_error(engine, error) {
            let hint = "Set SHIPMATRIX_HOME to a directory on another file system.";
            Self::new("noexec", format!("{path} is on a file system that is mounted noexec"), hint)
        } else {
            let hint = "Check that this download is for your system, and that its files are executable.";
            Self::new("cannot-start", format!("cannot execute {path}: {error}"), hint)
        }
    }

    /// Writes to standard error and, if that stream is discarded, to the log and a message box.
    pub fn report_to_player(&self, app: Option<&App>) {
        let title = app.map_or("The game", |app| &app.title);
        let text = format!("{title} cannot start [{}]: {}.\n{}\n", self.code, self.cause, self.hint);
        // A write error here cannot be reported.
        let _ = io::stderr().write_all(text.as_bytes());
        if log::is_discarded(&io::stderr()) {
            let _ = app.and_then(log::open_log).map(|mut log| log.write_all(text.as_bytes()));
            #[cfg(windows)]
            os::show_message_box(title, &text);
        }
    }
}

impl From<Error> for LaunchError {
    fn from(error: Error) -> Self {
        let cause = match &error {
            Error::Io { path, source } => return Self::from_io(path, source),
            Error::NoPayload => format!("{error}: the download is damaged or truncated, or the file was moved"),
            _ => error.to_string(),
        };
        Self::new(error.get_code(), cause, REINSTALL_HINT)
    }
}

/// Adds the path to an I/O error.
pub trait PathContext<T> {
    fn with_path(self, path: &Path) -> Result<T>;
}

impl<T> PathContext<T> for io::Result<T> {
    fn with_path(self, path: &Path) -> Result<T> {
        self.map_err(|error| LaunchError::from_io(path, &error))
    }
}
