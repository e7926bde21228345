//! Logs the output of a game that has no terminal, pipe or file to write to.

use crate::os::{self, Stream};
use shipmatrix_payload::{App, get_game_home};
use std::fs::{self, File};
use std::io::{self, IsTerminal};
use std::process::Command;

/// A log over this size is rotated at the next start.
const MAX_LOG_SIZE: u64 = 4 << 20;

/// Whether `stream` is not a terminal, pipe or file.
/// False if any standard stream is a terminal, since the user then discards the output deliberately.
pub fn is_discarded(stream: &impl Stream) -> bool {
    !(os::is_pipe_or_file(stream)
        || io::stderr().is_terminal()
        || io::stdout().is_terminal()
        || io::stdin().is_terminal())
}

/// Redirects the engine's discarded output streams to the log. The game starts even if the log cannot be opened.
pub fn log_discarded_output(command: &mut Command, app: &App) {
    let (stdout, stderr) = (is_discarded(&io::stdout()), is_discarded(&io::stderr()));
    let Some(log) = (stdout || stderr).then(|| open_log(app)).flatten() else { return };
    if stdout && let Ok(log) = log.try_clone() {
        command.stdout(log);
    }
    if stderr {
        command.stderr(log);
    }
}

/// Opens the log for appending, so that concurrent launches do not overwrite each other's output.
pub fn open_log(app: &App) -> Option<File> {
    let directory = get_game_home(&app.id)?.join("logs");
    let path = directory.join("output.log");
    match fs::metadata(&path) {
        Ok(log) if log.len() <= MAX_LOG_SIZE => {}
        Ok(_) => drop(fs::rename(&path, directory.join("output.previous.log"))),
        Err(_) => fs::create_dir_all(&directory).ok()?,
    }
    File::options().create(true).append(true).open(path).ok()
}
