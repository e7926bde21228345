//! The warm path's check that no shipped file is missing or emptied. It reads neither the index nor any content.
//!
//! `records/<key>.inventory` has one line per path, directories first, each after a one-character tag. Its mtime is
//! the time of the last check that examined every file.

use super::{copy::GameCopy, scan::list_directories};
use crate::error::{PathContext, Result};
use crate::{file_operations::write_atomically, parallel};
use shipmatrix_payload::Entry;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

const DIRECTORY_TAG: &str = "d";
const NONEMPTY_FILE_TAG: &str = "f";
const EMPTY_FILE_TAG: &str = "e";

/// An inventory of at most this size, about 100 paths, is checked in full at every launch. A larger one is checked
/// only after a directory has changed, since a `stat` per file would delay the engine.
const SMALL_INVENTORY_SIZE: u64 = 4096;
/// File system timestamps lag the system clock by up to one timer tick.
const CLOCK_TICK: Duration = Duration::from_millis(20);

pub fn write_inventory<'a>(copy: &GameCopy, shipped: impl Iterator<Item = &'a Entry> + Clone) -> Result<()> {
    let directories = list_directories(shipped.clone()).into_iter().chain([""]).map(|path| (DIRECTORY_TAG, path));
    let files =
        shipped.map(|file| (if file.size == 0 { EMPTY_FILE_TAG } else { NONEMPTY_FILE_TAG }, file.get_unpacked_path()));
    let (root, mut text) = (&copy.directory, String::new());
    for (tag, path) in directories.chain(files) {
        // Paths below a directory that the player replaced may not exist.
        let is_replaced = |parent: &Path| root.join(parent).symlink_metadata().is_ok_and(|metadata| !metadata.is_dir());
        if root.join(path).exists() || !Path::new(path).ancestors().any(is_replaced) {
            text.extend([tag, path, "\n"]);
        }
    }
    let path = copy.get_record_path("inventory");
    write_atomically(&path, text.as_bytes())?;
    set_check_time(&path, UNIX_EPOCH).with_path(&path)
}

pub fn is_complete(copy: &GameCopy) -> bool {
    check_inventory(&copy.get_record_path("inventory"), &copy.directory).unwrap_or(false)
}

fn check_inventory(path: &Path, root: &Path) -> io::Result<bool> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    let (is_small, last_check) = (metadata.len() <= SMALL_INVENTORY_SIZE, metadata.modified()?);
    // After the clock is set back, a deletion can have an mtime before `last_check`.
    if !is_small && last_check <= SystemTime::now() && are_directories_older(file, root, last_check).unwrap_or(false) {
        return Ok(true);
    }
    let (start, text) = (SystemTime::now(), fs::read_to_string(path)?);
    let lines: Vec<_> = text.lines().filter(|line| !line.starts_with(DIRECTORY_TAG)).collect();
    let check_line = |line: &&str| {
        let (tag, path) = line.split_at_checked(1).unwrap_or_default();
        let metadata = fs::metadata(root.join(path)).with_path(root)?;
        let is_emptied = tag != EMPTY_FILE_TAG && metadata.len() == 0 && !metadata.is_dir();
        if is_emptied { Err(io::ErrorKind::NotFound.into()).with_path(root) } else { Ok(()) }
    };
    if is_small {
        // A valid inventory lists at least the engine.
        return Ok(!lines.is_empty() && lines.iter().try_for_each(check_line).is_ok());
    }
    let is_complete = parallel::run_in_parallel(&lines, |line, _| check_line(line)).is_ok();
    if is_complete {
        let _ = set_check_time(path, start - CLOCK_TICK);
    }
    Ok(is_complete)
}

/// Deleting or renaming a file updates the mtime of its directory.
fn are_directories_older(inventory: File, root: &Path, time: SystemTime) -> io::Result<bool> {
    for line in BufReader::new(inventory).lines() {
        let line = line?;
        let Some(directory) = line.strip_prefix(DIRECTORY_TAG) else { break };
        if fs::metadata(root.join(directory))?.modified()? >= time {
            return Ok(false);
        }
    }
    Ok(true)
}

fn set_check_time(path: &Path, time: SystemTime) -> io::Result<()> {
    File::options().write(true).open(path)?.set_modified(time)
}
