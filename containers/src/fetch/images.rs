//! Assembles images from the store's packages.

use super::installers::extract_installers;
use super::store::Store;
use crate::definitions::create_request;
use crate::image::{Entries, Image, Overlay, PackageSource};
use crate::json::read_json;
use crate::parallel;
use crate::runtime::Runtime;
use shipmatrix_cache::{Cache, files};
use shipmatrix_model::{Error, ErrorCode, LayerPins, LayerRequest, Result, compute_cache_key};
use std::path::{Path, PathBuf};
use std::sync::Arc;

const UNPINNED_BUCKET: &str = "unpinned-v1";

impl PackageSource for Store {
    fn get_cache(&self) -> &Cache {
        &self.cache
    }

    fn report_progress(&self, step: &str) {
        (self.on_progress)(step);
    }

    fn fetch_packages(&self, pins: &LayerPins) -> Result<Vec<PathBuf>> {
        self.fetch_package_files(pins)
    }

    fn extract_installers(
        &self,
        pins: &LayerPins,
        files: &[PathBuf],
        tool: &LayerPins,
        directory: &Path,
    ) -> Result<Vec<Entries>> {
        let runtime = Runtime::from_choice(self.settings.runtime, self)?;
        let image = Image::new(Arc::new(self.clone()), std::slice::from_ref(tool), Overlay::default())?;
        extract_installers(&runtime, &image, &pins.packages, files, directory)
    }
}

impl Store {
    /// Assembles a build image: `layers`, bottom first, and the cross-compilation scripts on top.
    pub fn assemble_build_image(&self, layers: &[LayerPins]) -> Result<Image> {
        Image::new_build_image(Arc::new(self.clone()), layers)
    }

    /// Assembles an unpinned image with a shell and `packages`, from a Debian suite such as `trixie`.
    pub fn assemble_debian_image(&self, suite: &str, packages: &[&str]) -> Result<Image> {
        let packages: Vec<String> = packages.iter().map(|&name| name.into()).collect();
        let request = LayerRequest { platform: format!("{suite}/amd64"), ..create_request("tools", &packages) };
        Ok(self.assemble_unpinned_image(&[request], &Overlay::default())?.0)
    }

    /// Uses the packages that `requests` resolved to at first use.
    pub(crate) fn assemble_unpinned_image(
        &self,
        requests: &[LayerRequest],
        overlay: &Overlay,
    ) -> Result<(Image, Vec<LayerPins>)> {
        let assemble = |refresh| {
            let layers =
                parallel::map_items(requests, requests.len(), |request| self.resolve_cached(request, refresh))?;
            Ok((Image::new(Arc::new(self.clone()), &layers, overlay.clone())?, layers))
        };
        // Debian removes superseded versions, so cached pins can name files that the mirror no longer has.
        assemble(false)
            .or_else(|error: Error| if error.code == ErrorCode::FetchFailed { assemble(true) } else { Err(error) })
    }

    fn resolve_cached(&self, request: &LayerRequest, refresh: bool) -> Result<LayerPins> {
        let key = compute_cache_key(request);
        let path = self.cache.get_entry_path(UNPINNED_BUCKET, key);
        let _lock = self.cache.lock_entry(UNPINNED_BUCKET, key)?;
        if let Some(pins) = read_json(&path).ok().filter(|_| !refresh) {
            return Ok(pins);
        }
        let pins = self.resolve_layer(request, true)?;
        files::write_atomically(&path, serde_json::json!(pins).to_string()).map(|()| pins)
    }
}
