//! Derives a workspace's vendor directory from a bundle's crate proofs, so that a build reads only pinned bytes.

use super::crate_proofs::{
    PACK_DIRECTORY, find_local_source, get_archive_name, get_checksum, get_git_commit, get_source_name, list_directory,
};
use crate::host::{CHECKSUM_FILE, Cargo, Git, LockedPackage, VENDOR_CONFIG, VENDOR_CRATES, read_locked_packages};
use crate::stages::compile::{Dependencies, normalize_metadata};
use flate2::read::GzDecoder;
use rayon::prelude::*;
use serde_json::json;
use shipmatrix_cache::{Cache, files};
use shipmatrix_export_core::audit::{ArchiveBudget, walk_tar};
use shipmatrix_model::paths::get_relative_path;
use shipmatrix_model::{Error, ErrorCode, Result};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::Path;
use toml::{Table, Value};

/// The name of the directory source that has the unpacked `.crate` files.
const UNPACKED_SOURCE: &str = "shipmatrix-unpacked";
/// `cargo vendor` omits these.
const OMITTED_NAMES: [&str; 4] = [".git", ".gitattributes", ".gitignore", ".cargo-ok"];

pub struct CrateRestorer<'a> {
    /// The bundle's crates directory.
    pub proof_directory: &'a Path,
    /// The commit proves the crates of a directory source below this directory.
    pub source_root: &'a Path,
    /// The bundle's `[registries]` table. Cargo.lock pins each registry's index, but not its name.
    pub registries: Table,
    pub cache: &'a Cache,
}

fn create_proof_error(subject: &str, cause: &str) -> Error {
    Error::failed(ErrorCode::BadBundle, format!("the bundle does not prove {subject}: {cause}"))
        .with_hint("do not trust the bundle; reproduce the release from a clone")
}

fn describe_crate(package: &LockedPackage) -> String {
    format!("the crate {} {}", package.name, package.version)
}

