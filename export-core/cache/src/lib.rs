//! The cache: versioned buckets whose entries are renamed into place, so that any number of runs can share it.

mod buckets;
pub mod files;
pub mod memo;
mod prune;
mod runs;

pub use prune::CacheEntry;

use runs::{CacheLock, Run};
use shipmatrix_model::{Digest, Error, Result};
use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;
use tempfile::TempDir;

const LOCKS: &str = "locks";

#[derive(Debug, Clone)]
pub struct Cache {
    root: PathBuf,
    run: Arc<Run>,
    /// The buckets whose markers this process has written.
    marked_buckets: Arc<Mutex<BTreeSet<String>>>,
}

/// An exclusive lock across threads and processes, released on drop or when the process dies.
#[derive(Debug)]
pub struct EntryLock {
    _file: File,
}

#[cfg(not(windows))]
fn open_for_touch(path: &Path) -> std::io::Result<File> {
    File::open(path)
}

#[cfg(windows)]
fn open_for_touch(path: &Path) -> std::io::Result<File> {
    use std::os::windows::fs::OpenOptionsExt;
    const WRITE_ATTRIBUTES: u32 = 0x100;
    const BACKUP_SEMANTICS: u32 = 0x0200_0000;
    File::options().access_mode(WRITE_ATTRIBUTES).custom_flags(BACKUP_SEMANTICS).open(path)
}

impl Cache {
    pub fn open(root: &Path) -> Result<Self> {
        fs_err::create_dir_all(root)?;
        let root = root.canonicalize().map_err(Error::from_io("open the cache directory", root))?;
        Ok(Self { run: Arc::new(Run::start_run(&root)?), root, marked_buckets: Arc::default() })
    }

    pub fn get_root(&self) -> &Path {
        &self.root
    }

    /// The path of an entry, which may not exist. A bucket's name ends in its layout version: `layers-v1`. Marks the
    /// entry as used, so that it is not pruned during this run.
    pub fn get_entry_path(&self, bucket: &str, key: Digest) -> PathBuf {
        self.mark_bucket(bucket);
        let path = self.root.join(bucket).join(key.to_string());
        if files::get_last_use_time(&path).is_some_and(|used| used < self.run.started) {
            let _lock = CacheLock::acquire_shared(&self.root);
            // An entry that cannot be marked is at worst pruned early.
            let _ = open_for_touch(&path).and_then(|entry| entry.set_modified(SystemTime::now()));
        }
        path
    }

    /// The entry's directory. When it is missing, `fill` writes it under a temporary name; other callers wait.
    pub fn get_or_create_directory(
        &self,
        bucket: &str,
        key: Digest,
        fill: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<PathBuf> {
        let entry = self.get_entry_path(bucket, key);
        if entry.is_dir() {
            return Ok(entry);
        }
        let _lock = self.lock_entry(bucket, key)?;
        if !entry.is_dir() {
            let scratch = self.create_temp_directory()?;
            fill(scratch.path())?;
            fs_err::create_dir_all(self.root.join(bucket))?;
            fs_err::rename(scratch.path(), &entry)?;
        }
        Ok(entry)
    }

    /// Moves a file, which must be on the cache's file system, to the entry that its hash names.
    pub fn store_by_hash(&self, bucket: &str, file: &Path) -> Result<Digest> {
        let (digest, _) = files::hash_file(file)?;
        self.create_subdirectory(bucket)?;
        fs_err::rename(file, self.get_entry_path(bucket, digest))?;
        Ok(digest)
    }

    /// Acquires an exclusive lock on an entry that is modified in place.
    pub fn lock_entry(&self, bucket: &str, key: Digest) -> Result<EntryLock> {
        self.get_entry_path(bucket, key);
        let path = self.create_subdirectory(LOCKS)?.join(format!("{bucket}-{key}"));
        let file = File::create(&path).map_err(Error::from_io("create", &path))?;
        file.lock().map_err(Error::from_io("lock", &path))?;
        Ok(EntryLock { _file: file })
    }

    /// A directory on the cache's file system, removed on drop.
    pub fn create_temp_directory(&self) -> Result<TempDir> {
        let parent = self.run.get_directory();
        tempfile::Builder::new()
            .prefix("")
            .rand_bytes(12)
            .tempdir_in(parent)
            .map_err(Error::from_io("write in", parent))
    }

    fn create_subdirectory(&self, name: &str) -> Result<PathBuf> {
        let directory = self.root.join(name);
        fs_err::create_dir_all(&directory)?;
        Ok(directory)
    }
}
