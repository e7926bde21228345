//! Measures the cache and keeps it small, least recently used first. Nothing that a live run has used is removed.

use super::runs::{CacheLock, Runs, remove_run_directory};
use super::{Cache, LOCKS};
use crate::files::{self, get_last_use_time};
use shipmatrix_model::{Digest, Result};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};
use walkdir::WalkDir;

/// Measuring the cache visits every file. It is repeated once the total duration of runs reaches this multiple of the
/// last scan's duration, so that short runs rarely pay for it.
const SCAN_INTERVAL_FACTOR: u32 = 20;
const NEXT_CHECK_FILE: &str = "next-size-check";

#[derive(Debug)]
pub struct CacheEntry {
    pub bucket: String,
    pub size: u64,
    key: Digest,
    last_used: SystemTime,
}

fn list_children(directory: &Path) -> impl Iterator<Item = (String, PathBuf)> + use<> {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    entries.filter_map(|entry| Some((entry.file_name().into_string().ok()?, entry.path())))
}

/// Images are hard links to their layers' files, so each link counts for its part.
fn get_disk_usage(file: &fs::Metadata) -> u64 {
    #[cfg(unix)]
    return file.len() / std::os::unix::fs::MetadataExt::nlink(file).max(1);
    #[cfg(not(unix))]
    file.len()
}

impl Cache {
    fn list_bucket_entries(&self) -> impl Iterator<Item = (String, String, PathBuf)> {
        let buckets = list_children(&self.root).filter(|(name, path)| self.is_own_bucket(name) && !path.is_symlink());
        buckets.flat_map(|(bucket, directory)| {
            list_children(&directory).map(move |(name, path)| (bucket.clone(), name, path))
        })
    }

    pub fn list_entries(&self) -> Vec<CacheEntry> {
        let measure = |(bucket, name, path): (String, String, PathBuf)| {
            let (key, used) = (name.parse().ok()?, get_last_use_time(&path)?);
            let files = WalkDir::new(&path).into_iter().flatten().filter(|file| file.file_type().is_file());
            let size = files.filter_map(|file| Some(get_disk_usage(&file.metadata().ok()?))).sum();
            Some(CacheEntry { bucket, key, last_used: used, size })
        };
        self.list_bucket_entries().filter_map(measure).collect()
    }

    /// Removes entries until the rest fit in `limit` bytes, or all that are left are in use. Returns the bytes freed.
    pub fn prune(&self, limit: u64) -> Result<u64> {
        self.remove_abandoned_files()?;
        let mut entries = self.list_entries();
        entries.sort_by_key(|entry| entry.last_used);
        let excess = entries.iter().map(|entry| entry.size).sum::<u64>().saturating_sub(limit);
        let (deletion_directory, mut freed) = (self.create_temp_directory()?, 0);
        let lock = CacheLock::acquire_exclusive(&self.root)?;
        let oldest_run = Runs::from_cache_root(&self.root, &lock).alive.into_iter().min().unwrap_or(self.run.started);
        for CacheEntry { bucket, key, size, .. } in entries {
            let (path, name) = (self.root.join(&bucket).join(key.to_string()), format!("{bucket}-{key}"));
            if freed < excess && get_last_use_time(&path).is_some_and(|used| used < oldest_run) {
                fs_err::rename(&path, deletion_directory.path().join(&name))?;
                // Most entries never had a lock.
                let _ = fs::remove_file(self.root.join(LOCKS).join(name));
                freed += size;
            }
        }
        drop(lock);
        files::remove_directory(deletion_directory.path())?;
        Ok(freed)
    }

    /// Call at the end of every run. Removes the files of killed runs, and prunes when a size check is due.
    pub fn prune_if_due(&self, limit: u64) -> Result<()> {
        let (record, started) = (self.create_subdirectory(LOCKS)?.join(NEXT_CHECK_FILE), Instant::now());
        let last: Option<(u64, Duration)> = fs::read(&record).ok().and_then(|json| serde_json::from_slice(&json).ok());
        let remaining_time =
            last.filter(|(last_limit, _)| *last_limit == limit).map(|(_, remaining_time)| remaining_time);
        let remaining = match remaining_time
            .and_then(|remaining_time| remaining_time.checked_sub(self.run.started.elapsed().ok()?))
        {
            Some(remaining) => self.remove_abandoned_files().map(|()| remaining)?,
            None => self.prune(limit).map(|_| started.elapsed() * SCAN_INTERVAL_FACTOR)?,
        };
        // If concurrent writes corrupt this record, the next check only happens earlier.
        Ok(fs_err::write(&record, serde_json::json!((limit, remaining)).to_string())?)
    }

    fn remove_abandoned_files(&self) -> Result<()> {
        let Runs { alive, abandoned } = Runs::from_cache_root(&self.root, &CacheLock::acquire_exclusive(&self.root)?);
        if abandoned.is_empty() {
            return Ok(());
        }
        let is_old =
            |path: &Path| get_last_use_time(path).is_some_and(|written| alive.iter().all(|started| written < *started));
        let partial_files = self
            .list_bucket_entries()
            .filter(|(_, name, path)| name.starts_with(files::TEMPORARY_PREFIX) && is_old(path));
        // Another run may be clearing the same things.
        partial_files.for_each(|(.., path)| drop(fs::remove_file(path)));
        abandoned.iter().for_each(|directory| drop(remove_run_directory(directory)));
        Ok(())
    }
}
