//! Reads the game's files from any layout, or from the project directory.

use super::export;
use crate::validation::{create_not_found_error, to_io_error, validate_path};
use shipmatrix_payload::{Entry, FileReader, GUEST_MARKER, Layout, Package, Role};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// Paths are relative to the project and `/`-separated: `assets/hero.png`. A loose file overrides a packed one.
#[derive(Debug)]
pub struct Content {
    loose_root: PathBuf,
    /// A single file or a depot. The other layouts have loose files only.
    packed: Option<Package>,
}

impl Content {
    /// Opens the content of this engine's export. Without an export, opens `CARGO_MANIFEST_DIR` or, if that is unset,
    /// the working directory.
    ///
    /// An engine that calls this is exported to read in place, and must read all content through this type.
    pub fn open() -> io::Result<Self> {
        static MARKER: [u8; GUEST_MARKER.len()] = GUEST_MARKER;
        std::hint::black_box(&MARKER);
        let Some(package) = export::find_package()? else {
            let project = env::var_os("CARGO_MANIFEST_DIR").map_or_else(env::current_dir, |path| Ok(path.into()));
            return Ok(Self::folder(project?));
        };
        let root = package.get_root().to_owned();
        Ok(match package.get_head().layout {
            Layout::Single => Self { loose_root: env::current_exe()?.with_file_name(""), packed: Some(package) },
            Layout::Depot => Self { loose_root: root, packed: Some(package) },
            layout => Self::folder(root.join(layout.get_resource_directory())),
        })
    }

    /// Opens a plain directory, for tools and tests.
    pub fn folder(directory: impl Into<PathBuf>) -> Self {
        Self { loose_root: directory.into(), packed: None }
    }

    /// Reads a whole file. A packed file is verified against its hash.
    pub fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.access_file(path, |loose| fs::read(loose), Package::read_entry)
    }

    /// Opens a file for streaming or seeking. Its bytes are not verified against its hash.
    pub fn reader(&self, path: &str) -> io::Result<FileReader> {
        self.access_file(path, FileReader::open, Package::open)
    }

    /// Whether `path` can be read now. On the web this starts its download; here every file is ready.
    pub fn is_ready(&self, path: &str) -> io::Result<bool> {
        if self.exists(path) { Ok(true) } else { Err(create_not_found_error(path)) }
    }

    pub fn exists(&self, path: &str) -> bool {
        let is_packed = || matches!(self.find_packed(path), Ok(Some(_)));
        validate_path(path).is_ok() && (self.loose_root.join(path).is_file() || is_packed())
    }

    /// Lists the paths of all files in and below `directory`, sorted.
    pub fn list(&self, directory: &str) -> io::Result<Vec<String>> {
        validate_path(directory)?;
        let mut paths = BTreeSet::new();
        if self.loose_root.join(directory).is_dir() {
            self.list_loose(directory, &mut paths)?;
        }
        if let Some(package) = &self.packed {
            let (files, prefix) = (&package.load_index().map_err(to_io_error)?.files, format!("{directory}/"));
            let start = files.partition_point(|file| file.path < prefix);
            let entries = files[start..].iter().take_while(|file| file.path.starts_with(&prefix));
            paths.extend(entries.filter(|file| file.role == Role::Content).map(|file| file.path.clone()));
        }
        Ok(paths.into_iter().collect())
    }

    fn list_loose(&self, directory: &str, paths: &mut BTreeSet<String>) -> io::Result<()> {
        for entry in fs::read_dir(self.loose_root.join(directory))? {
            let entry = entry?;
            let Some(path) = entry.file_name().to_str().map(|name| format!("{directory}/{name}")) else { continue };
            if entry.file_type()?.is_dir() {
                self.list_loose(&path, paths)?;
            } else if entry.path().is_file() {
                paths.insert(path);
            }
        }
        Ok(())
    }

    fn access_file<T>(
        &self,
        path: &str,
        open_loose: impl FnOnce(&Path) -> io::Result<T>,
        open_packed: impl FnOnce(&Package, &Entry) -> shipmatrix_payload::Result<T>,
    ) -> io::Result<T> {
        validate_path(path)?;
        let loose_path = self.loose_root.join(path);
        if loose_path.is_file() {
            return open_loose(&loose_path).map_err(|error| io::Error::new(error.kind(), format!("{path}: {error}")));
        }
        let (package, file) = self.find_packed(path)?.ok_or_else(|| create_not_found_error(path))?;
        open_packed(package, file).map_err(to_io_error)
    }

    fn find_packed(&self, path: &str) -> io::Result<Option<(&Package, &Entry)>> {
        let Some(package) = &self.packed else { return Ok(None) };
        let file =
            package.load_index().map_err(to_io_error)?.find_entry(path).filter(|file| file.role == Role::Content);
        Ok(file.map(|file| (package, file)))
    }
}
