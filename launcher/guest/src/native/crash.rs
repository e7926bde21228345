//! Crash reports that a player can send to the game's developer.

use std::env::consts::{ARCH, OS};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{backtrace::Backtrace, collections::BTreeSet};
use std::{fs, panic, process, thread};

const MAX_REPORT_COUNT: usize = 20;
const FILE_PREFIX: &str = "crash-";

/// The previous panic hook still runs.
pub fn install_panic_hook(directory: PathBuf, game_label: String) {
    let previous_hook = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        previous_hook(panic);
        let report = format!(
            "game: {game_label}\nsystem: {OS} {ARCH}\nthread: {}\nplace: {}\nmessage: {}\n\nbacktrace:\n{}",
            thread::current().name().unwrap_or("unnamed"),
            panic.location().map_or_else(String::new, ToString::to_string),
            panic.payload_as_str().unwrap_or("none"),
            Backtrace::force_capture(),
        );
        if let Ok(path) = write_report(&directory, &report) {
            let _ = writeln!(io::stderr(), "A crash report is in {}", path.display());
        }
    }));
}

fn write_report(directory: &Path, report: &str) -> io::Result<PathBuf> {
    fs::create_dir_all(directory)?;
    let is_report = |entry: &fs::DirEntry| entry.file_name().to_string_lossy().starts_with(FILE_PREFIX);
    let reports: BTreeSet<_> = fs::read_dir(directory)?.flatten().filter(is_report).map(|entry| entry.path()).collect();
    for expired in reports.iter().rev().skip(MAX_REPORT_COUNT - 1) {
        // Another crashing thread may have removed it already.
        let _ = fs::remove_file(expired);
    }
    // The names sort by time.
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    let name = format!("{FILE_PREFIX}{:011}.{:09}-{}.txt", now.as_secs(), now.subsec_nanos(), process::id());
    let path = directory.join(name);
    fs::write(&path, report).map(|()| path)
}
