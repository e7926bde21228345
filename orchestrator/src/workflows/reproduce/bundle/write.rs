//! Writes a bundle.

use super::crate_proofs::ProofCollector;
use super::{
    BINDGEN_CRATES, COMMIT_FILE, CRATES_DIRECTORY, CommitProof, DOWNLOADS_DIRECTORY, INDEX_FILE, Index,
    LAUNCHER_CRATES, PACKAGES_DIRECTORY, PROJECT_CRATES, PROVEN_FORMAT, README_FILE, RELEASE_DIRECTORY,
    SOURCE_DIRECTORY, VENDORED_FORMAT,
};
use crate::events;
use crate::host::{CHECKSUM_FILE, VENDOR_CONFIG};
use crate::source::project::Workspace;
use crate::source::{Entry, is_executable};
use crate::stages::compile::{self, CrateTree, synthetic_git};
use crate::stages::web;
use shipmatrix_cache::{Cache, files};
use shipmatrix_containers::{Store, create_sandbox_request};
use shipmatrix_model::credentials::has_credential;
use shipmatrix_model::paths::{get_file_name, get_parent_path, get_relative_path, join_relative_path};
use shipmatrix_model::recipe::RECIPE_FILE;
use shipmatrix_model::record::{MATRIX_FILE, ReleaseRecord};
use shipmatrix_model::{ArtifactKind, Error, ErrorCode, LayerPins, Origin, Result, Row};
use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

pub struct BundleInputs<'a> {
    pub matrix: &'a ReleaseRecord,
    pub release_directory: &'a Path,
    pub workspace: &'a Workspace,
    pub rows: &'a [Row],
    pub project_tree: &'a CrateTree,
    pub launcher_tree: &'a CrateTree,
}

pub struct BundleSummary {
    /// The layers that may not be redistributed.
    pub omitted_layers: Vec<String>,
    /// The crates that have no proof. If there is one, the bundle has vendored crates and no proofs.
    pub unproven_crates: Vec<String>,
}

enum Member {
    File { path: PathBuf, is_executable: bool },
    Link(String),
    Bytes(Vec<u8>),
}

type Members = BTreeMap<String, Member>;

impl From<PathBuf> for Member {
    fn from(path: PathBuf) -> Self {
        Self::File { path, is_executable: false }
    }
}

pub fn write_bundle(inputs: &BundleInputs, store: &Store, cache: &Cache, output_path: &Path) -> Result<BundleSummary> {
    let BundleInputs { matrix, project_tree: tree, .. } = inputs;
    let (source, mut members) = (&tree.source, Members::new());
    for (path, entry) in &source.files {
        let member = match entry {
            Entry::File(file) => Member::File { path: source.get_disk_path(path), is_executable: file.executable },
            Entry::Link(target) => Member::Link(target.clone()),
        };
        members.insert(join_relative_path(SOURCE_DIRECTORY, &tree.to_staged_path(path)), member);
    }
    let mut proof = CommitProof::default();
    if let Some(commit) = &source.commit {
        let commit_object = synthetic_git::read_commit_object(&source.root, commit)?;
        if !source.dirty {
            proof = CommitProof::from_checkout(&source.root, commit)?;
            proof.verify_source(source, commit, &commit_object)?;
        }
        members.insert(COMMIT_FILE.into(), Member::Bytes(commit_object));
    }
    let temp_directory = cache.create_temp_directory()?;
    let unproven_crates = add_crates(&mut members, inputs, cache, temp_directory.path())?;

    let sandbox = store.resolve_layer(&create_sandbox_request(), false)?;
    let is_sdk = |layer: &&LayerPins| matches!(layer.request.origin, Origin::Microsoft | Origin::Folder);
    let (sdks, layers): (Vec<_>, Vec<_>) = matrix.lock.layers.iter().chain([&sandbox]).partition(is_sdk);
    for layer in layers {
        for (pin, path) in layer.packages.iter().zip(store.fetch_package_files(layer)?) {
            members.insert(format!("{PACKAGES_DIRECTORY}/{}", pin.sha256), path.into());
        }
    }
    for (variable, download) in inputs.rows.iter().flat_map(|row| &row.engine.downloads) {
        let path = compile::fetch_download(variable, download, cache)?;
        members.insert(format!("{DOWNLOADS_DIRECTORY}/{}", download.sha256), path.into());
    }
    let signatures = matrix.list_files().filter(|file| file.kind == ArtifactKind::Signature);
    for name in signatures.map(|file| file.path.as_str()).chain([MATRIX_FILE]) {
        members.insert(join_relative_path(RELEASE_DIRECTORY, name), inputs.release_directory.join(name).into());
    }
    let path = std::env::current_exe().map_err(Error::from_io("find", "the shipmatrix executable"))?;
    members.insert(format!("shipmatrix{}", std::env::consts::EXE_SUFFIX), Member::File { path, is_executable: true });
    members.insert(README_FILE.into(), Member::Bytes(include_bytes!("readme.txt").into()));
    let index = Index {
        format: if unproven_crates.is_empty() { PROVEN_FORMAT } else { VENDORED_FORMAT },
        root: join_relative_path(SOURCE_DIRECTORY, &tree.to_staged_path("")),
        files: source.files.keys().cloned().collect(),
        omitted_layers: sdks.iter().map(|layer| layer.request.name.clone()).collect(),
        proof,
    };
    members.insert(INDEX_FILE.into(), Member::Bytes(events::format_json(&index).into()));

    reject_credentials(&members)?;
    let file = files::create_temp_file_for(output_path)?;
    let mut archive = tar::Builder::new(BufWriter::new(file.as_file()));
    for (name, member) in &members {
        append_member(&mut archive, name, member).map_err(Error::from_io("bundle", name))?;
    }
    archive.into_inner().and_then(|mut writer| writer.flush()).map_err(Error::from_io("write", output_path))?;
    file.persist(output_path).map_err(Error::from_io("write", output_path))?;
    Ok(BundleSummary { omitted_layers: index.omitted_layers, unproven_crates })
}

