//! The cache, the containers and the event receiver of one command. Workflows pass a stage only those that it uses.

use crate::events::Progress;
use crate::host::ContainerHost;
use crate::stages::compile::Compiler;
use shipmatrix_cache::Cache;
use shipmatrix_containers::{RuntimeChoice, open_user_cache};
use shipmatrix_model::{Error, ErrorCode, Lock, Result, Size};

pub struct Services {
    /// Packages, images and crates.
    pub cache: Cache,
    /// What was compiled or compressed. It is `cache`, except for `reproduce`, which starts from an empty one.
    pub results: Cache,
    pub host: ContainerHost,
    pub progress: Progress,
    cache_limit: Size,
}

pub fn read_cache_limit() -> Result<Size> {
    /// Enough for the toolchains, and for the target directories of a large engine on every platform.
    const DEFAULT: Size = Size(30_000_000_000);
    let setting = std::env::var("SHIPMATRIX_CACHE_LIMIT").ok().filter(|text| !text.is_empty());
    setting
        .map_or(Ok(DEFAULT), |text| text.parse())
        .map_err(|cause| Error::input(ErrorCode::BadSetting, format!("SHIPMATRIX_CACHE_LIMIT: {cause}")))
}

impl Services {
    pub fn new(progress: Progress, runtime: RuntimeChoice) -> Result<Self> {
        let cache = open_user_cache()?;
        let host = ContainerHost::new(&cache, runtime, progress.clone());
        Ok(Self { results: cache.clone(), cache, host, progress, cache_limit: read_cache_limit()? })
    }

    pub fn create_compiler<'a>(&'a self, lock: &'a Lock) -> Compiler<'a> {
        Compiler { cache: &self.cache, results: &self.results, host: &self.host, lock }
    }
}

impl Drop for Services {
    fn drop(&mut self) {
        if let Err(error) = self.cache.prune_if_due(self.cache_limit.0) {
            self.progress.report_warning(&format!("cannot prune the cache: {error}"));
        }
    }
}
