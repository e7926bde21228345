//! Connects to an engine, and detects how it maps user IDs.

use super::owner::get_file_owner;
use super::{Engine, Owner, ProgressCallback};
use bollard::Docker;
use bollard::errors::Error as ApiError;
use bollard::models::{SystemInfo, SystemVersion};
use shipmatrix_cache::Cache;
use shipmatrix_model::{Digest, Error, ErrorCode, Result};
use std::path::PathBuf;
use std::time::Duration;
use std::{env, fs};

/// Bounds the delay that an unresponsive daemon adds to the sandbox fallback.
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(15);
/// Covers a whole upload: an image, or a large project over a slow link.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(3600);

impl Engine {
    /// Also removes the containers and volumes of terminated shipmatrix processes.
    pub fn new(address: Option<&str>, cache: &Cache, on_progress: ProgressCallback) -> Result<Self> {
        let connect_error = |cause: &dyn std::fmt::Display| {
            Error::failed(ErrorCode::NoEngine, format!("no Docker or Podman engine is reachable ({cause})")).with_hint(
                "start Docker, or Podman's socket with `systemctl --user start podman.socket`, or set DOCKER_HOST",
            )
        };
        let tokio = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let tokio = tokio.map_err(|cause| connect_error(&cause))?;
        let (docker, version, info) =
            tokio.block_on(discover_engine(address)).map_err(|cause| connect_error(&cause))?;
        if version.os.as_deref() != Some("linux") {
            return Err(connect_error(&"the engine does not run Linux containers"));
        }

        let has_option = |option: &str| info.security_options.iter().flatten().any(|entry| entry.contains(option));
        let owner = Owner::new(cache)?;
        let is_podman = version.components.iter().flatten().any(|component| component.name.contains("Podman"));
        // Debian 12's Podman does not report rootless mode, so check who owns its storage.
        let storage = info.docker_root_dir.as_ref().filter(|_| is_podman).and_then(|path| fs::metadata(path).ok());
        let is_rootless =
            has_option("name=rootless") || storage.is_some_and(|metadata| get_file_owner(&metadata).0 == owner.user.0);
        let engine = Self {
            docker: docker.with_timeout(REQUEST_TIMEOUT),
            tokio,
            address: address.map(Into::into),
            cache: cache.clone(),
            on_progress,
            // A rootless engine's root is the user who runs it.
            user: if is_rootless { (0, 0) } else { owner.user },
            remaps_users: has_option("name=userns"),
            owner,
            is_podman,
            version: version.version.unwrap_or_default(),
            loaded_images: Default::default(),
            shared_directories: Default::default(),
            copy_lock: Default::default(),
        };
        engine.remove_orphans();
        Ok(engine)
    }
}

type ConnectResult = Result<(Docker, SystemVersion, SystemInfo), ApiError>;

async fn discover_engine(address: Option<&str>) -> ConnectResult {
    if let Some(address) = address {
        // bollard reads only DOCKER_TLS_VERIFY, and would connect unencrypted with only DOCKER_TLS set.
        let uses_tls = env::var_os("DOCKER_TLS").is_some_and(|value| !value.is_empty());
        let address = if uses_tls { address.replacen("tcp://", "https://", 1) } else { address.into() };
        return perform_handshake(Docker::connect_with_host(&address)).await;
    }
    if let Some(certificates) = find_context_certificates() {
        let message = format!(
            "the Docker context uses TLS; set DOCKER_HOST, DOCKER_TLS_VERIFY=1 and DOCKER_CERT_PATH={} instead",
            certificates.display()
        );
        return Err(std::io::Error::other(message).into());
    }
    let docker = perform_handshake(Docker::connect_with_current_context()).await;
    #[cfg(unix)]
    if docker.is_err() {
        return perform_handshake(Docker::connect_with_podman_defaults()).await.or(docker);
    }
    docker
}

/// bollard reads a context's address but not its certificates, and would connect unencrypted.
fn find_context_certificates() -> Option<PathBuf> {
    let directory = crate::settings::get_docker_directory()?;
    let name = env::var("DOCKER_CONTEXT").ok().filter(|name| !name.is_empty()).or_else(|| {
        let config: serde_json::Value = serde_json::from_slice(&fs::read(directory.join("config.json")).ok()?).ok()?;
        Some(config["currentContext"].as_str()?.into())
    })?;
    Some(directory.join(format!("contexts/tls/{}/docker", Digest::from_bytes(name)))).filter(|path| path.exists())
}

async fn perform_handshake(docker: Result<Docker, ApiError>) -> ConnectResult {
    let docker = docker?.with_timeout(HANDSHAKE_TIMEOUT).negotiate_version().await?;
    let (version, info) = futures_util::future::try_join(docker.version(), docker.info()).await?;
    Ok((docker, version, info))
}
