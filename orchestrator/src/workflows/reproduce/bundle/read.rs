//! Extracts and validates a bundle.

use super::crate_proofs::list_directory;
use super::restore_crates::CrateRestorer;
use super::{
    BINDGEN_CRATES, COMMIT_FILE, CRATES_DIRECTORY, CommitProof, DOWNLOADS_DIRECTORY, INDEX_FILE, Index,
    LAUNCHER_CRATES, PACKAGES_DIRECTORY, PROJECT_CRATES, PROVEN_FORMAT, README_FILE, RELEASE_DIRECTORY,
    SOURCE_DIRECTORY,
};
use crate::events;
use crate::host::{CHECKSUM_FILE, Git, LockedPackage, VENDOR_CONFIG, read_locked_packages};
use crate::release_directory::{get_current_tool, read_release_record};
use crate::source::{Checkout, Source};
use crate::stages::compile::{self, EmbeddedProject, synthetic_git};
use crate::stages::web::bindgen;
use shipmatrix_cache::{Cache, files};
use shipmatrix_containers::Store;
use shipmatrix_export_core::audit::{ArchiveBudget, TarEntry, walk_tar};
use shipmatrix_model::paths::get_relative_path;
use shipmatrix_model::record::ReleaseRecord;
use shipmatrix_model::{Digest, Error, ErrorCode, Result};
use std::collections::BTreeSet;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Component, Path, PathBuf};
use tempfile::TempDir;
use walkdir::WalkDir;

/// Cargo reads configuration and workspace manifests from the source's ancestors, so no other name is allowed there.
const TOP_LEVEL_NAMES: [&str; 10] = [
    SOURCE_DIRECTORY,
    CRATES_DIRECTORY,
    PACKAGES_DIRECTORY,
    DOWNLOADS_DIRECTORY,
    RELEASE_DIRECTORY,
    COMMIT_FILE,
    INDEX_FILE,
    README_FILE,
    "shipmatrix",
    "shipmatrix.exe",
];
/// Not in `TOP_LEVEL_NAMES`, so no file in it comes from the tar.
const RESTORED_CRATES_DIRECTORY: &str = "restored";
const MAX_METADATA_SIZE: u64 = 256 << 20;

/// A bundle, extracted to a temporary directory. Its packages and downloads are in the cache, stored by hash.
pub struct Bundle {
    /// The workspaces whose crates no pin proves: `project`, `launcher` or `wasm-bindgen`.
    pub unproven_workspaces: Vec<&'static str>,
    directory: TempDir,
    index: Index,
    vendor_root: PathBuf,
}

fn read_metadata(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_METADATA_SIZE).read_to_end(&mut bytes).map(|_| bytes)
}

fn extract_bundle(path: &Path, directory: &Path) -> Result<Index> {
    let create_error = |cause: &dyn Display| {
        Error::input(ErrorCode::BadBundle, format!("{} is not a valid bundle: {cause}", path.display()))
    };
    let walk_entries = |visit: &dyn Fn(&mut TarEntry<BufReader<File>>) -> Result<()>| {
        let file = File::open(path).map_err(|cause| create_error(&cause))?;
        let budget = ArchiveBudget::new(file.metadata().map_err(Error::from_io("read", path))?.len());
        walk_tar(BufReader::new(file), &budget, |cause| create_error(&cause), visit)
    };
    // The first pass writes nothing, so a bundle over a limit does not fill the disk.
    walk_entries(&|entry| {
        let (entry_type, name) = (entry.header().entry_type(), entry.path().map_err(|cause| create_error(&cause))?);
        // Only the source has symlinks, and shipmatrix does not follow them.
        let is_in_source = name.starts_with(SOURCE_DIRECTORY) && name != Path::new(SOURCE_DIRECTORY);
        if !(entry_type.is_file() || entry_type.is_dir() || entry_type.is_symlink() && is_in_source) {
            return Err(create_error(&format!("{} is not a regular file", name.display())));
        }
        Ok(())
    })?;
    walk_entries(&|entry| entry.unpack_in(directory).map(drop).map_err(|cause| create_error(&cause)))?;
    let json = read_metadata(&directory.join(INDEX_FILE));
    let json = json.map_err(|cause| create_error(&format!("{INDEX_FILE}: {cause}")))?;
    let index: Index = serde_json::from_slice(&json).map_err(|cause| create_error(&cause))?;
    if index.format > PROVEN_FORMAT {
        let message =
            format!("{} has format {}; this shipmatrix reads up to {PROVEN_FORMAT}", path.display(), index.format);
        return Err(Error::input(ErrorCode::NewerFormat, message)
            .with_hint("use the shipmatrix inside it: `tar -xf BUNDLE shipmatrix`"));
    }
    let (source_directory, root) = (directory.join(SOURCE_DIRECTORY), directory.join(&index.root));
    let is_in_source = |path: &Path| path.canonicalize().is_ok_and(|path| path.starts_with(&source_directory));
    let is_source_file = |name: &&String| {
        let path = root.join(name);
        matches!(path.components().next_back(), Some(Component::Normal(_)))
            && path.parent().is_some_and(is_in_source)
            // Git would read the configuration in such a directory.
            && !Path::new(name).iter().any(|component| component.eq_ignore_ascii_case(".git"))
    };
    let invalid_root = (!is_in_source(&root)).then_some(&index.root);
    if let Some(name) = invalid_root.or_else(|| index.files.iter().find(|name| !is_source_file(name))) {
        return Err(create_error(&format!("`{name}` is not in its source")));
    }
    match find_unlisted_file(directory, &index)? {
        Some(name) => Err(create_error(&format!("it contains {name}, which {INDEX_FILE} does not list"))),
        None => Ok(index),
    }
}

