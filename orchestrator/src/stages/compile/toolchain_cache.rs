//! The tracer and the linkers' kits. Only containers that run no project's code write to what projects share.

use super::results::{load_output, store_output};
use crate::host::ContainerHost;
use fs_err as fs;
use shipmatrix_cache::Cache;
use shipmatrix_cache::files;
use shipmatrix_containers::Image;
use shipmatrix_containers::{kits, tracer};
use shipmatrix_model::plan::{CompileUnit, Product};
use shipmatrix_model::{Digest, Result, compute_cache_key};
use std::io;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

const BUCKET: &str = "toolchain-v2";
const KITS: &str = "kits";
/// zig's own cache, both beside the kits and among them.
const ZIG_CACHE: &str = "zig";

/// The tracer's executable, or `None` if the image's Rust cannot compile it.
pub fn prepare_tracer(image: &Image, results: &Cache, host: &ContainerHost) -> Result<Option<PathBuf>> {
    let image = tracer::derive_tracer_image(image)?;
    let key = compute_cache_key(&(image.get_digest(), *tracer::SOURCE_DIGEST));
    // Not the entry's own lock, which `store_output` takes.
    let _lock = results.lock_entry(BUCKET, compute_cache_key(&key))?;
    if let Some(compiled) = load_output(results, BUCKET, key) {
        return Ok(Some(compiled.path));
    }
    let temp_directory = results.create_temp_directory()?;
    let executable = tracer::compile_tracer(host.get_runtime()?, &image, temp_directory.path())?;
    executable.map(|executable| Ok(store_output(results, BUCKET, key, &executable, None)?.path)).transpose()
}

/// The kits that every program for one target needs.
pub struct SharedKits {
    key: Digest,
    directory: PathBuf,
}

pub fn prepare_shared_kits(
    unit: &CompileUnit,
    image: &Image,
    results: &Cache,
    host: &ContainerHost,
) -> Result<SharedKits> {
    let kit_image = kits::derive_kit_image(image)?;
    let is_linked = matches!(unit.product, Product::Executable);
    let key = compute_cache_key(&(kit_image.as_ref().unwrap_or(image).get_digest(), &unit.target, is_linked));
    let directory =
        results.get_or_create_directory(BUCKET, key, |directory| match kit_image.filter(|_| is_linked) {
            Some(image) => kits::build_default_kits(host.get_runtime()?, &image, &unit.target, directory),
            None => Ok(()),
        })?;
    Ok(SharedKits { key, directory })
}

impl SharedKits {
    /// The project's own `/cache`. It starts as a copy of the shared kits, and gains any others that its links need.
    pub fn create_private_copy(&self, work_directory: &Path) -> Result<PathBuf> {
        let directory = work_directory.join("toolchain").join(self.key.to_string());
        if !directory.exists() {
            self.copy_kits(&directory)?;
        }
        // Nothing else that a build script left there may reach the next build.
        for entry in fs::read_dir(&directory)? {
            let path = entry?.path();
            if !path.ends_with(KITS) && !path.ends_with(ZIG_CACHE) {
                fs::remove_file(&path).or_else(|_| files::remove_directory(&path))?;
            }
        }
        Ok(directory)
    }

    /// An interrupted copy is harmless: the link scripts check each kit's hashes, and rebuild a damaged one.
    fn copy_kits(&self, destination: &Path) -> Result<()> {
        let entries = WalkDir::new(&self.directory).into_iter().filter_entry(|entry| entry.file_name() != ZIG_CACHE);
        for entry in entries {
            let entry = entry.map_err(io::Error::from)?;
            let path = destination.join(entry.path().strip_prefix(&self.directory).expect("the walk starts there"));
            if entry.file_type().is_dir() {
                fs::create_dir_all(&path)?;
            } else if entry.path_is_symlink() {
                files::create_symlink(&path, &fs::read_link(entry.path())?.to_string_lossy())?;
            } else {
                fs::copy(entry.path(), &path)?;
            }
        }
        Ok(())
    }
}
