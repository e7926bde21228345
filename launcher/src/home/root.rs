//! The home's root directory and its lock.

use crate::error::{LaunchError, PathContext, Result};
use crate::file_operations::{create_parent, open_lock_file};
use shipmatrix_payload::{App, get_game_home};
use std::{fs::File, path::PathBuf};

/// A temporary file in the home, for use under its lock.
pub const SCRATCH_NAME: &str = "scratch";

pub struct Home {
    pub root: PathBuf,
}

impl Home {
    pub fn for_app(app: &App) -> Result<Self> {
        let hint = "Set SHIPMATRIX_HOME to a writable directory.";
        let create_error = || LaunchError::new("no-home", "the user has no home directory".into(), hint);
        Ok(Self { root: get_game_home(&app.id).ok_or_else(create_error)? })
    }

    /// The file that names the copy with all player files. It is absent while they may be in several copies.
    pub fn get_current_path(&self) -> PathBuf {
        self.root.join("current")
    }

    /// Serializes all changes to the home.
    pub fn acquire_lock(&self) -> Result<File> {
        let path = self.root.join("lock");
        create_parent(&path)?;
        open_lock_file(&path).and_then(|lock| lock.lock().map(|()| lock)).with_path(&path)
    }
}