/// A file that Cargo could read although the commit proof does not cover it.
fn find_unlisted_file(directory: &Path, index: &Index) -> Result<Option<String>> {
    let (source_directory, root) = (directory.join(SOURCE_DIRECTORY), directory.join(&index.root));
    let listed_files: BTreeSet<_> = index.files.iter().collect();
    let entries = WalkDir::new(directory).min_depth(1).into_iter();
    for entry in entries.filter_entry(|entry| entry.depth() == 1 || entry.path().starts_with(&source_directory)) {
        let entry = entry.map_err(io::Error::from)?;
        let is_listed = match entry.depth() {
            1 => TOP_LEVEL_NAMES.iter().any(|name| entry.file_name() == *name),
            _ => entry.file_type().is_dir() || listed_files.contains(&get_relative_path(entry.path(), &root)?),
        };
        if !is_listed {
            return get_relative_path(entry.path(), directory).map(Some);
        }
    }
    Ok(None)
}

/// Fails unless the bundle's Cargo.lock for wasm-bindgen pins only packages that the published one does.
fn compare_bindgen_locks(bundled_lock: &Path, published_lock: &Path) -> Result<()> {
    let describe = |package: LockedPackage| {
        let pin: Vec<_> = package.source.into_iter().chain(package.checksum).collect();
        format!("{} {} {}", package.name, package.version, pin.join(" "))
    };
    let expected: BTreeSet<_> = read_locked_packages(published_lock)?.into_iter().map(describe).collect();
    let actual = read_locked_packages(bundled_lock)?.into_iter().map(describe);
    let unexpected: Vec<_> = actual.filter(|package| !expected.contains(package)).collect();
    if unexpected.is_empty() {
        return Ok(());
    }
    let message = "the bundle has crates for wasm-bindgen that its published Cargo.lock does not pin";
    Err(Error::failed(ErrorCode::BadBundle, format!("{message}:{}", events::format_list(&unexpected))))
}

impl Bundle {
    pub fn has_bundle_extension(path: &Path) -> bool {
        path.extension().is_some_and(|extension| extension == "tar")
    }

    pub fn open(path: &Path, store: &Store, cache: &Cache) -> Result<Self> {
        let directory = cache.create_temp_directory()?;
        let index = extract_bundle(path, directory.path())?;
        let vendor_root = directory.path().join(CRATES_DIRECTORY);
        let mut bundle = Self { unproven_workspaces: Vec::new(), directory, index, vendor_root };
        list_directory(&bundle.get_path(PACKAGES_DIRECTORY))
            .try_for_each(|file| store.import_package(&file).map(drop::<Digest>))?;
        list_directory(&bundle.get_path(DOWNLOADS_DIRECTORY))
            .try_for_each(|file| compile::import_download(&file, cache).map(drop::<Digest>))?;
        let (_, matrix) = read_release_record(&bundle.get_release_directory())?;
        if let (Some(commit), Ok(object)) = (&matrix.source.commit, read_metadata(&bundle.get_path(COMMIT_FILE))) {
            synthetic_git::write_git_directory(&object, commit, &bundle.get_source_root().join(".git"))?;
            // `cargo vendor` copies the hidden files of a directory source only if git tracks the crate.
            if bundle.index.files.iter().any(|name| name.ends_with(CHECKSUM_FILE)) {
                let git =
                    Git::discover(&bundle.get_source_root()).expect("the repository was just created").into_isolated();
                git.read_output(&["add", "--intent-to-add", "--force", "."])?;
            }
        }
        if bundle.index.format == PROVEN_FORMAT {
            bundle.restore_crates(&matrix, cache)?;
        } else {
            bundle.unproven_workspaces = vec![PROJECT_CRATES, LAUNCHER_CRATES];
            bundle.unproven_workspaces.extend(bundle.get_bindgen_vendor_root().exists().then_some(BINDGEN_CRATES));
        }
        Ok(bundle)
    }

