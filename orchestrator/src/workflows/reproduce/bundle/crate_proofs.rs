//! The files that Cargo.lock pins: a registry crate's `.crate` file by SHA-256, and a git dependency's objects by commit.

use crate::host::{Cargo, FileMode, Git, LockedPackage, ObjectFormat, read_locked_packages};
use crate::stages::compile::CrateTree;
use shipmatrix_cache::files;
use shipmatrix_model::paths::join_relative_path;
use shipmatrix_model::{Digest, Result};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs, iter};

pub const PACK_DIRECTORY: &str = "git";

pub fn get_archive_name(sha256: Digest) -> String {
    format!("registry/{sha256}.crate")
}

pub fn get_checksum(package: &LockedPackage) -> Option<Digest> {
    package.checksum.as_ref()?.parse().ok()
}

pub fn get_git_commit(package: &LockedPackage) -> Option<&str> {
    Some(package.source.as_ref()?.strip_prefix("git+")?.rsplit_once('#')?.1)
}

/// The name of the package's source in Cargo's `[source]` table; none for a path dependency.
pub fn get_source_name(package: &LockedPackage) -> Option<&str> {
    let source = package.source.as_ref()?;
    let is_default = cargo_metadata::Source { repr: source.clone() }.is_crates_io();
    if is_default { Some("crates-io") } else { source.split('#').next() }
}

/// The directory with which the project's Cargo configuration replaces the source `name`.
pub fn find_local_source(cargo: &Cargo, name: &str) -> Option<PathBuf> {
    /// Cargo reports a cycle itself.
    const MAX_REPLACEMENTS: usize = 32;
    let chain = iter::successors(Some(name.to_owned()), |name| cargo.get_source_setting(name, "replace-with"));
    let name = chain.take(MAX_REPLACEMENTS).last()?;
    let path = ["directory", "local-registry"].iter().find_map(|key| cargo.get_source_setting(&name, key))?;
    Path::new(&path).canonicalize().ok()
}

pub struct ProofCollector<'a> {
    /// Each proof's path on disk, by its name in the bundle's crates directory.
    pub proofs: BTreeMap<String, PathBuf>,
    /// The name and version of each crate that has no proof.
    pub unproven_crates: Vec<String>,
    cargo_home: PathBuf,
    temp_directory: &'a Path,
}

impl<'a> ProofCollector<'a> {
    pub fn new(temp_directory: &'a Path) -> Self {
        let cargo_home = env::var_os("CARGO_HOME").map(PathBuf::from);
        let cargo_home = cargo_home.unwrap_or_else(|| env::home_dir().unwrap_or_default().join(".cargo"));
        Self { proofs: BTreeMap::new(), unproven_crates: Vec::new(), cargo_home, temp_directory }
    }

    pub fn add_workspace(&mut self, tree: &CrateTree) -> Result<()> {
        let mut is_fetched = false;
        for package in
            read_locked_packages(&tree.source.get_disk_path(&join_relative_path(&tree.workspace, "Cargo.lock")))?
        {
            let Some(source_name) = get_source_name(&package) else { continue };
            let is_proven = match find_local_source(&tree.cargo, source_name) {
                Some(directory) => !tree.source.dirty && directory.starts_with(&tree.source.root),
                None if self.add_package(&package)? => true,
                None if is_fetched => false,
                None => {
                    // Cargo deletes old downloads. `cargo vendor` fetches every locked package again.
                    tree.cargo.vendor_crates(&self.temp_directory.join("fetched"), "", "")?;
                    is_fetched = true;
                    self.add_package(&package)?
                }
            };
            self.unproven_crates.extend((!is_proven).then(|| format!("{} {}", package.name, package.version)));
        }
        Ok(())
    }

    /// Returns whether Cargo's cache has the proof.
    fn add_package(&mut self, package: &LockedPackage) -> Result<bool> {
        if let Some(commit) = get_git_commit(package) {
            let repositories = list_directory(&self.cargo_home.join("git/checkouts"));
            let checkout = repositories
                .flat_map(|repository| list_directory(&repository))
                .filter(|path| path.file_name().is_some_and(|name| commit.starts_with(&*name.to_string_lossy())))
                .find_map(|path| open_checkout(&path, commit));
            return checkout.map_or(Ok(false), |git| self.add_commit(&git, commit).map(|()| true));
        }
        let Some(sha256) = get_checksum(package) else { return Ok(false) };
        let archive = list_directory(&self.cargo_home.join("registry/cache"))
            .map(|registry| registry.join(format!("{}-{}.crate", package.name, package.version)))
            .find(|path| files::hash_file(path).is_ok_and(|(actual, _)| actual == sha256));
        Ok(archive.map(|path| self.proofs.insert(get_archive_name(sha256), path)).is_some())
    }

    /// Adds one pack with the commit's objects and no history, and one for each submodule that Cargo checked out.
    fn add_commit(&mut self, checkout: &Git, commit: &str) -> Result<()> {
        let name = format!("{PACK_DIRECTORY}/{commit}.pack");
        if self.proofs.contains_key(&name) {
            return Ok(());
        }
        let git_directory = self.temp_directory.join(commit).join(".git");
        Git::write_git_directory(&git_directory, commit)?;
        let objects = checkout.read_line(&["rev-parse", "--path-format=absolute", "--git-path", "objects"])?;
        files::write_atomically(&git_directory.join("objects/info/alternates"), objects)?;
        let git =
            Git::discover(&self.temp_directory.join(commit)).expect("the repository was just created").into_isolated();
        // With no deltas and no reused data, the pack does not depend on how the objects were fetched.
        git.read_output(&["repack", "-a", "-n", "-F", "--window=0", "--threads=1"])?;
        let pack = list_directory(&git_directory.join("objects/pack"))
            .find(|path| path.extension().is_some_and(|extension| extension == "pack"));
        self.proofs.insert(name, pack.expect("git repack wrote a pack"));
        for entry in checkout.list_tree(commit)?.iter().filter(|entry| entry.mode == FileMode::Submodule) {
            let submodule_commit = entry.id.to_hex(ObjectFormat::from_id(commit));
            if let Some(submodule) = open_checkout(&checkout.get_top_level().join(entry.path), &submodule_commit) {
                self.add_commit(&submodule, &submodule_commit)?;
            }
        }
        Ok(())
    }
}

fn open_checkout(directory: &Path, commit: &str) -> Option<Git> {
    Git::discover(directory).filter(|git| git.get_top_level() == directory && git.resolve_commit(commit).is_some())
}

/// A missing directory has no entries.
pub fn list_directory(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path())
}
