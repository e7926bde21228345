//! Runs a package client's script: on the host if it has the client, else in a container with network access.

use super::store::Store;
use crate::runtime::{Outcome, ToolOutput, build_script_argv};
use shipmatrix_cache::{EntryLock, files};
use shipmatrix_model::{Error, ErrorCode, LayerRequest, Pin, Result, compute_cache_key};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

const BUCKET: &str = "clients-v1";
/// The scripts exit with this status if their client is not installed.
const NOT_INSTALLED: Outcome = Outcome::Exited(127);

/// Exclusive access to one client's package index and downloads for one platform.
pub struct Client<'a> {
    pub store: &'a Store,
    directory: PathBuf,
    _lock: EntryLock,
}

impl<'a> Client<'a> {
    pub fn new(store: &'a Store, request: &LayerRequest) -> Result<Self> {
        request.platform.split('/').try_for_each(|part| validate_argument("platform", part))?;
        let key = compute_cache_key(&(&request.origin, &request.platform));
        let (_lock, directory) = (store.cache.lock_entry(BUCKET, key)?, store.cache.get_entry_path(BUCKET, key));
        fs_err::create_dir_all(&directory)?;
        Ok(Self { store, directory, _lock })
    }

    pub fn clear_downloads(&self) -> Result<()> {
        files::remove_directory(&self.directory.join("downloads"))
    }

    /// Calls `download` with `name=version` for each pin, then moves the downloaded files into the cache.
    pub fn store_downloads(&self, pins: &[&Pin], download: impl Fn(&[String]) -> Result<String>) -> Result<()> {
        let specs: Vec<String> = pins.iter().map(|pin| format!("{}={}", pin.name, pin.version)).collect();
        specs.iter().try_for_each(|spec| validate_argument("pinned package", spec))?;
        self.clear_downloads()?;
        download(&specs)?;
        fs_err::read_dir(self.directory.join("downloads"))?
            .try_for_each(|entry| self.store.insert_package(&entry?.path()).map(drop))
    }

    /// The script's arguments are `options`, then `packages`.
    pub fn run_script(&self, script: &str, options: &[&str], packages: &[String]) -> Result<ToolOutput> {
        let arguments: Vec<_> = options.iter().copied().chain(packages.iter().map(String::as_str)).collect();
        let fallback_reason = if self.store.settings.fetch_in_container {
            "SHIPMATRIX_FETCH_IN_CONTAINER is set".into()
        } else {
            // The client keeps running if shipmatrix is killed. It inherits this lock, so the next run waits for it.
            let lock_file = fs_err::File::create(self.directory.join("running"))?;
            lock_file.lock()?;
            let mut command = create_host_command(self.store, script, &arguments);
            let output = run_host_command(command.current_dir(&self.directory).stdin(lock_file.into_file()));
            if output.outcome != NOT_INSTALLED {
                return Ok(output);
            }
            output.stderr
        };
        let engine = self.store.connect_engine().map_err(|error| {
            let message = format!("cannot fetch packages: {}, and {error}", fallback_reason.trim());
            Error::failed(ErrorCode::NoPackageClient, message)
                .with_hint("install apt-get and micromamba, or start Docker or Podman")
        })?;
        let argv = build_script_argv(script, arguments);
        engine.run_client(&self.store.settings.fetch_image, &argv, get_environment(self.store), &self.directory)
    }
}

pub fn create_host_command(store: &Store, script: &str, arguments: &[&str]) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(&build_script_argv(script, arguments)[1..]);
    command.env_remove("SHIPMATRIX_DEBIAN_MIRROR").envs(get_environment(store));
    command
}

pub fn run_host_command(command: &mut Command) -> ToolOutput {
    match command.output() {
        Ok(output) => {
            let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into());
            ToolOutput { outcome: Outcome::Exited(output.status.code().unwrap_or(1)), stdout, stderr }
        }
        Err(error) => {
            let stderr = format!("{} does not start ({error})", command.get_program().display());
            ToolOutput { outcome: NOT_INSTALLED, stdout: String::new(), stderr }
        }
    }
}

fn get_environment(store: &Store) -> BTreeMap<String, String> {
    store.settings.debian_mirror.iter().map(|mirror| ("SHIPMATRIX_DEBIAN_MIRROR".into(), mirror.clone())).collect()
}

/// Returns the client's standard output, or an error that ends with the last lines of its output.
pub fn require_success(output: ToolOutput, code: ErrorCode, message: &str, hint: &str) -> Result<String> {
    if output.is_success() {
        return Ok(output.stdout);
    }
    let lines: Vec<&str> = output.stdout.lines().chain(output.stderr.lines()).collect();
    let tail = lines[lines.len().saturating_sub(12)..].join("\n");
    Err(Error::failed(code, format!("{message}:\n{tail}")).with_hint(hint))
}

/// Recipes and locks are untrusted: a client must not be able to parse `value` as an option, a path or a channel.
pub fn validate_argument(description: &str, value: &str) -> Result<()> {
    let is_valid = value.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
        && value.chars().all(|c| c.is_ascii_alphanumeric() || "+-._=~:!".contains(c))
        && !value.contains("::")
        && !value.ends_with('-');
    is_valid
        .then_some(())
        .ok_or_else(|| Error::input(ErrorCode::BadPin, format!("{value:?} is not a valid {description}")))
}
