//! Docker or Podman, through its API. Tokio is used only inside this module.

mod connect;
mod container;
mod copy;
mod images;
mod owner;
mod streams;

use super::job::{ContainerSpec, Mount, SYSTEM_PATH};
use super::output::{ToolOutput, capture_output};
use bollard::Docker;
use owner::Owner;
use shipmatrix_cache::Cache;
use shipmatrix_model::{Digest, Error, ErrorCode, Result};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

/// Requested explicitly, so that an arm64 host builds the same bytes.
const PLATFORM: &str = "linux/amd64";
/// Passed from the host to a package client.
const PROXY_VARIABLES: [&str; 6] = ["http_proxy", "https_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"];

pub type ProgressCallback = Arc<dyn Fn(&str) + Send + Sync>;

pub struct Engine {
    docker: Docker,
    tokio: tokio::runtime::Runtime,
    address: Option<String>,
    cache: Cache,
    on_progress: ProgressCallback,
    owner: Owner,
    pub version: String,
    is_podman: bool,
    /// The container UID and GID that map to the calling user.
    user: (u32, u32),
    /// Whether the daemon runs with `userns-remap`.
    remaps_users: bool,
    /// Locked during a load, so that shared lower layers are uploaded once.
    loaded_images: Mutex<HashSet<Digest>>,
    /// For each probed directory, whether the daemon shares it with the host.
    shared_directories: Mutex<HashMap<PathBuf, bool>>,
    /// Locked during a copy to or from a volume, because jobs may share a directory.
    copy_lock: Mutex<()>,
}

impl Engine {
    pub fn get_name(&self) -> &'static str {
        if self.is_podman { "podman" } else { "docker" }
    }

    /// Runs a package client in the registry image `image`, with network access and `directory` as its workdir.
    pub fn run_client(
        &self,
        image: &str,
        argv: &[String],
        mut env: BTreeMap<String, String>,
        directory: &Path,
    ) -> Result<ToolOutput> {
        // The image's variables may configure its certificates or mirrors.
        for (name, value) in self.pull_image(image)?.iter().filter_map(|variable| variable.split_once('=')) {
            env.entry(name.into()).or_insert_with(|| value.into());
        }
        env.entry("PATH".into()).or_insert_with(|| SYSTEM_PATH.into());
        env.insert("HOME".into(), "/tmp".into());
        env.extend(PROXY_VARIABLES.iter().filter_map(|&name| Some((name.into(), std::env::var(name).ok()?))));
        let spec = ContainerSpec::new(argv, &env, "/mnt", &[Mount::new_writable(directory, "/mnt")], None)?;
        let spec = ContainerSpec { has_network: true, ..spec };
        capture_output(&self.cache, |output| self.run_container(image, &spec, output))
    }

    /// Blocks on `request`. `action` describes it in the error message.
    fn call_api<T>(&self, action: &str, request: impl Future<Output = Result<T, bollard::errors::Error>>) -> Result<T> {
        self.tokio.block_on(request).map_err(|cause| self.create_error(action, cause))
    }

    fn create_error(&self, action: &str, cause: impl std::fmt::Display) -> Error {
        Error::failed(ErrorCode::EngineFailed, format!("{} could not {action}: {cause}", self.get_name()))
            .with_hint("check that the engine is running and has disk space, or use `--runtime sandbox`")
    }
}
