//! Makes a version the current one. If it is killed at any point, the next launch restarts it with no data loss.

use super::copy::{GameCopy, Scope};
use super::merge::{self, ModifiedFiles};
use super::scan::{ScannedCopy, scan_copy};
use super::{inventory, ledger, prune, root::Home, transfer::Transfer, unpack, work_directory};
use crate::engine::EngineLocation;
use crate::error::{PathContext, Result};
use crate::file_operations::{ignore_not_found, is_vacant, move_path, remove_file_if_present};
use shipmatrix_payload::{Entry, Layout, Package};
use std::{fs, path::Path};

/// The caller holds the home's lock.
pub fn install_copy(home: &Home, package: &Package, scope: Scope, modified: ModifiedFiles) -> Result<EngineLocation> {
    let (head, payload) = (package.get_head(), &package.load_index()?.files);
    let mut copies = scan_copies(home, package, scope)?;
    ledger::apply_ledger(home, &mut copies)?;
    if !copies[0].copy.is_active() {
        merge::demote_hard_link_aliases(&mut copies);
    }
    merge::resolve_payload_conflicts(&mut copies, payload, head.in_place, modified);
    let winners = merge::select_winners(&mut copies);

    let shipped = payload.iter().filter(|file| scope.includes_file(file));
    let is_overridden = |file: &&Entry| merge::is_overridden(file, &copies, &winners);
    let (overridden, mut missing): (Vec<_>, Vec<_>) = shipped.clone().partition(is_overridden);
    missing.retain(|file| !copies[0].intact.contains_key(file.get_unpacked_path()));

    let (staging, mut transfer) = (home.root.join("staging"), Transfer::new(home));
    let remove_staging = || ignore_not_found(fs::remove_dir_all(&staging)).with_path(&staging);
    remove_staging()?;
    // Nothing else changes until every file is verified, so a damaged update leaves the installed version as it was.
    let result = unpack::unpack_files(package, &missing, &staging, &copies[1..]).and_then(|()| {
        remove_file_if_present(&home.get_current_path())?;
        ledger::write_ledger(home, &copies)?;
        copies[0].copy.write_index(&package.read_index_bytes()?)?;
        // The target is marked last, so that its last use is the latest.
        copies.iter().rev().try_for_each(|scanned| scanned.copy.mark_active())?;
        transfer.remove_demoted_files(&mut copies)?;
        transfer.remove_emptied_files(&copies[0])?;
        prune::remove_intact_files(&copies[0], &overridden)?;
        move_staged_files(&staging, &missing, &copies[0].copy.directory)
    });
    // After a failure too: a full disk must not stay full.
    result.and(remove_staging())?;

    transfer.transfer_winners(&mut copies, &winners)?;
    ledger::write_ledger(home, &copies)?;
    let target = copies.remove(0).copy;
    copies.iter().filter(|source| !source.is_running).try_for_each(|source| source.copy.mark_inactive())?;
    inventory::write_inventory(&target, shipped)?;
    if head.layout == Layout::App {
        work_directory::link_to_copy(home, &target)?;
    }
    let lock = target.lock_shared().with_path(&target.directory)?;
    // A running copy may still save, so until it exits every launch must merge again.
    if !copies.iter().any(|scanned| scanned.is_running) {
        fs::write(home.get_current_path(), &target.key).with_path(&home.root)?;
    }
    drop(copies);
    prune::prune_copies(home, &target.key);
    Ok(target.locate_engine(head, lock))
}

/// Scans the target copy, which is first in the result, and every other active copy.
fn scan_copies(home: &Home, package: &Package, scope: Scope) -> Result<Vec<ScannedCopy>> {
    let target = GameCopy::for_payload(home, package.get_head(), scope);
    let sources = GameCopy::list_other_copies(home, &target.key)?;
    let mut copies = vec![scan_copy(target, package.load_index()?.files.clone(), scope)?];
    for source in sources.into_iter().filter(GameCopy::is_active) {
        let (payload_files, scope) = source.read_index();
        copies.push(scan_copy(source, payload_files, scope)?);
    }
    // An inactive target may share inodes with a running copy, whose writes would then bypass the ledger.
    if !copies[0].copy.is_active() && copies[1..].iter().any(|scanned| scanned.is_running) {
        prune::remove_intact_files(&copies[0], &Vec::from_iter(copies[0].list_shipped_files()))?;
        copies[0].intact.clear();
    }
    Ok(copies)
}

/// A new copy appears complete, by one rename. In an existing copy, no file is overwritten.
fn move_staged_files(staging: &Path, files: &[&Entry], directory: &Path) -> Result<()> {
    if !directory.exists() {
        return move_path(staging, directory);
    }
    let mut paths = files.iter().map(|file| file.get_unpacked_path()).filter(|path| is_vacant(&directory.join(path)));
    paths.try_for_each(|path| move_path(&staging.join(path), &directory.join(path)))
}
