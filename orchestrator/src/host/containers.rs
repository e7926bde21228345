//! Where containers run: the image store, and the runtime, which is selected at first use.

use crate::events::Progress;
use shipmatrix_cache::Cache;
use shipmatrix_containers::{Image, Runtime, RuntimeChoice, Settings, Store};
use shipmatrix_model::{LayerRequest, Lock, Result};
use std::sync::OnceLock;

#[derive(Clone)]
pub struct ContainerHost {
    pub store: Store,
    /// Each Docker host has its own copy of the source and its own target directories, so that all compile at once.
    pub worker_index: usize,
    choice: RuntimeChoice,
    runtime: OnceLock<Result<Runtime>>,
}

impl ContainerHost {
    pub fn new(cache: &Cache, choice: RuntimeChoice, progress: Progress) -> Self {
        let store = Store::new(cache.clone(), move |text| progress.report_info(text));
        let store = store.with_settings(Settings { runtime: choice, ..Settings::from_environment() });
        Self { store, worker_index: 0, choice, runtime: OnceLock::new() }
    }

    pub(super) fn with_docker_address(&self, address: &str, worker_index: usize) -> Self {
        let choice = RuntimeChoice::Docker;
        let settings =
            Settings { engine_address: Some(address.into()), runtime: choice, ..Settings::from_environment() };
        Self { store: self.store.clone().with_settings(settings), worker_index, choice, runtime: OnceLock::new() }
    }

    /// Whether a new connection to the runtime succeeds.
    pub(super) fn is_reachable(&self) -> bool {
        Runtime::from_choice(self.choice, &self.store).is_ok()
    }

    pub fn get_runtime(&self) -> Result<&Runtime> {
        self.runtime.get_or_init(|| Runtime::from_choice(self.choice, &self.store)).as_ref().map_err(Clone::clone)
    }

    /// `lock` must have been checked against the plan that has `layers`.
    pub fn assemble_image(&self, layers: &[LayerRequest], lock: &Lock) -> Result<Image> {
        let pins = layers.iter().map(|request| lock.find_pins(request).expect("the lock matches the plan").clone());
        self.store.assemble_build_image(&pins.collect::<Vec<_>>())
    }
}
