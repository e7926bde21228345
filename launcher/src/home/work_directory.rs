//! `work/`, where the 0.1.0 launcher runs an `.app`: player files among symlinks to the bundle's content.

use super::copy::{GameCopy, KEY_LENGTH};
use super::root::{Home, SCRATCH_NAME};
use crate::error::{PathContext, Result};
use crate::file_operations::{is_present, move_path, remove_file_if_present};
use crate::os;
use shipmatrix_payload::Package;
use std::fs;
use std::path::Path;

/// Turns a `work/` directory into an active copy, so that the next installation merges its player files.
pub fn import_player_files(home: &Home, package: &Package) -> Result<()> {
    let (work, record) = (home.root.join("work"), home.root.join("work.linked"));
    let is_real_directory = || work.symlink_metadata().is_ok_and(|metadata| metadata.is_dir());
    if !is_present(&record) && !is_real_directory() {
        return Ok(());
    }
    let _lock = home.acquire_lock()?;
    remove_file_if_present(&home.get_current_path())?;
    if work.is_dir() {
        remove_bundle_links(&work, Path::new(""))?;
    }
    if is_real_directory() {
        let others = GameCopy::list_other_copies(home, "")?;
        let mut keys = (0u64..).map(|number| format!("{number:0KEY_LENGTH$}"));
        let key = keys.find(|key| others.iter().all(|copy| copy.key != *key)).expect("the range is unbounded");
        let copy = GameCopy::from_key(home, key);
        copy.mark_active()?;
        // The record starts with the content id. With another id, the files that were shipped are unknown.
        let content_id = package.get_head().content_id.to_string();
        if fs::read(&record).is_ok_and(|bytes| bytes.starts_with(content_id.as_bytes())) {
            copy.write_index(&package.read_index_bytes()?)?;
        }
        move_path(&work, &copy.directory)?;
    }
    remove_file_if_present(&record)
}

/// Points `work` at `copy`, so that a rollback to the 0.1.0 launcher finds the player files.
pub fn link_to_copy(home: &Home, copy: &GameCopy) -> Result<()> {
    let (work, temporary) = (home.root.join("work"), home.root.join(SCRATCH_NAME));
    remove_file_if_present(&temporary)?;
    os::symlink(Path::new("copies").join(&copy.key), &temporary).with_path(&temporary)?;
    move_path(&temporary, &work)
}

/// Removes the symlinks to a bundle's content in and below `relative_path`, and no others.
fn remove_bundle_links(work: &Path, relative_path: &Path) -> Result<()> {
    let (directory, resources) = (work.join(relative_path), Path::new("Contents/Resources"));
    for child in fs::read_dir(&directory).with_path(&directory)? {
        let child = child.with_path(&directory)?;
        let path = relative_path.join(child.file_name());
        if child.file_type().with_path(&directory)?.is_dir() {
            remove_bundle_links(work, &path)?;
        } else if fs::read_link(child.path()).is_ok_and(|target| target.ends_with(resources.join(path))) {
            remove_file_if_present(&child.path())?;
        }
    }
    Ok(())
}
