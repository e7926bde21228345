//! Dispatches resolution and download to the module of each origin.

use super::client::{Client, validate_argument};
use super::store::{Store, create_hash_error};
use super::{apt, conda, directory, microsoft, registry, rustup};
use crate::definitions::{Definition, find_default_pins};
use crate::parallel;
use shipmatrix_cache::files;
use shipmatrix_model::{LayerPins, LayerRequest, Origin, Pin, Result};
use std::path::PathBuf;

impl Store {
    /// Resolves `request` to exact packages. Unless `update`, uses the default pins if they have the request.
    pub fn resolve_layer(&self, request: &LayerRequest, update: bool) -> Result<LayerPins> {
        self.resolve_layer_with_siblings(request, update, &[])
    }

    /// Also selects the same Rust release as any rustup layer in `siblings`.
    pub fn resolve_layer_with_siblings(
        &self,
        request: &LayerRequest,
        update: bool,
        siblings: &[LayerPins],
    ) -> Result<LayerPins> {
        if let Some(pins) = find_default_pins(request).filter(|_| !update) {
            return Ok(pins);
        }
        let include_dependencies = Definition::from_request(request)?.includes_dependencies();
        // An image reference is validated when it is parsed.
        if request.origin != Origin::Registry {
            request.wants.iter().try_for_each(|name| validate_argument("package name", name))?;
        }
        let client = Client::new(self, request)?;
        (self.on_progress)(&format!("resolving {}", request.name));
        let mut packages = match request.origin {
            Origin::Debian => apt::resolve_pins(&client, request, include_dependencies)?,
            Origin::CondaForge => conda::resolve_pins(&client, request, include_dependencies)?,
            Origin::Rustup => rustup::resolve_pins(self, request, siblings)?,
            Origin::Registry => registry::resolve_pins(self, request)?,
            Origin::Microsoft => microsoft::resolve_pins(self)?,
            Origin::Folder => directory::resolve_pins(self, request)?,
        };
        packages.sort();
        Ok(LayerPins { request: request.clone(), packages })
    }

    /// Returns the package files of `layer` in pin order. Downloads those that are missing or corrupt.
    pub fn fetch_package_files(&self, layer: &LayerPins) -> Result<Vec<PathBuf>> {
        let get_path = |pin: &Pin| self.get_package_path(pin.sha256);
        parallel::map_items(&layer.packages, parallel::count_cores(), |pin| match files::hash_file(&get_path(pin)) {
            Ok((actual, _)) if actual != pin.sha256 => Ok(fs_err::remove_file(get_path(pin))?),
            _ => Ok(()),
        })?;
        let list_missing = || layer.packages.iter().filter(|pin| !get_path(pin).is_file()).collect::<Vec<_>>();
        if !list_missing().is_empty() {
            let client = Client::new(self, &layer.request)?;
            // List them again: the previous holder of the client's lock may have downloaded some.
            self.download_packages(&client, layer, &list_missing())?;
        }
        match list_missing().first() {
            Some(pin) => Err(create_hash_error(pin)),
            None => Ok(layer.packages.iter().map(get_path).collect()),
        }
    }

    fn download_packages(&self, client: &Client, layer: &LayerPins, pins: &[&Pin]) -> Result<()> {
        let request = &layer.request;
        let count = match pins.len() {
            0 => return Ok(()),
            1 => "1 package".into(),
            count => format!("{count} packages"),
        };
        (self.on_progress)(&format!("fetching {} ({count})", request.name));
        match request.origin {
            Origin::Debian => client.store_downloads(pins, |specs| apt::download_packages(client, request, specs)),
            Origin::CondaForge => {
                client.store_downloads(pins, |specs| conda::download_packages(client, request, specs))
            }
            Origin::Rustup => rustup::download_packages(self, pins),
            Origin::Registry => registry::download_packages(self, request, pins),
            Origin::Microsoft => microsoft::download_packages(self, layer, pins),
            Origin::Folder => directory::repack_directories(self, request, pins),
        }
    }
}
