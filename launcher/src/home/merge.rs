//! Decides which player files the target copy gets. It performs no I/O. `copies[0]` is the target.

use super::copy::Scope;
use super::scan::{FileKind, FileState, PlayerFile, ScannedCopy, list_directories, to_payload_path};
use shipmatrix_payload::{Entry, Role};
use std::collections::{HashMap, HashSet};

/// The copy index and file index of the live file that wins each path.
pub type Winners = HashMap<String, (usize, usize)>;

/// What an installation does with a modified shipped file that the payload does not change.
#[derive(Clone, Copy, PartialEq)]
pub enum ModifiedFiles {
    Keep,
    Restore,
}

/// Looks up a payload's files by unpacked path.
struct PayloadTree<'a> {
    files: HashMap<&'a str, &'a Entry>,
    directories: HashSet<&'a str>,
}

impl<'a> PayloadTree<'a> {
    fn new(files: &'a [Entry]) -> Self {
        Self {
            files: files.iter().map(|file| (file.get_unpacked_path(), file)).collect(),
            directories: list_directories(files),
        }
    }

    /// Lists the payload files that cannot coexist with `file`.
    fn list_overlaps(&self, file: &PlayerFile) -> Vec<&'a Entry> {
        let path = to_payload_path(&file.path);
        if file.kind != FileKind::Directory && self.directories.contains(path.as_str()) {
            let is_below = |entry: &&Entry| list_ancestors(entry.get_unpacked_path()).any(|ancestor| ancestor == path);
            return self.files.values().copied().filter(is_below).collect();
        }
        list_ancestors(&path).filter_map(|ancestor| self.files.get(ancestor).copied()).collect()
    }
}

/// Yields each ancestor of a `/`-separated path, then the path itself.
fn list_ancestors(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end]).chain([path])
}

/// Demotes the modified shipped files of an inactive target. No game wrote them there: they are hard links to
/// files that were written in a later copy, which has the authoritative state.
pub fn demote_hard_link_aliases(copies: &mut [ScannedCopy]) {
    let [target, sources @ ..] = copies else { return };
    let source_files = sources.iter().flat_map(|source| &source.player_files);
    let tree = PayloadTree::new(&target.payload_files);
    for file in &mut target.player_files {
        if tree.list_overlaps(file).iter().any(|entry| target.scope.includes_file(entry)) {
            let mut others = source_files.clone().filter(|other| other.path == file.path);
            let has_original = file.sha256.is_some() && others.any(|other| other.sha256 == file.sha256);
            file.state = if has_original { FileState::Obsolete } else { FileState::Displaced };
        }
    }
}

/// Demotes each player file that overlaps a file which the target's payload adds or changes.
pub fn resolve_payload_conflicts(
    copies: &mut [ScannedCopy],
    payload: &[Entry],
    in_place: bool,
    modified: ModifiedFiles,
) {
    let target_tree = PayloadTree::new(payload);
    for (copy_index, scanned) in copies.iter_mut().enumerate() {
        let source_tree = PayloadTree::new(&scanned.payload_files);
        // A loose file overrides packed content in every version that reads in place.
        let has_loose_files = in_place && scanned.scope == Scope::Programs;
        for file in scanned.player_files.iter_mut().filter(|file| file.state == FileState::Live) {
            let may_override = |entry: &&Entry| {
                let previous = source_tree.files.get(entry.get_unpacked_path());
                let is_unchanged = previous.is_some_and(|previous| previous.sha256 == entry.sha256);
                // An opaque file may be impossible to transfer, and the target would then have neither.
                modified == ModifiedFiles::Keep
                    && (file.kind != FileKind::Opaque || copy_index == 0)
                    && match entry.role {
                        Role::Engine => is_unchanged && file.size == entry.size,
                        Role::Native => is_unchanged,
                        Role::Content => is_unchanged || has_loose_files,
                    }
            };
            let overlaps = target_tree.list_overlaps(file);
            if !overlaps.iter().all(may_override) {
                let is_redundant = matches!(overlaps[..], [entry] if file.sha256 == Some(entry.sha256));
                file.state = if is_redundant { FileState::Obsolete } else { FileState::Displaced };
            }
        }
    }
}

/// Chooses one live file for each path, and demotes the live files that differ from it.
pub fn select_winners(copies: &mut [ScannedCopy]) -> Winners {
    let mut winners = Winners::new();
    // A directory wins, so that its children have a parent; then the newest file; then the cheapest to transfer.
    let compute_rank = |(copy_index, file_index): (usize, usize)| {
        let (scanned, file) = (&copies[copy_index], &copies[copy_index].player_files[file_index]);
        (file.kind == FileKind::Directory, file.mtime, copy_index == 0, !scanned.is_running)
    };
    let mut losers = Vec::new();
    for (copy_index, scanned) in copies.iter().enumerate() {
        for (file_index, file) in (0..).zip(&scanned.player_files).filter(|(_, file)| file.state == FileState::Live) {
            let (key, candidate) = (get_winner_key(file), (copy_index, file_index));
            let winner = winners.entry(key).or_insert(candidate);
            if compute_rank(candidate) > compute_rank(*winner) {
                losers.push(std::mem::replace(winner, candidate));
            } else if candidate != *winner {
                losers.push(candidate);
            }
        }
    }
    for (copy_index, file_index) in losers {
        let loser = &copies[copy_index].player_files[file_index];
        let (winner_copy, winner_file) = winners[&get_winner_key(loser)];
        let winner = &copies[winner_copy].player_files[winner_file];
        let is_redundant = loser.sha256.is_some() && (loser.kind, loser.sha256) == (winner.kind, winner.sha256);
        if loser.compute_version_id() != winner.compute_version_id() {
            let state = if is_redundant { FileState::Obsolete } else { FileState::Displaced };
            copies[copy_index].player_files[file_index].state = state;
        } else if copy_index == 0 {
            // The target already has this version, so nothing is transferred.
            winners.insert(get_winner_key(loser), (copy_index, file_index));
        }
    }
    winners
}

/// The payload path; for a name that is not UTF-8, a key that no other path has.
pub fn get_winner_key(file: &PlayerFile) -> String {
    file.path.to_str().map_or_else(|| format!("/{}", file.compute_path_id()), |_| to_payload_path(&file.path))
}

/// Whether a winning player file replaces the shipped `entry` or one of its ancestor directories.
pub fn is_overridden(entry: &Entry, copies: &[ScannedCopy], winners: &Winners) -> bool {
    let path = entry.get_unpacked_path();
    list_ancestors(path).any(|ancestor| {
        winners.get(ancestor).is_some_and(|&(copy_index, file_index)| {
            ancestor == path || copies[copy_index].player_files[file_index].kind != FileKind::Directory
        })
    })
}
