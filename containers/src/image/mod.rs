//! OCI images assembled from packages, with the same digest on every machine.

mod base;
mod layer;
pub mod manifest;
pub mod msvc;
mod overlay;
mod root;
mod tree;
mod unpack;

pub use overlay::{HOSTNAME, MOUNT_POINTS, Overlay};
pub use tree::create_tar_header;
pub use unpack::Entries;

use crate::definitions::Definition;
use crate::{parallel, toolchain};
use layer::{Layer, LayerInputs};
use serde_json::json;
use shipmatrix_cache::Cache;
use shipmatrix_model::{Digest, Error, ErrorCode, LayerPins, LayerRequest, Origin, Result};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tar::EntryType;

/// The services that image assembly needs from the `fetch` layer.
pub trait PackageSource: Send + Sync {
    fn get_cache(&self) -> &Cache;
    fn report_progress(&self, step: &str);
    /// Returns the verified package files, in the order of `pins.packages`.
    fn fetch_packages(&self, pins: &LayerPins) -> Result<Vec<PathBuf>>;
    /// Extracts each `.msi` among `files` to blobs in `directory`, using the tools that `extractor` pins.
    fn extract_installers(
        &self,
        pins: &LayerPins,
        files: &[PathBuf],
        extractor: &LayerPins,
        directory: &Path,
    ) -> Result<Vec<Entries>>;
}

#[derive(Clone)]
pub struct Image {
    source: Arc<dyn PackageSource>,
    layers: Vec<Layer>,
    pins: Arc<[LayerPins]>,
    config: String,
    environment: BTreeMap<String, String>,
    pub(crate) id: Digest,
}

impl Image {
    /// `sha256:…` of the OCI configuration, which lists the digest of each layer.
    pub fn get_digest(&self) -> String {
        format!("sha256:{}", self.id)
    }

    /// The complete environment of a build in this image.
    pub fn get_build_environment(&self) -> &BTreeMap<String, String> {
        &self.environment
    }

    /// The build image of those layers of this one that `is_included` accepts.
    pub(crate) fn select_layers(&self, is_included: impl Fn(&LayerRequest) -> bool) -> Result<Self> {
        let pins: Vec<_> = self.pins.iter().filter(|layer| is_included(&layer.request)).cloned().collect();
        if pins.len() == self.pins.len() { Ok(self.clone()) } else { Self::new_build_image(self.source.clone(), &pins) }
    }

    pub(crate) fn has_layer(&self, name: &str) -> bool {
        self.pins.iter().any(|layer| layer.request.name == name)
    }

    /// `layers` with the cross-compilation scripts on top.
    pub(crate) fn new_build_image(source: Arc<dyn PackageSource>, layers: &[LayerPins]) -> Result<Self> {
        let mut overlay = Overlay::default();
        for (path, text) in toolchain::list_files(layers) {
            overlay.add_file(&format!("opt/shipmatrix/{path}"), text, path.starts_with("bin/"));
        }
        Self::new(source, layers, overlay)
    }

