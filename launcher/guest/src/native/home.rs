//! The game's home directory, which the launcher also uses.

use super::{crash, export};
use crate::validation::validate_path;
use shipmatrix_payload::get_game_home;
use std::fs::{self, File};
use std::io::{self, Write};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::{path::PathBuf, process, sync::Mutex};

/// Overrides the saves directory during a self-test, which must not read or write the player's saves.
pub static TEST_SAVES_DIRECTORY: Mutex<Option<PathBuf>> = Mutex::new(None);

#[derive(Clone, Debug)]
pub struct Home {
    root: PathBuf,
    /// The game's id and version, for crash reports.
    game_label: String,
}

impl Home {
    /// An exported game uses the id and version in its payload; `id` and `version` apply when there is no payload.
    pub fn open(id: &str, version: &str) -> io::Result<Self> {
        let package = export::find_package()?;
        let app = package.as_ref().map(|package| &package.get_head().app);
        let (id, version) = app.map_or((id, version), |app| (&app.id, &app.version));
        validate_path(id)?;
        let root = get_game_home(id).ok_or_else(|| io::Error::other("no home directory: set SHIPMATRIX_HOME"))?;
        Ok(Self { root, game_label: format!("{id} {version}") })
    }

    /// Returns the directory that all versions and layouts of the game share. The launcher never modifies it.
    /// It does not exist on the web; [`Home::save`] and [`Home::load`] work on every platform.
    pub fn saves(&self) -> io::Result<PathBuf> {
        let test_directory = TEST_SAVES_DIRECTORY.lock().ok().and_then(|directory| directory.clone());
        let directory = test_directory.unwrap_or_else(|| self.root.join("saves"));
        fs::create_dir_all(&directory)?;
        Ok(directory)
    }

    /// Atomically replaces the file `name` in the saves directory.
    pub fn save(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        static COUNTER: AtomicU32 = AtomicU32::new(0);
        validate_path(name)?;
        let path = self.saves()?.join(name);
        fs::create_dir_all(path.with_file_name(""))?;
        let temporary = path.with_file_name(format!(".draft-{}-{}", process::id(), COUNTER.fetch_add(1, Relaxed)));
        let result = File::create(&temporary).and_then(|mut file| file.write_all(bytes).and_then(|()| file.sync_all()));
        result.and_then(|()| fs::rename(&temporary, path)).inspect_err(|_| drop(fs::remove_file(&temporary)))
    }

    /// Returns the bytes that [`Home::save`] stored, or a `NotFound` error.
    pub fn load(&self, name: &str) -> io::Result<Vec<u8>> {
        validate_path(name)?;
        fs::read(self.saves()?.join(name))
    }

    /// Installs a panic hook that writes a report to `crashes/`. The newest 20 are kept.
    pub fn report_crashes(&self) {
        crash::install_panic_hook(self.root.join("crashes"), self.game_label.clone());
    }
}
