//! The file metadata that identifies one version of a file without reading it.

use serde::{Deserialize, Serialize};
use std::fs::Metadata;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

const NANOSECONDS_PER_SECOND: i128 = 1_000_000_000;

pub type EncodedFingerprint = [u8; 48];

/// Changes whenever the file does: a program can reset the mtime, but not the ctime. Times are in nanoseconds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileFingerprint {
    inode: u64,
    size: u64,
    mtime: i128,
    ctime: i128,
}

impl FileFingerprint {
    #[cfg(unix)]
    pub fn from_metadata(metadata: &Metadata) -> Option<Self> {
        use std::os::unix::fs::MetadataExt;
        let mtime = i128::from(metadata.mtime()) * NANOSECONDS_PER_SECOND + i128::from(metadata.mtime_nsec());
        let ctime = i128::from(metadata.ctime()) * NANOSECONDS_PER_SECOND + i128::from(metadata.ctime_nsec());
        Some(Self { inode: metadata.ino(), size: metadata.size(), mtime, ctime })
    }

    /// Other systems have no reliable ctime.
    #[cfg(not(unix))]
    pub fn from_metadata(_: &Metadata) -> Option<Self> {
        None
    }

    pub(super) fn to_bytes(self) -> EncodedFingerprint {
        let inode_and_size = i128::from(self.inode) | i128::from(self.size) << 64;
        let fields = [inode_and_size, self.mtime, self.ctime].map(i128::to_le_bytes);
        fields.as_flattened().try_into().expect("three i128 values have 48 bytes")
    }

    /// Ignores the ctime, which also changes when a hard link is added or removed.
    pub fn has_same_content(self, other: Self) -> bool {
        (self.inode, self.size, self.mtime) == (other.inode, other.size, other.mtime)
    }

    /// A second write within the file system's timestamp resolution would not change the fingerprint.
    pub(super) fn is_stable_at(self, now: SystemTime) -> bool {
        let resolution = Duration::from_millis(if self.ctime % NANOSECONDS_PER_SECOND == 0 { 2000 } else { 20 });
        now.duration_since(UNIX_EPOCH + resolution).is_ok_and(|cutoff| self.ctime < cutoff.as_nanos().cast_signed())
    }
}