    pub(crate) fn new(source: Arc<dyn PackageSource>, layers: &[LayerPins], overlay: Overlay) -> Result<Self> {
        let mut installed = BTreeSet::new();
        let mut layer_inputs = Vec::new();
        let (environment, pins) = (toolchain::get_image_environment(layers), layers.into());
        // The layer before Microsoft's installers pins the tool that extracts them, and is not part of the image.
        let has_installers = |layer: &LayerPins| layer.request.origin == Origin::Microsoft;
        for (index, layer) in layers.iter().enumerate() {
            if layers.get(index + 1).is_some_and(has_installers) {
                continue;
            }
            let definition = Definition::from_request(&layer.request)?;
            let mut layer = layer.clone();
            if definition.installs_whole_packages() {
                layer.packages.retain(|pin| installed.insert(pin.sha256));
            }
            layer_inputs.push(match layers[..index].last().filter(|_| has_installers(&layer)) {
                Some(extractor) => LayerInputs::Installers(layer, definition, extractor.clone()),
                None => LayerInputs::Packages(layer, definition),
            });
        }
        layer_inputs.push(LayerInputs::Overlay(overlay));

        let layers = match layer_inputs.iter().map(|inputs| Layer::from_cache(source.get_cache(), inputs)).collect() {
            Some(layers) => layers,
            // One thread per layer, so that unpacking overlaps with downloading.
            None => parallel::map_items(&layer_inputs, layer_inputs.len(), |inputs| Layer::new(&*source, inputs))?,
        };
        let diff_ids: Vec<String> = layers.iter().map(format_diff_id).collect();
        // Keys are in alphabetical order, so that the text is the same whether or not serde_json sorts them.
        let config = json!({
            "architecture": "amd64",
            "config": {"Labels": {"shipmatrix.image": "1"}},
            "created": "2000-01-01T00:00:00Z",
            "os": "linux",
            "rootfs": {"diff_ids": diff_ids, "type": "layers"},
        })
        .to_string();
        Ok(Self { source, layers, pins, id: Digest::from_bytes(&config), config, environment })
    }

    /// The digest of each layer as an uncompressed tar, bottom first.
    pub fn list_diff_ids(&self) -> Vec<String> {
        self.layers.iter().map(format_diff_id).collect()
    }

    /// Writes the archive that `docker load` reads. The lowest `skip_count` layers are written empty.
    pub(crate) fn write_archive(&self, tag: &str, skip_count: usize, writer: impl Write) -> io::Result<()> {
        let mut archive = tar::Builder::new(writer);
        let create_header = |size| create_tar_header(EntryType::Regular, 0o644, size);
        let config_name = format!("{}.json", self.id);
        let layer_names: Vec<_> = self.layers.iter().map(|layer| format!("{}.tar", layer.summary.digest)).collect();
        let manifest = json!([{"Config": config_name, "RepoTags": [tag], "Layers": layer_names}]).to_string();
        archive.append_data(&mut create_header(manifest.len() as u64), "manifest.json", manifest.as_bytes())?;
        archive.append_data(&mut create_header(self.config.len() as u64), &config_name, self.config.as_bytes())?;
        for (index, (layer, name)) in self.layers.iter().zip(&layer_names).enumerate() {
            let size = if index < skip_count { 0 } else { layer.summary.size };
            archive.append_data(&mut create_header(size), name, io::empty())?;
            if index >= skip_count {
                // A tar is a multiple of the block size, so it can follow its header with no padding.
                layer.load_tree(&*self.source).map_err(io::Error::other)?.write_tar(archive.get_mut())?;
            }
        }
        archive.finish()
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.get_digest())
    }
}

fn format_diff_id(layer: &Layer) -> String {
    format!("sha256:{}", layer.summary.digest)
}

/// Returns the result of `read` on a cache entry. `None` means that the entry is corrupt, and `populate` runs again.
pub fn get_or_repair_entry<T>(
    cache: &Cache,
    bucket: &str,
    key: Digest,
    populate: impl Fn(&Path) -> Result<()>,
    read: impl Fn(&Path) -> Option<T>,
) -> Result<T> {
    let directory = cache.get_or_create_directory(bucket, key, &populate)?;
    if let Some(value) = read(&directory) {
        return Ok(value);
    }
    {
        let _lock = cache.lock_entry(bucket, key)?;
        if directory.exists() && read(&directory).is_none() {
            // A rename is atomic, so no reader sees a partially deleted entry.
            fs_err::rename(&directory, cache.create_temp_directory()?.path().join("corrupt"))?;
        }
    }
    read(&cache.get_or_create_directory(bucket, key, &populate)?).ok_or_else(|| {
        Error::failed(
            ErrorCode::CacheDamaged,
            format!("cache entry {} is corrupt after a rebuild", directory.display()),
        )
        .with_hint("set SHIPMATRIX_CACHE to a directory on a local disk")
    })
}
