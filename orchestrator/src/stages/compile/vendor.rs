//! The third-party crates of a build, copied into one read-only directory.

use super::CrateTree;
use super::copy::normalize_metadata;
use super::dependencies::Dependencies;
use super::inventory::compute_inventory_digest;
use crate::host::{CHECKSUM_FILE, VENDOR_CONFIG, VENDOR_CRATES};
use crate::source::is_executable;
use fs_err as fs;
use shipmatrix_cache::{Cache, files, memo};
use shipmatrix_model::paths::join_relative_path;
use shipmatrix_model::{Digest, Result, compute_cache_key};
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

const CRATES: &str = "crates-v3";
const INVENTORIES: &str = "inventories-v2";

/// The digest of all that a build can see of one crate in a vendor directory.
pub fn compute_crate_digest(vendor_directory: &Path, crate_directory_name: &str) -> Digest {
    let directory = vendor_directory.join(VENDOR_CRATES).join(crate_directory_name);
    let entries = WalkDir::new(&directory).sort_by_file_name().into_iter().flatten();
    let modes: Vec<_> = entries.map(|entry| entry.metadata().is_ok_and(|metadata| is_executable(&metadata))).collect();
    compute_cache_key(&(files::hash_file(&directory.join(CHECKSUM_FILE)).ok(), modes))
}

impl CrateTree {
    /// Changes whenever the content of the vendor directory could.
    pub(super) fn compute_vendor_key(&self, cache: &Cache) -> Result<Digest> {
        let dependencies = self.dependencies.as_ref().filter(|_| self.cargo.get_vendor_directory().is_none());
        let content_digest = dependencies.map(|dependencies| {
            dependencies.content_digest.get_or_init(|| dependencies.hash_directory_sources(cache)).clone()
        });
        Ok(compute_cache_key(&(self.get_cargo_lock_digest()?, content_digest.transpose()?)))
    }

    /// A directory with every locked crate and the configuration that finds them at `/vendor`.
    pub fn vendor_crates(&self, cache: &Cache) -> Result<PathBuf> {
        if let Some(directory) = self.cargo.get_vendor_directory() {
            return Ok(directory.into());
        }
        let key = self.compute_vendor_key(cache)?;
        let (_lock, inventory_path) = (cache.lock_entry(INVENTORIES, key)?, cache.get_entry_path(INVENTORIES, key));
        if memo::read_entry(&inventory_path) != Some(compute_inventory_digest(&cache.get_entry_path(CRATES, key))) {
            files::remove_directory(&cache.get_entry_path(CRATES, key))?;
        }
        cache.get_or_create_directory(CRATES, key, |directory| {
            self.dependencies.iter().try_for_each(Dependencies::reject_host_files)?;
            let lock_path = self.source.get_disk_path(&join_relative_path(&self.workspace, "Cargo.lock"));
            let lock = fs::read_to_string(&lock_path)?;
            let crates = directory.join(VENDOR_CRATES);
            let config = self.cargo.vendor_crates(&crates, &format!("/vendor/{VENDOR_CRATES}"), &lock)?;
            fs::create_dir_all(&crates)?;
            normalize_metadata(&crates)?;
            files::write_atomically(&directory.join(VENDOR_CONFIG), config)?;
            memo::write_entry(&inventory_path, &compute_inventory_digest(directory))
        })
    }
}
