//! Cargo on the host: it reads manifests and fetches crates, and compiles nothing.
//!
//! It runs outside the project, where neither the project's Cargo configuration nor its toolchain file applies.

use super::{Rustflags, capture_stdout, cargo_config};
use cargo_metadata::{Metadata, semver::Version};
use serde::{Deserialize, Serialize};
use shipmatrix_cache::Cache;
use shipmatrix_model::recipe::Engine;
use shipmatrix_model::{Digest, Error, ErrorCode, Result};
use shipmatrix_recipes::parse_toml;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use toml::{Table, Value};

/// The two entries of a vendor directory.
pub const VENDOR_CONFIG: &str = "config.toml";
pub const VENDOR_CRATES: &str = "crates";
/// Cargo requires it in each crate of a directory source, and `cargo vendor` writes every file's hash to it.
pub const CHECKSUM_FILE: &str = ".cargo-checksum.json";
/// Differs from Cargo's default name, which a project that vendors its crates already uses.
const VENDOR_SOURCE_NAME: &str = "shipmatrix-vendored";

#[derive(Debug, Clone)]
pub struct Cargo {
    manifest: PathBuf,
    config: Vec<String>,
    environment: Vec<(&'static str, OsString)>,
    vendor_directory: Option<PathBuf>,
    /// Cargo caches rustc's version and target information here, which saves two processes for each call.
    target_directory: PathBuf,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct CrateId {
    pub name: String,
    pub version: Version,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub enum Edges {
    /// Crates whose code is in the executable.
    Linked,
    /// Linked crates, plus build dependencies and proc macros.
    Built,
}

impl Cargo {
    pub fn new(directory: &Path, cache: &Cache) -> Result<Self> {
        Ok(Self {
            manifest: directory.join("Cargo.toml"),
            config: cargo_config::read_source_arguments(directory)?,
            environment: Vec::new(),
            vendor_directory: None,
            target_directory: cache.get_or_create_directory("host-cargo-v1", Digest::from_bytes(""), |_| Ok(()))?,
        })
    }

    /// Resolves every crate from the vendor directory `directory`, offline.
    pub fn with_vendor_directory(mut self, directory: &Path) -> Result<Self> {
        let crates = directory.join(VENDOR_CRATES);
        fs_err::create_dir_all(&crates)?;
        self.config.extend(cargo_config::read_source_arguments_from(&directory.join(VENDOR_CONFIG))?);
        self.config
            .push(format!("source.{VENDOR_SOURCE_NAME}.directory={}", Value::from(crates.display().to_string())));
        self.config.push("net.offline=true".into());
        Ok(Self { vendor_directory: Some(directory.into()), ..self })
    }

    /// Adds `--config` settings, which take precedence over the project's, and environment variables.
    pub fn with_overrides(mut self, settings: Vec<String>, environment: Vec<(&'static str, OsString)>) -> Self {
        self.config.extend(settings);
        Self { environment, ..self }
    }

    /// The value of `source.<name>.<key>` in the project's configuration.
    pub fn get_source_setting(&self, name: &str, key: &str) -> Option<String> {
        self.config.iter().rev().find_map(|setting| {
            Some(setting.parse::<Table>().ok()?.get("source")?.get(name)?.get(key)?.as_str()?.into())
        })
    }

    /// The path of the workspace's root manifest. Resolves no dependency.
    pub fn locate_workspace(&self) -> Result<PathBuf> {
        let mut command = self.build_command("locate-project");
        let path = capture_stdout(command.args(["--workspace", "--message-format=plain"]), ErrorCode::CargoFailed)?;
        Ok(String::from_utf8_lossy(&path).trim_end().into())
    }

    pub fn get_vendor_directory(&self) -> Option<&Path> {
        self.vendor_directory.as_deref()
    }

    /// The root of the file system, where no configuration or toolchain file of the project's applies.
    fn get_working_directory(&self) -> &Path {
        self.manifest.ancestors().last().expect("a path has a root")
    }

    fn build_command(&self, subcommand: &str) -> Command {
        let mut command = Command::new("cargo");
        command.current_dir(self.get_working_directory()).envs(self.environment.clone());
        command.env("CARGO_TARGET_DIR", &self.target_directory).env("CARGO_TERM_COLOR", "never");
        for host_setting in ["RUSTC_WRAPPER", "RUSTC_WORKSPACE_WRAPPER", "CARGO_ENCODED_RUSTFLAGS"] {
            command.env(host_setting, "");
        }
        command.args([subcommand, "--manifest-path"]).arg(&self.manifest);
        command.args(self.config.iter().flat_map(|setting| ["--config", setting]));
        command
    }

    /// The workspace with every crate that any feature could need. Only a missing Cargo.lock is ever written.
    pub fn read_metadata(&self, may_write_lock: bool) -> Result<Metadata> {
        let read_metadata = |options: &[&str]| {
            let mut command = self.build_command("metadata");
            command.env("CARGO_RESOLVER_INCOMPATIBLE_RUST_VERSIONS", "fallback");
            command.args(["--format-version=1", "--all-features"]).args(options);
            let json = capture_stdout(&mut command, ErrorCode::CargoFailed)?;
            serde_json::from_slice::<Metadata>(&json).map_err(|cause| {
                Error::failed(ErrorCode::CargoFailed, format!("cannot read Cargo's metadata: {cause}"))
            })
        };
        match read_metadata(&["--locked"]) {
            Err(error) if error.message.contains("--locked") => {
                if may_write_lock && !read_metadata(&["--no-deps"])?.workspace_root.join("Cargo.lock").exists() {
                    return read_metadata(&[]);
                }
                let message = "Cargo.lock is missing, or does not match the Cargo.toml files";
                let hint = "run `cargo update --workspace`, and commit the result";
                Err(Error::input(ErrorCode::StaleCargoLock, message).with_hint(hint))
            }
            result => result,
        }
    }

    /// The crates of an engine on `targets`, with features and `cfg`s resolved as its build resolves them.
    pub fn list_crates(
        &self,
        engine: &Engine,
        targets: &[String],
        edges: Edges,
        rustflags: &Rustflags,
    ) -> Result<BTreeSet<CrateId>> {
        let mut targets_by_flags = BTreeMap::<_, Vec<_>>::new();
        for target in targets {
            let flags = rustflags.resolve_cfg_flags(target, &engine.env, self.get_working_directory())?;
            targets_by_flags.entry(flags).or_default().push(target.as_str());
        }
        let mut crates = BTreeSet::new();
        for (flags, targets) in targets_by_flags {
            crates.extend(self.run_cargo_tree(engine, &targets, edges, &flags)?);
        }
        Ok(crates)
    }

    fn run_cargo_tree(
        &self,
        engine: &Engine,
        targets: &[&str],
        edges: Edges,
        flags: &[String],
    ) -> Result<BTreeSet<CrateId>> {
        let mut command = self.build_command("tree");
        command.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\u{1f}"));
        command.args(["--locked", "--prefix=none", "--format={p}"]).args(Self::get_selection_arguments(engine));
        command.args(targets.iter().map(|target| format!("--target={target}")));
        command.arg(match edges {
            Edges::Linked => "--edges=normal,no-proc-macro",
            Edges::Built => "--edges=normal,build",
        });
        let parse_line = |line: &str| {
            let mut fields = line.split(' ');
            Some(CrateId { name: fields.next()?.into(), version: fields.next()?.strip_prefix('v')?.parse().ok()? })
        };
        let output = capture_stdout(&mut command, ErrorCode::CargoFailed)?;
        Ok(String::from_utf8_lossy(&output).lines().filter_map(parse_line).collect())
    }

    /// Updates Cargo.lock to match the manifests, keeping every locked version that is still valid.
    pub fn update_lockfile(&self) -> Result<()> {
        capture_stdout(self.build_command("update").arg("--workspace"), ErrorCode::CargoFailed).map(drop)
    }

    /// The arguments that select an engine's package and features.
    pub fn get_selection_arguments(engine: &Engine) -> Vec<String> {
        let mut arguments = vec![format!("--package={}", engine.package)];
        arguments.extend(engine.features.iter().map(|feature| format!("--features={feature}")));
        arguments.extend((!engine.default_features).then(|| "--no-default-features".into()));
        arguments
    }

    /// Copies every locked crate into `directory`. Returns the Cargo configuration for them at `container_path`.
    pub fn vendor_crates(&self, directory: &Path, container_path: &str, cargo_lock: &str) -> Result<String> {
        let mut command = self.build_command("vendor");
        command.args(["--locked", "--versioned-dirs", "--respect-source-config"]).arg(directory);
        let output = String::from_utf8_lossy(&capture_stdout(&mut command, ErrorCode::CargoFailed)?).into_owned();
        remove_self_checksums(directory)?;
        let mut config: Table = parse_toml(&output, Path::new("the output of cargo vendor"), ErrorCode::CargoFailed)?;
        let mut sources =
            config.remove("source").and_then(|sources| sources.try_into::<Table>().ok()).unwrap_or_default();
        sources.remove("vendored-sources");
        for source in sources.iter_mut().filter_map(|(_, source)| source.as_table_mut()) {
            source.insert("replace-with".into(), VENDOR_SOURCE_NAME.into());
        }
        sources.insert(
            VENDOR_SOURCE_NAME.into(),
            Value::Table(Table::from_iter([("directory".into(), container_path.into())])),
        );
        config.insert("source".into(), sources.into());

        // A manifest refers to a private registry by name, so its index is needed; Cargo.lock already discloses it.
        let mut registries = cargo_config::read_user_registries()?;
        registries.retain(|_, index| index.as_str().is_some_and(|index| cargo_lock.contains(index)));
        let to_registry_entry = |(name, index)| (name, Value::Table(Table::from_iter([("index".into(), index)])));
        config.insert("registries".into(), Value::Table(registries.into_iter().map(to_registry_entry).collect()));
        Ok(config.to_string())
    }
}

/// From a directory source that git tracks, `cargo vendor` lists the old checksum file in the new one, and so in itself.
fn remove_self_checksums(directory: &Path) -> Result<()> {
    for entry in std::fs::read_dir(directory).into_iter().flatten().flatten() {
        let path = entry.path().join(CHECKSUM_FILE);
        let mut checksums: serde_json::Value = serde_json::from_slice(&fs_err::read(&path)?).unwrap_or_default();
        if checksums["files"].as_object_mut().is_some_and(|files| files.remove(CHECKSUM_FILE).is_some()) {
            fs_err::write(&path, checksums.to_string())?;
        }
    }
    Ok(())
}
