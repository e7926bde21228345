//! Tracks the runs that use the cache. Each has a temporary directory, with a lock that is released when the process
//! exits.

use crate::files;
use shipmatrix_model::{Error, Result};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

const RUNS: &str = "tmp";
const PREFIX: &str = "run-";
const RANDOM_LENGTH: usize = 6;
const LOCK_FILE: &str = "alive";

#[derive(Debug)]
pub struct Run {
    _alive: File,
    directory: PathBuf,
    /// By the file system's clock, as are the dates of entries.
    pub started: SystemTime,
}

impl Run {
    pub fn start_run(root: &Path) -> Result<Self> {
        let parent = root.join(RUNS);
        fs_err::create_dir_all(&parent)?;
        let _lock = CacheLock::acquire_shared(root)?;
        let directory = tempfile::Builder::new()
            .prefix(PREFIX)
            .rand_bytes(RANDOM_LENGTH)
            .tempdir_in(&parent)
            .map_err(Error::from_io("write in", &parent))?;
        let path = directory.path().join(LOCK_FILE);
        let alive = File::create(&path).map_err(Error::from_io("create", &path))?;
        let started =
            alive.lock().and_then(|()| alive.metadata()?.modified()).map_err(Error::from_io("lock", &path))?;
        Ok(Self { _alive: alive, directory: directory.keep(), started })
    }

    pub fn get_directory(&self) -> &Path {
        &self.directory
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        // A later run removes what is left.
        let _ = remove_run_directory(&self.directory);
    }
}

/// Removes the lock file last: a later run identifies the directory by it.
pub fn remove_run_directory(directory: &Path) -> std::io::Result<()> {
    for entry in fs::read_dir(directory)?.flatten().filter(|entry| entry.file_name() != LOCK_FILE) {
        if entry.file_type()?.is_dir() { fs::remove_dir_all(entry.path())? } else { fs::remove_file(entry.path())? }
    }
    fs::remove_dir_all(directory)
}

/// Whether a run created `entry`: `tmp` may be a directory that the user had already.
fn is_run_directory(entry: &fs::DirEntry) -> bool {
    let (name, path) = (entry.file_name(), entry.path());
    let random = name.to_str().and_then(|name| name.strip_prefix(PREFIX));
    let has_lock_file = || path.join(LOCK_FILE).symlink_metadata().is_ok_and(|lock| lock.is_file() && lock.len() == 0);
    random.is_some_and(|random| random.len() == RANDOM_LENGTH)
        && entry.file_type().is_ok_and(|kind| kind.is_dir())
        && (has_lock_file() || files::is_missing_or_empty(&path))
}

#[derive(Default)]
pub struct Runs {
    /// When each live run began.
    pub alive: Vec<SystemTime>,
    /// The directories that killed runs left.
    pub abandoned: Vec<PathBuf>,
}

impl Runs {
    /// The exclusive lock ensures that no run is observed between creating its directory and locking it.
    pub fn from_cache_root(root: &Path, _exclusive: &CacheLock) -> Self {
        let mut runs = Self::default();
        let entries = fs::read_dir(root.join(RUNS)).into_iter().flatten().flatten();
        for directory in entries.filter(is_run_directory).map(|entry| entry.path()) {
            match File::open(directory.join(LOCK_FILE)) {
                Ok(alive) if alive.try_lock().is_err() => {
                    runs.alive.push(
                        alive.metadata().and_then(|metadata| metadata.modified()).unwrap_or(SystemTime::UNIX_EPOCH),
                    );
                }
                _ => runs.abandoned.push(directory),
            }
        }
        runs
    }
}

/// Held shared while a run marks an entry as used, and exclusively while pruning removes entries.
pub struct CacheLock {
    _file: File,
}

impl CacheLock {
    pub fn acquire_shared(root: &Path) -> Result<Self> {
        Self::acquire_with(root, File::lock_shared)
    }

    pub fn acquire_exclusive(root: &Path) -> Result<Self> {
        Self::acquire_with(root, File::lock)
    }

    fn acquire_with(root: &Path, lock: fn(&File) -> std::io::Result<()>) -> Result<Self> {
        let path = root.join(RUNS).join("turn");
        let file = File::options()
            .append(true)
            .read(true)
            .create(true)
            .open(&path)
            .map_err(Error::from_io("create", &path))?;
        lock(&file).map_err(Error::from_io("lock", &path))?;
        Ok(Self { _file: file })
    }
}
