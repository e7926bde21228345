//! Removes the unpacked files of unused versions. A failure here never prevents a launch.

use super::scan::{ScannedCopy, list_directories, scan_copy};
use super::{copy::GameCopy, root::Home};
use crate::error::Result;
use crate::file_operations::{open_lock_file, remove_file_if_present};
use shipmatrix_payload::Entry;
use std::time::{Duration, SystemTime};
use std::{fs, fs::File, path::Path};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const MAX_UNUSED_AGE: Duration = DAY.saturating_mul(30);
/// Besides the current copy, so that a rollback by one or two versions stays fast.
const RETAINED_COPY_COUNT: usize = 2;
const DISABLE_VARIABLE: &str = "SHIPMATRIX_NO_PRUNE";

/// Prunes at most once a day. The mtime of the `current` file records the last run.
pub fn prune_if_due(home: &Home, current: &File) {
    if !current.metadata().and_then(|current| current.modified()).is_ok_and(|time| is_older(time, DAY)) {
        return;
    }
    let Ok(_lock) = home.acquire_lock() else { return };
    let path = home.get_current_path();
    if let Ok(key) = fs::read_to_string(&path) {
        let _ = open_lock_file(&path).and_then(|current| current.set_modified(SystemTime::now()));
        prune_copies(home, &key);
    }
}

/// The caller holds the home's lock.
pub fn prune_copies(home: &Home, current_key: &str) {
    if std::env::var_os(DISABLE_VARIABLE).is_some_and(|value| !value.is_empty()) {
        return;
    }
    let mut copies = GameCopy::list_other_copies(home, current_key).unwrap_or_default();
    for _ in 0..RETAINED_COPY_COUNT {
        if let Some(latest) = (0..copies.len()).max_by_key(|index| copies[*index].get_last_use()) {
            copies.swap_remove(latest);
        }
    }
    for copy in copies {
        if copy.get_last_use().is_some_and(|time| is_older(time, MAX_UNUSED_AGE)) && !copy.is_active() {
            let _ = remove_copy(copy);
        }
    }
}

fn remove_copy(copy: GameCopy) -> Result<()> {
    let (payload_files, scope) = copy.read_index();
    let scanned = scan_copy(copy, payload_files, scope)?;
    if scanned.is_running {
        return Ok(());
    }
    remove_intact_files(&scanned, &Vec::from_iter(scanned.list_shipped_files()))?;
    let _ = fs::remove_dir(&scanned.copy.directory);
    scanned.copy.remove_records()
}

/// Deletes those of `files` that are intact, and the directories that this leaves empty.
pub fn remove_intact_files(scanned: &ScannedCopy, files: &[&Entry]) -> Result<()> {
    let root = &scanned.copy.directory;
    for file in files.iter().filter(|file| scanned.intact.contains_key(file.get_unpacked_path())) {
        remove_file_if_present(&root.join(file.get_unpacked_path()))?;
    }
    for directory in list_directories(files.iter().copied()) {
        let directory = root.join(directory);
        let list_ancestors = || directory.ancestors().take_while(|path| path != root);
        // Directories reached through a symlink belong to the player.
        if !list_ancestors().any(Path::is_symlink) {
            let _ = list_ancestors().try_for_each(fs::remove_dir);
        }
    }
    Ok(())
}

fn is_older(time: SystemTime, age: Duration) -> bool {
    time.elapsed().is_ok_and(|elapsed| elapsed > age)
}
