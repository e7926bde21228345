//! Ownership of containers and volumes. An owner locks a file in the cache, and the OS releases the lock when the
//! process terminates; the next run then removes every resource labelled with that file's name.

use super::Engine;
use bollard::query_parameters::{
    ListContainersOptions, ListVolumesOptions, RemoveContainerOptions, RemoveVolumeOptions,
};
use fs_err::{self as fs, File};
use shipmatrix_cache::Cache;
use shipmatrix_model::Result;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

const LABEL: &str = "shipmatrix.owner";
const BUCKET: &str = "owners-v1";

pub struct Owner {
    id: String,
    pub user: (u32, u32),
    name_counter: AtomicU64,
    /// Set when a removal failed, so that the next run retries it.
    has_orphans: AtomicBool,
    path: PathBuf,
    _lock_file: File,
}

impl Owner {
    pub fn new(cache: &Cache) -> Result<Self> {
        // Locked before the rename, or another run could treat the owner as terminated.
        let temp_directory = cache.create_temp_directory()?;
        let id = temp_directory.path().file_name().unwrap_or_default().to_string_lossy().into_owned();
        let (temp_path, directory) = (temp_directory.path().join("owner"), cache.get_root().join(BUCKET));
        let lock_file = File::create(&temp_path)?;
        lock_file.lock()?;
        let path = directory.join(&id);
        fs::create_dir_all(&directory).and_then(|()| fs::rename(&temp_path, &path))?;
        let user = get_file_owner(&lock_file.metadata()?);
        Ok(Self { id, user, name_counter: 0.into(), has_orphans: false.into(), path, _lock_file: lock_file })
    }

    pub fn get_labels(&self) -> HashMap<String, String> {
        [(LABEL.into(), self.id.clone())].into()
    }

    pub fn generate_name(&self) -> String {
        format!("shipmatrix-{}-{}", self.id, self.name_counter.fetch_add(1, Ordering::Relaxed))
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        if !*self.has_orphans.get_mut() {
            let _ = fs::remove_file(&self.path);
        }
    }
}

#[cfg(unix)]
pub fn get_file_owner(metadata: &std::fs::Metadata) -> (u32, u32) {
    use std::os::unix::fs::MetadataExt;
    (metadata.uid(), metadata.gid())
}

#[cfg(not(unix))]
pub fn get_file_owner(_metadata: &std::fs::Metadata) -> (u32, u32) {
    (1000, 1000)
}

/// Containers and volumes, which are removed when this is dropped.
pub struct CleanupGuard<'a> {
    engine: &'a Engine,
    pub containers: Vec<String>,
    pub volumes: Vec<String>,
}

impl<'a> CleanupGuard<'a> {
    pub fn new(engine: &'a Engine) -> Self {
        Self { engine, containers: Vec::new(), volumes: Vec::new() }
    }

    /// Returns whether every resource was removed.
    fn remove_resources(&mut self) -> bool {
        let Engine { docker, tokio, .. } = self.engine;
        let is_removed = |result| {
            matches!(result, Ok(()) | Err(bollard::errors::Error::DockerResponseServerError { status_code: 404, .. }))
        };
        let mut all_removed = true;
        for name in self.containers.drain(..) {
            let options = RemoveContainerOptions { force: true, v: true, ..Default::default() };
            all_removed &= is_removed(tokio.block_on(docker.remove_container(&name, Some(options))));
        }
        for name in self.volumes.drain(..) {
            all_removed &= is_removed(tokio.block_on(docker.remove_volume(&name, None::<RemoveVolumeOptions>)));
        }
        all_removed
    }
}

impl Drop for CleanupGuard<'_> {
    fn drop(&mut self) {
        if !self.remove_resources() {
            self.engine.owner.has_orphans.store(true, Ordering::Relaxed);
        }
    }
}

impl Engine {
    /// Removes the resources of terminated owners. The next run retries any failure.
    pub(super) fn remove_orphans(&self) {
        for owner in fs::read_dir(self.cache.get_root().join(BUCKET)).into_iter().flatten().flatten() {
            let is_terminated = File::open(owner.path()).is_ok_and(|file| file.try_lock().is_ok());
            if is_terminated
                && self
                    .list_owned_resources(&owner.file_name().to_string_lossy())
                    .is_ok_and(|mut orphans| orphans.remove_resources())
            {
                let _ = fs::remove_file(owner.path());
            }
        }
    }

    fn list_owned_resources(&self, id: &str) -> Result<CleanupGuard<'_>> {
        let filters = Some(HashMap::from([("label".into(), vec![format!("{LABEL}={id}")])]));
        let options = ListContainersOptions { all: true, filters: filters.clone(), ..Default::default() };
        let containers = self.call_api("list containers", self.docker.list_containers(Some(options)))?;
        let volumes = self.call_api("list volumes", self.docker.list_volumes(Some(ListVolumesOptions { filters })))?;
        Ok(CleanupGuard {
            engine: self,
            containers: containers.into_iter().filter_map(|container| container.id).collect(),
            volumes: volumes.volumes.into_iter().flatten().map(|volume| volume.name).collect(),
        })
    }
}
