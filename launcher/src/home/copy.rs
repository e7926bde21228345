//! One unpacked copy of a game, and its files under `records/`.

use super::root::Home;
use crate::engine::EngineLocation;
use crate::error::{PathContext, Result};
use crate::file_operations::{open_lock_file, remove_file_if_present, write_atomically};
use shipmatrix_payload::{Entry, Head, Index, Role};
use std::fs::{self, File};
use std::io;
use std::path::PathBuf;
use std::time::SystemTime;

/// Hex digits of the id that names a copy: enough to make collisions negligible, and short for Windows' path limit.
pub const KEY_LENGTH: usize = 16;

pub struct GameCopy {
    pub key: String,
    pub directory: PathBuf,
    /// `records/<key>`, to which each record adds its extension.
    record_stem: PathBuf,
}

/// Which files of a payload a copy contains.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// The engine and the native files.
    Programs,
    AllFiles,
}

impl Scope {
    fn compute_key(self, head: &Head) -> String {
        let id = if self == Self::Programs { head.programs_id } else { head.files_id };
        format!("{id:.KEY_LENGTH$}")
    }

    pub(super) fn includes_file(self, file: &Entry) -> bool {
        self == Self::AllFiles || file.role != Role::Content
    }
}

impl GameCopy {
    pub fn for_payload(home: &Home, head: &Head, scope: Scope) -> Self {
        Self::from_key(home, scope.compute_key(head))
    }

    pub fn from_key(home: &Home, key: String) -> Self {
        let [directory, record_stem] = ["copies", "records"].map(|parent| home.root.join(parent).join(&key));
        Self { key, directory, record_stem }
    }

    /// Lists every recorded copy except `excluded_key`.
    pub fn list_other_copies(home: &Home, excluded_key: &str) -> Result<Vec<Self>> {
        let directory = home.root.join("records");
        fs::create_dir_all(&directory).with_path(&directory)?;
        let mut copies = Vec::new();
        for record in fs::read_dir(&directory).with_path(&directory)? {
            let name = record.with_path(&directory)?.file_name();
            let key = name.to_str().and_then(|name| name.strip_suffix(".lock"));
            let key = key.filter(|key| key.len() == KEY_LENGTH && *key != excluded_key);
            copies.extend(key.map(|key| Self::from_key(home, key.to_owned())));
        }
        Ok(copies)
    }

    pub fn locate_engine(&self, head: &Head, lock: File) -> EngineLocation {
        let engine = self.directory.join(head.get_engine_name());
        EngineLocation { engine, content_directory: self.directory.clone(), copy_lock: Some(lock) }
    }

    /// Marks the copy as in use until the file is closed.
    pub fn lock_shared(&self) -> io::Result<File> {
        let lock = File::open(self.get_record_path("lock"))?;
        lock.lock_shared()?;
        Ok(lock)
    }

    /// Blocks other launchers until the file is closed. `None` if the copy is in use, or was never recorded.
    pub fn try_lock_exclusive(&self) -> Option<File> {
        let lock = File::options().read(true).write(true).open(self.get_record_path("lock")).ok();
        lock.filter(|lock| lock.try_lock().is_ok())
    }

    pub fn write_index(&self, index: &[u8]) -> Result<()> {
        write_atomically(&self.get_record_path("json"), index)
    }

    /// Returns the payload's files and which of them were unpacked. Without a readable record the list is empty, so
    /// every file in the copy counts as a player file.
    pub fn read_index(&self) -> (Vec<Entry>, Scope) {
        match fs::read(self.get_record_path("json")).ok().and_then(|bytes| Index::parse(&bytes).ok()) {
            Some(index) if self.key == Scope::AllFiles.compute_key(&index.head) => (index.files, Scope::AllFiles),
            index => (index.map(|index| index.files).unwrap_or_default(), Scope::Programs),
        }
    }

    /// Whether a game may have written here since the player files were last moved out.
    pub fn is_active(&self) -> bool {
        self.get_record_path("played").exists()
    }

    /// Whether a 0.1.0 launcher installed this copy last. It leaves the marker empty, and moves files between
    /// copies without updating the ledger.
    pub fn is_untracked(&self) -> bool {
        fs::metadata(self.get_record_path("played")).is_ok_and(|marker| marker.len() == 0)
    }

    pub fn mark_active(&self) -> Result<()> {
        self.update_last_use()?;
        write_atomically(&self.get_record_path("played"), b"ledger\n")
    }

    pub fn mark_inactive(&self) -> Result<()> {
        remove_file_if_present(&self.get_record_path("played"))
    }

    fn update_last_use(&self) -> Result<()> {
        let path = self.get_record_path("lock");
        open_lock_file(&path).and_then(|lock| lock.set_modified(SystemTime::now())).with_path(&path)
    }

    pub fn get_last_use(&self) -> Option<SystemTime> {
        fs::metadata(self.get_record_path("lock")).and_then(|lock| lock.modified()).ok()
    }

    pub fn remove_records(&self) -> Result<()> {
        ["inventory", "json", "lock"].iter().try_for_each(|kind| remove_file_if_present(&self.get_record_path(kind)))
    }

    pub fn get_record_path(&self, extension: &str) -> PathBuf {
        self.record_stem.with_extension(extension)
    }
}
