//! A game's directory on the player's machine.
//!
//! Each version is unpacked into its own copy. Files that the game writes there are *player files*, and are merged
//! into the copy that starts next. The launcher deletes one only if the game has deleted or replaced that same
//! version in another copy, or if the same bytes remain elsewhere.

mod copy;
mod install;
mod inventory;
mod ledger;
mod merge;
mod prune;
mod root;
mod scan;
mod set_aside;
mod transfer;
mod unpack;
mod work_directory;

pub use {copy::Scope, merge::ModifiedFiles};

use crate::{engine::EngineLocation, error::Result};
use shipmatrix_payload::{Head, Layout, Package};
use std::{fs, fs::File, io::Read};
use {copy::GameCopy, root::Home};

/// Returns a complete copy of the payload that holds the player files and is locked as in use.
pub fn prepare_copy(package: &Package, scope: Scope, modified: ModifiedFiles) -> Result<EngineLocation> {
    let (head, home) = (package.get_head(), &Home::for_app(&package.get_head().app)?);
    if head.layout == Layout::App {
        work_directory::import_player_files(home, package)?;
    }
    let find_current = || (modified == ModifiedFiles::Keep).then(|| find_current_copy(home, head, scope)).flatten();
    if let Some((location, current)) = find_current() {
        prune::prune_if_due(home, &current);
        return Ok(location);
    }
    let _lock = home.acquire_lock()?;
    // Another launcher may have installed the copy while this one waited.
    find_current().map_or_else(|| install::install_copy(home, package, scope, modified), |(location, _)| Ok(location))
}

/// The warm path: returns the current copy and the open `current` file, if that copy is complete for `head`.
fn find_current_copy(home: &Home, head: &Head, scope: Scope) -> Option<(EngineLocation, File)> {
    let scopes = if scope == Scope::Programs { &[scope, Scope::AllFiles][..] } else { &[scope] };
    scopes.iter().find_map(|scope| {
        let copy = GameCopy::for_payload(home, head, *scope);
        // Lock first: no other version moves player files out of a locked copy.
        let lock = copy.lock_shared().ok()?;
        let mut current = File::open(home.get_current_path()).ok()?;
        let mut key = [0; copy::KEY_LENGTH];
        current.read_exact(&mut key).ok().filter(|()| key == copy.key.as_bytes())?;
        let location = copy.locate_engine(head, lock);
        let has_engine = fs::metadata(&location.engine).ok()?.len() == head.engine_size;
        (has_engine && inventory::is_complete(&copy)).then_some((location, current))
    })
}
