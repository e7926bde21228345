//! Connects ambiguous arguments to the caller's directory, which is the launcher's working directory.
//!
//! An existing name gets a symlink in the engine's working directory while the engine runs. If the engine creates
//! a file at a name that an argument gave, that file moves to the caller's directory when the engine exits.

use crate::file_operations::{duplicate_file, is_present, make_absolute, open_lock_file};
use crate::os;
use shipmatrix_payload::{App, get_game_home};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{cell::OnceCell, ffi::OsString};

/// Starts the target of each of these symlinks. It resolves to `/`, and distinguishes them from the game's own.
const LINK_PREFIX: &str = "/./.";

pub struct Redirections<'a> {
    app: &'a App,
    engine_directory: PathBuf,
    /// Opened when an argument first needs it.
    registry: OnceCell<Registry>,
    /// Relative paths of this launch's symlinks and expected outputs.
    paths: Vec<PathBuf>,
}

/// The file `redirections` in the home, which lists one redirected path per line. It keeps concurrent launches
/// from treating each other's outputs as files of the game.
#[derive(Default)]
struct Registry {
    path: PathBuf,
    /// Shared by every launch that uses the registry.
    lock: Option<File>,
    /// The paths that running or killed launches had listed when the registry was opened.
    foreign_paths: String,
    /// Whether no other launch was using it when it was opened.
    is_exclusive: bool,
}

impl Registry {
    fn for_app(app: &App, engine_directory: &Path) -> Option<Self> {
        let home = get_game_home(&app.id)?;
        fs::create_dir_all(&home).ok()?;
        let path = home.join("redirections");
        let lock = open_lock_file(&home.join("redirections.lock")).ok()?;
        let is_exclusive = lock.try_lock().is_ok() && lock.unlock().is_ok();
        lock.lock_shared().ok()?;
        let foreign_paths = fs::read_to_string(&path).unwrap_or_default();
        if is_exclusive {
            let stale_paths = foreign_paths.lines().map(|path| engine_directory.join(path));
            stale_paths.filter(|path| is_redirection_link(path)).for_each(|link| drop(fs::remove_file(link)));
        }
        Some(Self { path, lock: Some(lock), foreign_paths, is_exclusive })
    }
}

impl<'a> Redirections<'a> {
    pub fn new(app: &'a App, engine_directory: &Path) -> Self {
        Self { app, engine_directory: engine_directory.to_owned(), registry: OnceCell::new(), paths: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.paths.is_empty()
    }

    /// Whether `path` exists in the engine's working directory, other than by a redirection.
    pub fn is_game_path(&self, path: &Path) -> bool {
        !path.starts_with("..") && is_present(&self.engine_directory.join(path)) && !self.is_foreign(path)
    }

    fn is_foreign(&self, path: &Path) -> bool {
        self.get_registry().foreign_paths.lines().any(|foreign| path.starts_with(foreign))
    }

    /// Links the caller's existing `name` into the engine's working directory. Returns false if that is impossible.
    pub fn link_input(&mut self, name: &Path) -> bool {
        if self.paths.iter().any(|path| path == name) {
            return true;
        }
        let (mut target, link) = (OsString::from(LINK_PREFIX), self.engine_directory.join(name));
        target.push(make_absolute(name.as_os_str()));
        let is_linked = cfg!(unix) && self.get_registry().lock.is_some() && os::symlink(target, link).is_ok();
        if is_linked {
            self.register_path(name);
        }
        is_linked
    }

    /// Registers a possible output. Returns false if the argument must be made absolute instead.
    pub fn expect_output(&mut self, path: &Path, is_likely_file: bool) -> bool {
        let is_accepted = if !self.get_registry().is_exclusive && self.is_foreign(path) {
            !is_likely_file && !is_present(&self.engine_directory.join(path))
        } else {
            !is_likely_file || os::is_writable(&self.engine_directory)
        };
        if is_accepted {
            self.register_path(path);
        }
        is_accepted
    }

    fn register_path(&mut self, path: &Path) {
        if let Ok(mut file) = File::options().append(true).create(true).open(&self.get_registry().path) {
            let _ = file.write_all(format!("{}\n", path.display()).as_bytes());
        }
        self.paths.push(path.to_owned());
    }

    fn get_registry(&self) -> &Registry {
        self.registry.get_or_init(|| Registry::for_app(self.app, &self.engine_directory).unwrap_or_default())
    }

    /// Removes the symlinks and delivers the outputs. Returns false, after printing why, if one was not delivered.
    pub fn deliver_outputs(self) -> bool {
        let mut is_delivered = true;
        for path in &self.paths {
            let source = self.engine_directory.join(path);
            if is_redirection_link(&source) {
                let _ = fs::remove_file(source);
            } else if is_present(&source) {
                if let Err(error) = move_tree(&source, path) {
                    let _ = writeln!(io::stderr(), "cannot move {} to {}: {error}", source.display(), path.display());
                    is_delivered = false;
                }
                let mut parents = source.ancestors().skip(1).take_while(|parent| *parent != self.engine_directory);
                let _ = parents.try_for_each(fs::remove_dir);
            }
        }
        if let Some(Registry { path, lock: Some(lock), .. }) = self.registry.get()
            && lock.unlock().is_ok()
            && lock.try_lock().is_ok()
        {
            let _ = fs::remove_file(path);
        }
        is_delivered
    }
}

fn is_redirection_link(path: &Path) -> bool {
    fs::read_link(path).is_ok_and(|target| target.as_os_str().as_encoded_bytes().starts_with(LINK_PREFIX.as_bytes()))
}

/// Renames `from`, or copies and deletes it if `to` is on another file system.
fn move_tree(from: &Path, to: &Path) -> io::Result<()> {
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    if fs::rename(from, to).is_ok() {
        return Ok(());
    }
    if from.symlink_metadata()?.is_dir() {
        fs::create_dir_all(to)?;
        for child in fs::read_dir(from)? {
            let name = child?.file_name();
            move_tree(&from.join(&name), &to.join(&name))?;
        }
        return fs::remove_dir(from);
    }
    let temporary = to.with_added_extension(std::process::id().to_string());
    duplicate_file(from, &temporary)?;
    fs::rename(temporary, to)?;
    fs::remove_file(from)
}
