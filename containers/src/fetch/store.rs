//! The state that all fetching shares: the package cache, the settings and the progress callback.

use super::http::Response;
use crate::runtime::ProgressCallback;
use crate::settings::Settings;
use shipmatrix_cache::Cache;
use shipmatrix_model::{Digest, Error, ErrorCode, Pin, Result};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

const BUCKET: &str = "packages-v1";

/// Cheap to clone. Threads and processes may share its cache.
#[derive(Clone)]
pub struct Store {
    pub(crate) cache: Cache,
    pub(crate) settings: Arc<Settings>,
    /// The Debian platforms whose package index this process has updated.
    pub(super) updated_indexes: Arc<Mutex<BTreeSet<String>>>,
    pub(crate) on_progress: ProgressCallback,
}

impl Store {
    /// `on_progress` receives a short description of each slow step.
    pub fn new(cache: Cache, on_progress: impl Fn(&str) + Send + Sync + 'static) -> Self {
        let settings = Arc::new(Settings::from_environment());
        Self { cache, settings, updated_indexes: Arc::default(), on_progress: Arc::new(on_progress) }
    }

    #[must_use]
    pub fn with_settings(self, settings: Settings) -> Self {
        Self { settings: Arc::new(settings), updated_indexes: Arc::default(), ..self }
    }

    /// Copies a package file into the cache, keyed by its hash.
    pub fn import_package(&self, file: &Path) -> Result<Digest> {
        let temp_directory = self.cache.create_temp_directory()?;
        let copy_path = temp_directory.path().join("package");
        fs_err::copy(file, &copy_path)?;
        self.insert_package(&copy_path)
    }

    /// Moves `file`, which must be on the cache's file system, into the cache.
    pub(super) fn insert_package(&self, file: &Path) -> Result<Digest> {
        self.cache.store_by_hash(BUCKET, file)
    }

    pub(super) fn insert_response(&self, response: Response) -> Result<Digest> {
        self.insert_package(&response.get_body_path())
    }

    /// The file exists only if the package has been fetched.
    pub(super) fn get_package_path(&self, sha256: Digest) -> PathBuf {
        self.cache.get_entry_path(BUCKET, sha256)
    }
}

pub fn create_hash_error(Pin { name, version, sha256 }: &Pin) -> Error {
    let message = format!("the download of {name} {version} does not have the pinned SHA-256 {sha256}");
    Error::failed(ErrorCode::HashMismatch, message)
        .with_hint("the mirror or the lock was changed; if you trust the mirror, run `shipmatrix lock --update`")
}
