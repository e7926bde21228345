//! A project's third-party packages as the host has them, and the checks that they hold nothing of the host's.

use crate::host::{CHECKSUM_FILE, Git};
use crate::source::{Source, SourceListing};
use cargo_metadata::Metadata;
use fs_err as fs;
use shipmatrix_cache::Cache;
use shipmatrix_model::paths::get_relative_path;
use shipmatrix_model::{Digest, Error, ErrorCode, Result, compute_cache_key};
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use walkdir::{DirEntry, WalkDir};

/// Where the host has a project's registry, git and directory-source packages.
pub struct Dependencies {
    /// Each package's name and version, and its directory.
    packages: Vec<(String, PathBuf)>,
    pub(super) content_digest: OnceLock<Result<Digest>>,
}

impl Dependencies {
    pub fn from_metadata(metadata: &Metadata) -> Self {
        let packages = metadata.packages.iter().filter(|package| package.source.is_some()).map(|package| {
            let directory = package.manifest_path.parent().expect("a manifest is in a directory");
            (format!("{} {}", package.name, package.version), directory.into())
        });
        Self { packages: packages.collect(), content_digest: OnceLock::new() }
    }

    /// Cargo.lock does not pin the files of a directory source, which can be patched in place.
    pub(super) fn hash_directory_sources(&self, cache: &Cache) -> Result<Digest> {
        let mut paths_by_source = BTreeMap::<_, Vec<_>>::new();
        for (_, directory) in self.packages.iter().filter(|(_, directory)| directory.join(CHECKSUM_FILE).exists()) {
            let source_root = directory.parent().expect("a crate is in its source's directory");
            for entry in WalkDir::new(directory) {
                let path = get_relative_path(entry.map_err(io::Error::from)?.path(), source_root)?;
                paths_by_source.entry(source_root).or_default().push(path);
            }
        }
        let hash_source = |(root, paths)| {
            Ok(Source::from_listing(SourceListing::from_paths(root, "", paths), std::iter::empty(), cache)?
                .compute_tree_digest())
        };
        Ok(compute_cache_key(&paths_by_source.into_iter().map(hash_source).collect::<Result<Vec<_>>>()?))
    }

    /// `cargo vendor` copies a package as it is on disk, so each must hold only what Cargo.lock pins.
    pub fn reject_host_files(&self) -> Result<()> {
        for (package, directory) in &self.packages {
            let is_unpacked = |path: &&Path| !directory.join(CHECKSUM_FILE).exists() && path.join(".cargo-ok").exists();
            let root = directory.ancestors().find(is_unpacked).unwrap_or(directory);
            reject_escaping_links(package, directory, root)?;
            if let Some(checkout) = Git::discover(directory).filter(|git| git.get_top_level() == root) {
                let arguments =
                    ["diff-index", "--patch", "--ignore-cr-at-eol", "--ignore-submodules", "HEAD", "--", "."];
                if !checkout.into_isolated().read_output(&arguments)?.is_empty() {
                    let message = format!("the git dependency {package} has been edited in Cargo's cache");
                    return Err(Error::input(ErrorCode::BadDependency, message).with_hint(format!(
                        "move {} elsewhere, and Cargo checks it out again; to keep the edit, use `[patch]` in Cargo.toml",
                        root.display()
                    )));
                }
            }
        }
        Ok(())
    }
}

/// A link in `directory` may lead anywhere below `root`, which for a git dependency is its repository.
fn reject_escaping_links(package: &str, directory: &Path, root: &Path) -> Result<()> {
    let root = fs::canonicalize(root)?;
    // A dangling link or a loop gives an error here, and no file to `cargo vendor`.
    for link in WalkDir::new(directory).follow_links(true).into_iter().flatten().filter(DirEntry::path_is_symlink) {
        let target = fs::canonicalize(link.path())?;
        if !target.strip_prefix(&root).is_ok_and(|inner| inner.iter().all(|component| component != ".git")) {
            let name = get_relative_path(link.path(), directory)?;
            let message = format!("{name} in the dependency {package} is a symbolic link to a file outside it");
            return Err(Error::input(ErrorCode::BadDependency, message)
                .with_hint("use a revision without the link, or a fork through `[patch]` in Cargo.toml"));
        }
    }
    Ok(())
}
