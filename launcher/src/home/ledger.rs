//! Records which version of each player file each copy held, while player files exist in several copies.
//!
//! Without it, a file that one copy has and another lacks could be either a new save or a deleted one.

use super::copy::{GameCopy, KEY_LENGTH};
use super::root::Home;
use super::scan::{FileKind, FileState, PlayerFile, ScannedCopy, get_mtime};
use crate::error::{PathContext, Result};
use crate::file_operations::{ignore_not_found, is_present, move_path, remove_file_if_present, write_atomically};
use shipmatrix_payload::{Digest, Role};
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// A record is the copy's key, the `FileState`, the version id and the path id.
const RECORD_SIZE: usize = KEY_LENGTH + 1 + 32 + 32;
const DEMOTED_STATES: [FileState; 2] = [FileState::Obsolete, FileState::Displaced];

/// Sets the state of each player file from the ledger and from what each copy has deleted or replaced since.
pub fn apply_ledger(home: &Home, copies: &mut [ScannedCopy]) -> Result<()> {
    let path = home.root.join("ledger");
    let bytes = match fs::read(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        bytes => bytes.with_path(&path)?,
    };
    if copies.iter().any(|scanned| scanned.copy.is_untracked()) {
        return Ok(());
    }
    // The copy index, file index and version id of each player file, by path id.
    let mut instances: HashMap<Digest, Vec<(usize, usize, Digest)>> = HashMap::new();
    for (copy_index, scanned) in copies.iter().enumerate() {
        for (file_index, file) in scanned.player_files.iter().enumerate() {
            let instance = (copy_index, file_index, file.compute_version_id());
            instances.entry(file.compute_path_id()).or_default().push(instance);
        }
    }
    // A copy without its engine was damaged by a disk cleaner, whose deletions must not propagate to the other copies.
    let has_engine = |scanned: &ScannedCopy| {
        let mut engines = scanned.payload_files.iter().filter(|file| file.role == Role::Engine);
        engines.any(|engine| scanned.copy.directory.join(engine.get_unpacked_path()).exists())
    };
    let propagates_deletions: Vec<_> = copies.iter().map(has_engine).collect();
    for record in bytes.as_chunks::<RECORD_SIZE>().0 {
        let read_digest = |offset: usize| Digest(std::array::from_fn(|index| record[offset + index]));
        let (state, version_id) = (record[KEY_LENGTH], read_digest(KEY_LENGTH + 1));
        let owner = copies.iter().position(|scanned| record.starts_with(scanned.copy.key.as_bytes()));
        let (Some(owner), Some(instances)) = (owner, instances.get(&read_digest(KEY_LENGTH + 33))) else { continue };
        let own_file = instances.iter().find(|(copy_index, ..)| *copy_index == owner);
        if let Some((_, file_index, _)) = own_file.filter(|(.., id)| *id == version_id) {
            let file = &mut copies[owner].player_files[*file_index];
            file.state = DEMOTED_STATES.into_iter().find(|demoted| *demoted as u8 == state).unwrap_or(file.state);
        } else if state == FileState::Live as u8
            && propagates_deletions[owner]
            && !is_present(&get_incoming_path(home, &copies[owner].copy, version_id))
        {
            for &(copy_index, file_index, id) in instances {
                let file = &copies[copy_index].player_files[file_index];
                // A deletion has no timestamp; the mtime of the enclosing directory is its upper bound.
                let precedes_deletion = || {
                    let deleted = copies[owner].copy.directory.join(&file.path);
                    let parent = deleted.ancestors().skip(1).find_map(|directory| directory.metadata().ok());
                    parent.is_some_and(|parent| file.mtime <= get_mtime(&parent))
                };
                let is_conflict =
                    own_file.is_none() && file.state == FileState::Live && file.kind != FileKind::Directory;
                if id == version_id {
                    copies[copy_index].player_files[file_index].state = FileState::Obsolete;
                } else if is_conflict && precedes_deletion() {
                    copies[copy_index].player_files[file_index].state = FileState::Displaced;
                }
            }
        }
    }
    Ok(())
}

/// Writes the ledger. `copies[0]` is the target of the merge.
///
/// Live files of the other idle copies are omitted: they are about to move, which must not look like a deletion if
/// the launcher is killed.
pub fn write_ledger(home: &Home, copies: &[ScannedCopy]) -> Result<()> {
    let is_shared = copies.iter().skip(1).any(|source| source.is_running || !source.player_files.is_empty());
    let mut bytes = Vec::new();
    for (copy_index, scanned) in copies.iter().enumerate() {
        let records_live_files = is_shared && (copy_index == 0 || scanned.is_running);
        for file in scanned.player_files.iter().filter(|file| records_live_files || file.state != FileState::Live) {
            bytes.extend(encode_record(&scanned.copy, file));
        }
    }
    let (path, incoming) = (home.root.join("ledger"), home.root.join("incoming"));
    if bytes.is_empty() { remove_file_if_present(&path) } else { write_atomically(&path, &bytes) }?;
    ignore_not_found(fs::remove_dir_all(&incoming)).with_path(&incoming)
}

/// Moves `source`, a duplicate of `file`, into `target` and records it there in one atomic step, since a game that
/// is running in `target` may delete it right after the launcher is killed.
///
/// The record does not count while its file is still under `incoming/`, so the last rename commits both.
pub fn commit_file(home: &Home, source: &Path, target: &GameCopy, file: &PlayerFile) -> Result<()> {
    let (path, incoming) = (home.root.join("ledger"), get_incoming_path(home, target, file.compute_version_id()));
    move_path(source, &incoming)?;
    let ledger = File::options().create(true).append(true).open(&path);
    ledger.and_then(|mut ledger| ledger.write_all(&encode_record(target, file))).with_path(&path)?;
    move_path(&incoming, &target.directory.join(&file.path))
}

fn get_incoming_path(home: &Home, copy: &GameCopy, version_id: Digest) -> PathBuf {
    home.root.join("incoming").join(format!("{}-{version_id}", copy.key))
}

fn encode_record(copy: &GameCopy, file: &PlayerFile) -> Vec<u8> {
    [copy.key.as_bytes(), &[file.state as u8], &file.compute_version_id().0, &file.compute_path_id().0].concat()
}
