//! User settings for package sources and runtimes. None of them affects image digests.

use shipmatrix_cache::Cache;
use shipmatrix_model::{Error, ErrorCode, Result};
use std::collections::BTreeMap;
use std::env;
use std::path::PathBuf;

/// The official micromamba image. It is based on Debian, so it also has apt-get.
const DEFAULT_FETCH_IMAGE: &str = "mambaorg/micromamba:debian12-slim";
/// Visual Studio 2022's releases.
const DEFAULT_MSVC_CHANNEL: &str = "https://aka.ms/vs/17/release/channel";
const SDK_VARIABLES: [&str; 2] = ["SHIPMATRIX_MACOS_SDK", "SHIPMATRIX_XWIN_DIR"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RuntimeChoice {
    /// A reachable engine, else the sandbox.
    Auto,
    /// Docker or Podman.
    Docker,
    Sandbox,
}

#[derive(Debug, Clone)]
pub struct Settings {
    /// `SHIPMATRIX_DEBIAN_MIRROR`. By default, the mirror that apt already uses.
    pub debian_mirror: Option<String>,
    /// `SHIPMATRIX_FETCH_IMAGE`: where the package clients run when the host lacks them.
    pub fetch_image: String,
    /// `SHIPMATRIX_FETCH_IN_CONTAINER`: use that image even when the host has the clients.
    pub fetch_in_container: bool,
    /// `DOCKER_HOST`. By default, the current Docker context, else Podman's socket.
    pub engine_address: Option<String>,
    /// The runtime for tools that unpack packages.
    pub runtime: RuntimeChoice,
    /// `RUSTUP_DIST_SERVER`. By default, the server that the host's Rust was installed from.
    pub rustup_server: Option<String>,
    /// `SHIPMATRIX_REGISTRY_MIRROR`: a host and port that replaces the registry of base images.
    pub registry_mirror: Option<String>,
    /// Files in the format of Docker's `config.json`, in search order.
    pub auth_files: Vec<PathBuf>,
    /// `SHIPMATRIX_MSVC_CHANNEL`: the URL of a Visual Studio channel.
    pub msvc_channel: String,
    /// User-supplied SDK directories, keyed by environment variable.
    pub sdk_directories: BTreeMap<String, PathBuf>,
}

impl Settings {
    pub fn from_environment() -> Self {
        let get_variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
        let podman_auth_file =
            get_path_variable("XDG_RUNTIME_DIR").map(|directory| directory.join("containers/auth.json"));
        let auth_files = [
            get_docker_directory().map(|directory| directory.join("config.json")),
            get_path_variable("REGISTRY_AUTH_FILE").or(podman_auth_file),
        ];
        Self {
            debian_mirror: get_variable("SHIPMATRIX_DEBIAN_MIRROR"),
            fetch_image: get_variable("SHIPMATRIX_FETCH_IMAGE").unwrap_or_else(|| DEFAULT_FETCH_IMAGE.into()),
            fetch_in_container: get_variable("SHIPMATRIX_FETCH_IN_CONTAINER").is_some_and(|value| value != "0"),
            engine_address: get_variable("DOCKER_HOST"),
            runtime: RuntimeChoice::Auto,
            rustup_server: get_variable("RUSTUP_DIST_SERVER"),
            registry_mirror: get_variable("SHIPMATRIX_REGISTRY_MIRROR"),
            auth_files: auth_files.into_iter().flatten().collect(),
            msvc_channel: get_variable("SHIPMATRIX_MSVC_CHANNEL").unwrap_or_else(|| DEFAULT_MSVC_CHANNEL.into()),
            sdk_directories: SDK_VARIABLES
                .iter()
                .filter_map(|&name| Some((name.into(), get_path_variable(name)?)))
                .collect(),
        }
    }
}

fn get_path_variable(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}

pub(crate) fn get_docker_directory() -> Option<PathBuf> {
    get_path_variable("DOCKER_CONFIG").or_else(|| Some(env::home_dir()?.join(".docker")))
}

/// `$SHIPMATRIX_CACHE`, else `shipmatrix` in the platform's cache directory.
pub fn open_user_cache() -> Result<Cache> {
    let platform_cache = match env::consts::OS {
        "windows" => get_path_variable("LOCALAPPDATA"),
        "macos" => env::home_dir().map(|home| home.join("Library/Caches")),
        _ => get_path_variable("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache"))),
    };
    let root = get_path_variable("SHIPMATRIX_CACHE").or_else(|| Some(platform_cache?.join("shipmatrix"))).ok_or_else(
        || {
            Error::input(ErrorCode::NoCache, "cannot locate the cache: the current user has no home directory")
                .with_hint("set SHIPMATRIX_CACHE")
        },
    )?;
    Cache::open(&root)
}
