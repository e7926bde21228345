//! Applies a merge to the file system. It never modifies a running copy other than the target, `copies[0]`.

use super::merge::{Winners, get_winner_key};
use super::root::{Home, SCRATCH_NAME};
use super::scan::{FileKind, FileState, PlayerFile, ScannedCopy, get_mtime};
use super::{ledger, set_aside::SetAsideDirectory};
use crate::error::{PathContext, Result};
use crate::file_operations::{duplicate_file, is_vacant, move_path, remove_file_if_present};
use crate::os;
use std::fs;
use std::path::{Path, PathBuf};

pub struct Transfer<'a> {
    home: &'a Home,
    set_aside: SetAsideDirectory,
    scratch: PathBuf,
}

impl<'a> Transfer<'a> {
    pub fn new(home: &'a Home) -> Self {
        Self { home, set_aside: SetAsideDirectory::new(home), scratch: home.root.join(SCRATCH_NAME) }
    }

    /// Sets displaced files aside, and deletes obsolete files from the target and from idle copies.
    pub fn remove_demoted_files(&mut self, copies: &mut [ScannedCopy]) -> Result<()> {
        let mut stored_versions = Vec::new();
        for (copy_index, scanned) in copies.iter_mut().enumerate() {
            let (root, is_running) = (&scanned.copy.directory, scanned.is_running);
            let is_writable = copy_index == 0 || !is_running;
            if !is_running {
                let directories = scanned.player_files.iter().filter(|file| file.kind == FileKind::Directory);
                directories.for_each(|directory| os::make_writable(&root.join(&directory.path)));
            }
            for file in scanned.player_files.iter_mut().rev().filter(|file| file.state != FileState::Live) {
                let (path, version_id) = (root.join(&file.path), file.compute_version_id());
                let must_store = file.state == FileState::Displaced && !stored_versions.contains(&version_id);
                if file.kind == FileKind::Directory {
                    // It stays if it has live children.
                    let _ = is_writable.then(|| fs::remove_dir(&path));
                } else if !is_unmodified(&path, file) {
                    continue;
                } else if must_store {
                    if !is_writable && !self.duplicate_to_scratch(&path)? {
                        continue;
                    }
                    self.set_aside.store_file(if is_writable { &path } else { &self.scratch }, &file.path)?;
                    stored_versions.push(version_id);
                } else if is_writable {
                    remove_file_if_present(&path)?;
                }
                file.state = FileState::Obsolete;
            }
        }
        Ok(())
    }

    /// Frees the paths of the target's emptied shipped files.
    pub fn remove_emptied_files(&mut self, target: &ScannedCopy) -> Result<()> {
        for file in &target.emptied {
            let path = target.copy.directory.join(&file.path);
            if !target.is_running {
                remove_file_if_present(&path)?;
            } else if is_unmodified(&path, file) {
                // The running game may have it open and write to it later.
                self.set_aside.store_file(&path, &file.path)?;
            }
        }
        Ok(())
    }

    /// Moves the winners from idle copies to the target and duplicates those of running copies. Afterwards idle
    /// copies hold no player files, and the target's `player_files` lists its live files.
    pub fn transfer_winners(&mut self, copies: &mut [ScannedCopy], winners: &Winners) -> Result<()> {
        let [target, sources @ ..] = copies else { return Ok(()) };
        target.player_files.retain(|file| file.state == FileState::Live);
        for (copy_index, source) in (1..).zip(sources.iter()) {
            for (file_index, file) in source.player_files.iter().enumerate() {
                if winners.get(&get_winner_key(file)) == Some(&(copy_index, file_index)) {
                    let transferred = self.transfer_file(source, file, target)?;
                    target.player_files.extend(transferred);
                }
            }
        }
        for source in sources.iter_mut().filter(|source| !source.is_running) {
            // Only directories and duplicates of winners remain.
            for file in source.player_files.drain(..).rev() {
                let path = source.copy.directory.join(&file.path);
                if file.kind == FileKind::Directory {
                    let _ = fs::remove_dir(path);
                } else if is_unmodified(&path, &file) {
                    remove_file_if_present(&path)?;
                }
            }
        }
        Ok(())
    }

    /// Returns the file as the target now holds it, or `None` if it is not there.
    fn transfer_file(
        &mut self,
        source: &ScannedCopy,
        file: &PlayerFile,
        target: &ScannedCopy,
    ) -> Result<Option<PlayerFile>> {
        let (from, to) = (source.copy.directory.join(&file.path), target.copy.directory.join(&file.path));
        if file.kind == FileKind::Directory {
            if is_vacant(&to) {
                fs::create_dir_all(&to).with_path(&to)?;
                let _ = fs::metadata(&from).and_then(|metadata| fs::set_permissions(&to, metadata.permissions()));
                os::make_writable(&to);
            }
            return Ok(to.is_dir().then(|| file.clone()));
        }
        if (source.is_running || target.is_running) && self.duplicate_to_scratch(&from)? {
            // The game may have rewritten it since the scan.
            let duplicate = PlayerFile::from_path(&self.home.root, Path::new(SCRATCH_NAME), &mut [0; 16 * 1024]);
            if let Some(duplicate) = duplicate.filter(|_| is_vacant(&to)) {
                let duplicate = PlayerFile { path: file.path.clone(), ..duplicate };
                return ledger::commit_file(self.home, &self.scratch, &target.copy, &duplicate)
                    .map(|()| Some(duplicate));
            }
        }
        if source.is_running {
            // The first launch after that game exits moves it.
            return Ok(None);
        }
        // A case-insensitive file system, or a game running in the target, can occupy the path.
        if !is_vacant(&to) {
            return self.set_aside.store_file(&from, &file.path).map(|()| None);
        }
        move_path(&from, &to).map(|()| Some(file.clone()))
    }

    /// Returns false if `path` cannot be copied, for example because the running game has locked it.
    fn duplicate_to_scratch(&self, path: &Path) -> Result<bool> {
        remove_file_if_present(&self.scratch)?;
        match duplicate_file(path, &self.scratch) {
            Ok(()) => Ok(true),
            Err(_) => remove_file_if_present(&self.scratch).map(|()| false),
        }
    }
}

/// Whether `path` has the size and mtime that the scan saw. A running game can rewrite it at any time.
fn is_unmodified(path: &Path, scanned: &PlayerFile) -> bool {
    path.symlink_metadata()
        .is_ok_and(|metadata| (metadata.len(), get_mtime(&metadata)) == (scanned.size, scanned.mtime))
}