impl CrateRestorer<'_> {
    /// Runs `cargo vendor` for the project in `directory` with an empty Cargo home, and the proofs as its only sources.
    pub fn restore_workspace(&self, directory: &Path, output_directory: &Path) -> Result<()> {
        let (cargo, temp_directory) = (Cargo::new(directory, self.cache)?, self.cache.create_temp_directory()?);
        let [unpacked, repository, cargo_home] = ["crates", "git", "home"].map(|name| temp_directory.path().join(name));
        let lock_path = cargo.locate_workspace()?.with_file_name("Cargo.lock");
        let (lock, mut packages) = (fs_err::read_to_string(&lock_path)?, read_locked_packages(&lock_path)?);
        let is_in_tree =
            |name: &str| find_local_source(&cargo, name).is_some_and(|path| path.starts_with(self.source_root));
        packages.retain(|package| get_source_name(package).is_some_and(|name| !is_in_tree(name)));
        let (git_packages, registry_packages): (Vec<_>, Vec<_>) =
            packages.iter().partition(|package| get_git_commit(package).is_some());
        fs_err::create_dir_all(&unpacked)?;
        registry_packages.par_iter().try_for_each(|package| self.unpack_archive(package, &unpacked))?;
        self.create_repository(&git_packages, &repository)?;

        let mut settings =
            vec![format!("source.{UNPACKED_SOURCE}.directory={}", Value::from(unpacked.display().to_string()))];
        let source_names = registry_packages.iter().filter_map(|package| get_source_name(package));
        for name in BTreeSet::from_iter(source_names) {
            let (key, url) = (Value::from(name), Value::from(name.trim_start_matches("registry+")));
            settings.push(format!("source.{key}.replace-with='{UNPACKED_SOURCE}'"));
            settings.extend((name != "crates-io").then(|| format!("source.{key}.registry={url}")));
        }
        let mut registries = Table::new();
        for (name, registry) in &self.registries {
            if let Some(index) = registry.get("index").filter(|url| url.as_str().is_some_and(|url| lock.contains(url)))
            {
                settings.push(format!("registries.{}.index={index}", Value::from(name.as_str())));
                registries.insert(name.clone(), Table::from_iter([("index".into(), index.clone())]).into());
            }
        }
        let crates = output_directory.join(VENDOR_CRATES);
        let cargo = cargo.with_overrides(settings, create_environment(&cargo_home, &repository));
        Dependencies::from_metadata(&cargo.read_metadata(false)?).reject_host_files()?;
        let config = cargo.vendor_crates(&crates, &format!("/vendor/{VENDOR_CRATES}"), "")?;
        let mut config: Table = config.parse().expect("the configuration was serialized from a table");
        config.insert("registries".into(), registries.into());
        files::write_atomically(&output_directory.join(VENDOR_CONFIG), config.to_string())?;

        // `cargo vendor` keeps every file of a `.crate`, but drops a directory source's hidden and excluded files.
        fs_err::create_dir_all(&crates)?;
        for path in list_directory(&unpacked) {
            let destination = crates.join(path.file_name().expect("a directory entry has a name"));
            files::remove_directory(&destination)?;
            fs_err::rename(path, destination)?;
        }
        normalize_metadata(&crates)
    }

    fn unpack_archive(&self, package: &LockedPackage, output_directory: &Path) -> Result<()> {
        let create_error = |cause: &str| create_proof_error(&describe_crate(package), cause);
        let prefix = format!("{}-{}", package.name, package.version);
        let is_valid_name =
            package.name.chars().all(|character| character.is_alphanumeric() || "-_".contains(character));
        let expected = get_checksum(package).filter(|_| is_valid_name);
        let expected = expected.ok_or_else(|| create_error("Cargo.lock has no valid name and checksum for it"))?;
        let path = self.proof_directory.join(get_archive_name(expected));
        let (actual, size) = files::hash_file(&path).map_err(|_| create_error("its .crate file is missing"))?;
        if actual != expected {
            return Err(create_error(&format!("its .crate file has SHA-256 {actual}, and Cargo.lock pins {expected}")));
        }
        let (directory, mut checksums) = (output_directory.join(&prefix), BTreeMap::new());
        fs_err::create_dir(&directory)?;
        let to_error = |cause: std::io::Error| create_error(&cause.to_string());
        walk_tar(GzDecoder::new(fs_err::File::open(&path)?), &ArchiveBudget::new(size), to_error, |entry| {
            let (entry_type, name) = (entry.header().entry_type(), entry.path().map_err(to_error)?.into_owned());
            if entry_type.is_dir() || name.iter().any(|component| OMITTED_NAMES.iter().any(|name| component == *name)) {
                return Ok(());
            }
            let is_regular_file = entry_type.is_file() && name.starts_with(&prefix);
            if !is_regular_file || !entry.unpack_in(output_directory).map_err(to_error)? {
                return Err(create_error(&format!("{} is not a regular file in {prefix}", name.display())));
            }
            let file = output_directory.join(name);
            checksums.insert(get_relative_path(&file, &directory)?, files::hash_file(&file)?.0);
            Ok(())
        })?;
        checksums.remove(CHECKSUM_FILE);
        let checksums = json!({"files": checksums, "package": expected});
        files::write_atomically(&directory.join(CHECKSUM_FILE), checksums.to_string())
    }

    /// Imports every pack into one shallow repository. Git computes each object's id from its content.
    fn create_repository(&self, packages: &[&LockedPackage], directory: &Path) -> Result<()> {
        let Some(head) = packages.first().and_then(|package| get_git_commit(package)) else { return Ok(()) };
        let git_directory = directory.join(".git");
        Git::write_git_directory(&git_directory, head)?;
        fs_err::create_dir_all(git_directory.join("objects/pack"))?;
        let git = Git::discover(directory).expect("the repository was just created").into_isolated();
        let mut commits = Vec::new();
        for (index, pack) in list_directory(&self.proof_directory.join(PACK_DIRECTORY)).enumerate() {
            let name = format!(".git/objects/pack/{index}.pack");
            fs_err::copy(&pack, directory.join(&name))?;
            // A pack that is invalid, or lacks the commit in its name, counts as missing.
            let commit = pack.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            if git.read_output(&["index-pack", &name]).is_ok() && git.resolve_commit(&commit).as_ref() == Some(&commit)
            {
                files::write_atomically(&git_directory.join(format!("refs/heads/{index}")), &commit)?;
                commits.push(commit + "\n");
            }
        }
        files::write_atomically(&git_directory.join("shallow"), commits.concat())?;
        packages.iter().try_for_each(|package| {
            let commit = get_git_commit(package).expect("the package is a git dependency");
            let cause = || format!("no pack has all the objects of commit {commit}, which Cargo.lock pins");
            let objects = git.read_output(&["rev-list", "--objects", "--quiet", "--end-of-options", commit]);
            objects.map(drop).map_err(|_| create_proof_error(&describe_crate(package), &cause()))
        })
    }
}

/// Redirects every git URL, also a submodule's, to `repository`. `insteadOf` can only replace a prefix, so the
/// transport is a local command that ignores the rest of the URL; it opens no connection.
fn create_environment(cargo_home: &Path, repository: &Path) -> Vec<(&'static str, OsString)> {
    let variables = [
        ("CARGO_NET_OFFLINE", "false"),
        ("CARGO_NET_RETRY", "0"),
        ("CARGO_NET_GIT_FETCH_WITH_CLI", "true"),
        ("GIT_CONFIG_GLOBAL", "/dev/null"),
        ("GIT_CONFIG_NOSYSTEM", "1"),
        ("GIT_CONFIG_COUNT", "1"),
        ("GIT_CONFIG_KEY_0", "url.ssh://bundle/.insteadOf"),
        ("GIT_CONFIG_VALUE_0", ""),
        ("GIT_ALLOW_PROTOCOL", "ssh"),
        ("GIT_SSH_VARIANT", "simple"),
        ("GIT_SSH_COMMAND", r#"git upload-pack "$BUNDLE_REPOSITORY" #"#),
    ];
    let paths = [("CARGO_HOME", cargo_home.into()), ("BUNDLE_REPOSITORY", repository.into())];
    variables.into_iter().map(|(name, value)| (name, value.into())).chain(paths).collect()
}
