//! Selects a runtime. This belongs to `fetch`, because the sandbox may have to download bubblewrap.

use super::store::Store;
use crate::definitions::create_sandbox_request;
use crate::image::{Image, Overlay};
use crate::runtime::{Backend, Engine, Runtime, Sandbox};
use crate::settings::RuntimeChoice;
use shipmatrix_model::{Error, ErrorCode, Result};
use std::sync::Arc;

impl Runtime {
    pub fn from_choice(choice: RuntimeChoice, store: &Store) -> Result<Self> {
        let try_engine = || store.connect_engine().map(|engine| Backend::Engine(Box::new(engine)));
        let try_sandbox = || store.prepare_sandbox().map(Backend::Sandbox);
        let backend = match choice {
            RuntimeChoice::Docker => try_engine()?,
            RuntimeChoice::Sandbox => try_sandbox()?,
            RuntimeChoice::Auto => try_engine().or_else(|engine_error| {
                try_sandbox().map_err(|sandbox_error| {
                    Error::failed(ErrorCode::NoRuntime, format!("{engine_error}, and {sandbox_error}"))
                        .with_hint(sandbox_error.hint.unwrap_or_else(|| "start Docker or Podman".into()))
                })
            })?,
        };
        Ok(Self { backend: Arc::new(backend), cache: store.cache.clone() })
    }
}

impl Store {
    pub(crate) fn connect_engine(&self) -> Result<Engine> {
        Engine::new(self.settings.engine_address.as_deref(), &self.cache, self.on_progress.clone())
    }

    pub(crate) fn prepare_sandbox(&self) -> Result<Sandbox> {
        Sandbox::new(|| {
            let layer = self.resolve_layer(&create_sandbox_request(), false)?;
            let image = Image::new(Arc::new(self.clone()), &[layer], Overlay::default())?;
            Ok(image.prepare_root_directory()?.join("bin/bwrap"))
        })
    }
}
