//! Separates the files that the launcher unpacked in a copy from the player files.

use super::copy::{GameCopy, Scope};
use crate::error::{PathContext, Result};
use crate::file_operations::copy_and_hash;
use crate::parallel;
use shipmatrix_payload::{Digest, Entry, Hasher};
use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, UNIX_EPOCH};

#[derive(Clone, Copy, PartialEq)]
pub enum FileKind {
    Regular,
    Directory,
    Symlink,
    /// A socket, a FIFO, or anything unreadable. It can be moved but not copied.
    Opaque,
}

/// The ledger stores these discriminants.
#[derive(Clone, Copy, PartialEq)]
pub enum FileState {
    Live = 0,
    /// Deleted or replaced in another copy: safe to delete.
    Obsolete = 1,
    /// Lost a conflict: to be moved to `set-aside/`.
    Displaced = 2,
}

/// A file, directory or symlink that was added to a copy, or that differs from the shipped file at its path.
#[derive(Clone)]
pub struct PlayerFile {
    /// Relative to the copy.
    pub path: PathBuf,
    pub kind: FileKind,
    pub size: u64,
    /// Since the Unix epoch.
    pub mtime: Duration,
    /// Of a regular file's bytes or a symlink's target.
    pub sha256: Option<Digest>,
    pub state: FileState,
}

impl PlayerFile {
    /// Returns `None` if the file has disappeared, as a running game's temporary files do.
    pub fn from_path(root: &Path, path: &Path, buffer: &mut [u8]) -> Option<Self> {
        let absolute = root.join(path);
        let metadata = absolute.symlink_metadata().ok()?;
        let (kind, sha256) = if metadata.is_file() {
            let hashed = File::open(&absolute).and_then(|mut file| copy_and_hash(&mut file, &mut io::sink(), buffer));
            hashed.map_or((FileKind::Opaque, None), |sha256| (FileKind::Regular, Some(sha256)))
        } else if let Ok(target) = fs::read_link(&absolute) {
            (FileKind::Symlink, Some(Digest::from_bytes(target.as_os_str().as_encoded_bytes())))
        } else {
            (if fs::read_dir(&absolute).is_ok() { FileKind::Directory } else { FileKind::Opaque }, None)
        };
        let (size, mtime) = (metadata.len(), get_mtime(&metadata));
        Some(Self { path: path.to_owned(), kind, size, mtime, sha256, state: FileState::Live })
    }

    pub fn compute_path_id(&self) -> Digest {
        Digest::from_bytes(self.path.as_os_str().as_encoded_bytes())
    }

    /// Identifies one write: it is equal for a file and its duplicate in another copy.
    pub fn compute_version_id(&self) -> Digest {
        let mut hasher = Hasher::default();
        hasher.update(self.compute_path_id().0);
        hasher.update([self.kind as u8]);
        hasher.update(self.sha256.map_or([0; 32], |sha256| sha256.0));
        // The mtime of a directory or a symlink does not survive duplication.
        if matches!(self.kind, FileKind::Regular | FileKind::Opaque) {
            hasher.update(self.mtime.as_nanos().to_le_bytes());
        }
        hasher.finish()
    }
}

pub fn get_mtime(metadata: &fs::Metadata) -> Duration {
    metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default()
}

/// A copy and its classified files. Symlinks are never followed.
pub struct ScannedCopy {
    pub copy: GameCopy,
    /// Whether a process holds the copy's lock: the engine, or a child that outlived it.
    pub is_running: bool,
    _lock: Option<File>,
    /// All files of the copy's payload. Those within `scope` were unpacked.
    pub payload_files: Vec<Entry>,
    pub scope: Scope,
    /// Shipped files that still have their hash, by unpacked path.
    pub intact: HashMap<String, (Digest, bool)>,
    /// Shipped files that were truncated to zero bytes.
    pub emptied: Vec<PlayerFile>,
    /// A directory precedes its children.
    pub player_files: Vec<PlayerFile>,
}

impl ScannedCopy {
    pub fn list_shipped_files(&self) -> impl Iterator<Item = &Entry> {
        self.payload_files.iter().filter(|file| self.scope.includes_file(file))
    }
}

/// Hashes every file: size and mtime do not prove that a file may be deleted or reused.
pub fn scan_copy(copy: GameCopy, payload_files: Vec<Entry>, scope: Scope) -> Result<ScannedCopy> {
    let lock = copy.try_lock_exclusive();
    let is_running = lock.is_none() && copy.get_last_use().is_some();
    let shipped = || payload_files.iter().filter(|file| scope.includes_file(file));
    let paths = list_paths(&copy.directory, &list_directories(shipped()))?;
    parallel::run_in_parallel(&paths, |(path, result), buffer| {
        result.get_or_init(|| PlayerFile::from_path(&copy.directory, path, buffer));
        Ok(())
    })?;
    let shipped: HashMap<_, _> = shipped().map(|file| (file.get_unpacked_path(), file)).collect();
    let (mut intact, mut emptied, mut player_files) = (HashMap::new(), Vec::new(), Vec::new());
    for file in paths.into_iter().filter_map(|(_, result)| result.into_inner().flatten()) {
        let path = to_payload_path(&file.path);
        match shipped.get(path.as_str()).filter(|_| file.kind == FileKind::Regular) {
            Some(entry) if file.sha256 == Some(entry.sha256) => {
                intact.insert(path, (entry.sha256, entry.executable));
            }
            Some(_) if file.size == 0 => emptied.push(file),
            _ => player_files.push(file),
        }
    }
    Ok(ScannedCopy { copy, is_running, _lock: lock, payload_files, scope, intact, emptied, player_files })
}

type ScanSlot = (PathBuf, OnceLock<Option<PlayerFile>>);

/// Lists all paths below `root`, except the directories in `shipped_directories`.
fn list_paths(root: &Path, shipped_directories: &HashSet<&str>) -> Result<Vec<ScanSlot>> {
    let mut paths = Vec::new();
    let mut pending = Vec::from_iter(root.try_exists().with_path(root)?.then(PathBuf::new));
    while let Some(parent) = pending.pop() {
        let directory = root.join(&parent);
        let children = match fs::read_dir(&directory) {
            // A player directory that is unreadable or has disappeared must not prevent the launch.
            Err(_) if paths.iter().any(|(path, _)| *path == parent) => continue,
            children => children.with_path(&directory)?,
        };
        for child in children {
            let child = child.with_path(&directory)?;
            let path = parent.join(child.file_name());
            let is_directory = child.file_type().is_ok_and(|kind| kind.is_dir());
            pending.extend(is_directory.then(|| path.clone()));
            if !(is_directory && shipped_directories.contains(to_payload_path(&path).as_str())) {
                paths.push((path, OnceLock::new()));
            }
        }
    }
    Ok(paths)
}

/// Converts a relative path to the index's `/`-separated form.
pub fn to_payload_path(path: &Path) -> String {
    let text = path.to_string_lossy();
    if cfg!(windows) { text.replace('\\', "/") } else { text.into_owned() }
}

/// Lists every ancestor directory of `files`, as `/`-separated paths.
pub fn list_directories<'a>(files: impl IntoIterator<Item = &'a Entry>) -> HashSet<&'a str> {
    let mut directories = HashSet::new();
    for file in files {
        let mut path = file.get_unpacked_path();
        while let Some((parent, _)) = path.rsplit_once('/').filter(|(parent, _)| directories.insert(*parent)) {
            path = parent;
        }
    }
    directories
}