    /// Trusts the source's Cargo.lock, which `verify_commit` proves before anything is built.
    fn restore_crates(&mut self, matrix: &ReleaseRecord, cache: &Cache) -> Result<()> {
        self.vendor_root = self.get_path(RESTORED_CRATES_DIRECTORY);
        let (proof_directory, source_root) =
            (&self.get_path(CRATES_DIRECTORY), &self.get_source_root().canonicalize()?);
        let config = read_metadata(&proof_directory.join(PROJECT_CRATES).join(VENDOR_CONFIG)).unwrap_or_default();
        let registries = toml::from_slice::<toml::Table>(&config).unwrap_or_default().remove("registries");
        let registries = registries.and_then(|table| table.try_into().ok()).unwrap_or_default();
        let restorer = CrateRestorer { proof_directory, source_root, registries, cache };
        restorer.restore_workspace(&source_root.join(&matrix.source.project), &self.get_project_vendor_directory())?;
        match restorer.restore_workspace(
            &EmbeddedProject::extract_launcher(cache)?.tree.source.root,
            &self.get_launcher_vendor_directory(),
        ) {
            // Another build's launcher may have other crates. Cargo names them if a row needs the launcher.
            Err(_) if matrix.tool != get_current_tool() => {
                files::remove_directory(&self.get_launcher_vendor_directory())?
            }
            result => result?,
        }
        for directory in list_directory(&proof_directory.join(BINDGEN_CRATES)) {
            let Some(version) = directory.file_name().and_then(|name| name.to_str()?.parse().ok()) else { continue };
            let bundled_lock = directory.join("Cargo.lock");
            // The commit pins only wasm-bindgen's version. Its Cargo.lock comes from the cache or the registry.
            match bindgen::create_tool_project(&version, None, cache) {
                Ok(tool) => compare_bindgen_locks(&bundled_lock, &tool.tree.source.get_disk_path("Cargo.lock"))?,
                Err(_) => self.unproven_workspaces = vec![BINDGEN_CRATES],
            }
            let output_directory = self.get_bindgen_vendor_root().join(version.to_string());
            files::write_atomically(&output_directory.join("Cargo.lock"), read_metadata(&bundled_lock)?)?;
            let tool = bindgen::create_tool_project(&version, Some(&self.get_bindgen_vendor_root()), cache)?;
            restorer.restore_workspace(&tool.tree.source.root, &output_directory)?;
        }
        Ok(())
    }

    /// Reads the objects that prove the commit from the clone at `repository`, for a bundle that lacks them.
    pub fn load_proof(&mut self, repository: &Path, matrix: &ReleaseRecord, cache: &Cache) -> Result<()> {
        let Some(commit) = &matrix.source.commit else { return Ok(()) };
        let git = repository.canonicalize().ok().and_then(|directory| Git::discover(&directory)).ok_or_else(|| {
            Error::input(ErrorCode::MissingCommit, format!("{} is not in a git repository", repository.display()))
        })?;
        let checkout = Checkout::new(&git, commit, &matrix.source.project, cache)?;
        let root = checkout.project.ancestors().nth(Path::new(&matrix.source.project).components().count());
        self.index.proof = CommitProof::from_checkout(root.unwrap_or(&checkout.project), commit)?;
        Ok(())
    }

    /// Fails unless `source`, which was read from this bundle, is `commit`.
    pub fn verify_commit(&self, source: &Source, commit: &str) -> Result<()> {
        self.index.proof.verify_source(source, commit, &read_metadata(&self.get_path(COMMIT_FILE)).unwrap_or_default())
    }

    fn get_path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    /// The directory with the release's MATRIX.json and detached signatures.
    pub fn get_release_directory(&self) -> PathBuf {
        self.get_path(RELEASE_DIRECTORY)
    }

    pub fn get_source_root(&self) -> PathBuf {
        self.get_path(&self.index.root)
    }

    pub fn list_source_files(&self) -> Vec<String> {
        self.index.files.clone()
    }

    pub fn get_project_vendor_directory(&self) -> PathBuf {
        self.vendor_root.join(PROJECT_CRATES)
    }

    /// Has a subdirectory for each version.
    pub fn get_bindgen_vendor_root(&self) -> PathBuf {
        self.vendor_root.join(BINDGEN_CRATES)
    }

    pub fn get_launcher_vendor_directory(&self) -> PathBuf {
        self.vendor_root.join(LAUNCHER_CRATES)
    }
}