/// Adds the proof of every crate if each has one, else the vendor directories. Returns the crates that have none.
fn add_crates(
    members: &mut Members,
    inputs: &BundleInputs,
    cache: &Cache,
    temp_directory: &Path,
) -> Result<Vec<String>> {
    let mut add_member = |name: &str, member| members.insert(join_relative_path(CRATES_DIRECTORY, name), member);
    let mut bindgen_trees = BTreeMap::new();
    for row in inputs.rows {
        if let Some(version) = web::find_bindgen_version(inputs.workspace, row)? {
            let (name, tree) =
                (format!("{BINDGEN_CRATES}/{version}"), web::bindgen::create_tool_project(&version, None, cache)?.tree);
            add_member(&format!("{name}/Cargo.lock"), tree.source.get_disk_path("Cargo.lock").into());
            bindgen_trees.insert(name, tree);
        }
    }
    let mut trees = vec![(PROJECT_CRATES, inputs.project_tree), (LAUNCHER_CRATES, inputs.launcher_tree)];
    trees.extend(bindgen_trees.iter().map(|(name, tree)| (name.as_str(), tree)));
    let mut collector = ProofCollector::new(temp_directory);
    trees.iter().try_for_each(|(_, tree)| collector.add_workspace(tree))?;
    if collector.unproven_crates.is_empty() {
        let config = inputs.project_tree.vendor_crates(cache)?.join(VENDOR_CONFIG);
        for (name, path) in collector.proofs.into_iter().chain([(format!("{PROJECT_CRATES}/{VENDOR_CONFIG}"), config)])
        {
            add_member(&name, path.into());
        }
        return Ok(Vec::new());
    }
    for (name, tree) in trees {
        let directory = tree.vendor_crates(cache)?;
        for entry in WalkDir::new(&directory) {
            let entry = entry.map_err(io::Error::from)?;
            if entry.file_type().is_file() {
                let is_executable = is_executable(&entry.metadata().map_err(io::Error::from)?);
                let name = join_relative_path(name, &get_relative_path(entry.path(), &directory)?);
                add_member(&name, Member::File { path: entry.into_path(), is_executable });
            }
        }
    }
    Ok(collector.unproven_crates)
}

/// The source must equal the commit, so a credential in it cannot be redacted.
fn reject_credentials(members: &Members) -> Result<()> {
    let generated_files =
        [format!("{CRATES_DIRECTORY}/{PROJECT_CRATES}/{VENDOR_CONFIG}"), format!("{RELEASE_DIRECTORY}/{MATRIX_FILE}")];
    let is_configuration = |name: &String| match name.split_once('/') {
        Some((SOURCE_DIRECTORY, path)) => {
            [RECIPE_FILE, "Cargo.toml", "Cargo.lock", ".gitmodules", ".lfsconfig"].contains(&get_file_name(path))
                && !members.contains_key(&join_relative_path(get_parent_path(name), CHECKSUM_FILE))
                || get_file_name(get_parent_path(path)) == ".cargo"
        }
        _ => generated_files.contains(name),
    };
    let mut names = Vec::new();
    for (name, member) in members.iter().filter(|(name, _)| is_configuration(name)) {
        if let Member::File { path, .. } = member
            && has_credential(&files::read_lossy(path)?)
        {
            names.push(name.clone());
        }
    }
    if names.is_empty() {
        return Ok(());
    }
    let message = format!("the bundle would contain a URL with a credential, in:{}", events::format_list(&names));
    Err(Error::input(ErrorCode::CredentialInSource, message).with_hint(
        "remove the credential, commit and rebuild; give a download's full URL in SHIPMATRIX_DOWNLOAD_<VARIABLE>, \
         and a git or registry login to git's or Cargo's credential helper",
    ))
}

fn append_member(archive: &mut tar::Builder<impl Write>, name: &str, member: &Member) -> io::Result<()> {
    let mut header = tar::Header::new_gnu();
    header.set_mode(files::get_file_mode(matches!(member, Member::File { is_executable: true, .. })));
    header.set_uid(0);
    header.set_gid(0);
    header.set_mtime(0);
    header.set_size(0);
    match member {
        Member::File { path, .. } => {
            let file = std::fs::File::open(path)?;
            header.set_size(file.metadata()?.len());
            archive.append_data(&mut header, name, file)
        }
        Member::Bytes(bytes) => {
            header.set_size(bytes.len() as u64);
            archive.append_data(&mut header, name, &bytes[..])
        }
        Member::Link(target) => {
            header.set_entry_type(tar::EntryType::Symlink);
            archive.append_link(&mut header, name, target)
        }
    }
}
