//! One cached layer: its blobs, the tree that references them, and the digest of that tree as a tar.

use super::tree::{Blob, Node, Tree};
use super::unpack::{Entries, unpack_package};
use super::{Overlay, PackageSource, base, get_or_repair_entry, msvc};
use crate::definitions::Definition;
use crate::json::read_json;
use crate::parallel;
use serde::{Deserialize, Serialize};
use shipmatrix_cache::{Cache, files};
use shipmatrix_model::{Digest, Error, ErrorCode, Hasher, LayerPins, Origin, Result, compute_cache_key};
use std::cmp::Reverse;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

const BUCKET: &str = "layers-v1";
const SUMMARY_FILE: &str = "summary.json";
const TREE_FILE: &str = "tree.json";

/// Every input that determines a layer's bytes; serialized as its cache key.
#[derive(Debug, Clone, Serialize)]
pub enum LayerInputs {
    Packages(LayerPins, &'static Definition),
    /// The last field pins the tool that extracts the installers.
    Installers(LayerPins, &'static Definition, LayerPins),
    Overlay(Overlay),
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Summary {
    /// The digest of the uncompressed tar: the OCI diff ID.
    pub digest: Digest,
    pub size: u64,
}

#[derive(Debug, Clone)]
pub struct Layer {
    inputs: LayerInputs,
    pub summary: Summary,
}

impl Layer {
    pub fn from_cache(cache: &Cache, inputs: &LayerInputs) -> Option<Self> {
        let summary = read_json(&cache.get_entry_path(BUCKET, compute_cache_key(inputs)).join(SUMMARY_FILE)).ok()?;
        Some(Self { inputs: inputs.clone(), summary })
    }

    pub fn new(source: &dyn PackageSource, inputs: &LayerInputs) -> Result<Self> {
        let summary = read_entry(source, inputs, |directory| read_json(&directory.join(SUMMARY_FILE)).ok())?;
        Ok(Self { inputs: inputs.clone(), summary })
    }

    /// Rebuilds the cache entry if it is corrupt or was pruned.
    pub fn load_tree(&self, source: &dyn PackageSource) -> Result<Tree> {
        read_entry(source, &self.inputs, |directory| {
            let mut tree: Tree = read_json(&directory.join(TREE_FILE)).ok()?;
            let is_intact = tree.iter_blobs_mut().all(|blob| {
                blob.path = directory.join(&blob.path);
                blob.is_intact_at(&blob.path)
            });
            is_intact.then_some(tree)
        })
    }
}

fn read_entry<T>(source: &dyn PackageSource, inputs: &LayerInputs, read: impl Fn(&Path) -> Option<T>) -> Result<T> {
    let populate = |directory: &Path| write_layer(source, inputs, directory);
    get_or_repair_entry(source.get_cache(), BUCKET, compute_cache_key(inputs), populate, read)
}

fn write_layer(source: &dyn PackageSource, inputs: &LayerInputs, directory: &Path) -> Result<()> {
    let mut tree = match inputs {
        LayerInputs::Overlay(overlay) => {
            overlay.write_blobs(directory).map_err(Error::from_io("write to", directory))?
        }
        LayerInputs::Packages(pins, definition) | LayerInputs::Installers(pins, definition, _) => {
            let files = source.fetch_packages(pins)?;
            source.report_progress(&format!("unpacking {}", pins.request.name));
            let mut unpacked = unpack_packages(pins, &files, definition, directory)?;
            if let LayerInputs::Installers(.., extractor) = inputs {
                unpacked.extend(source.extract_installers(pins, &files, extractor, directory)?);
            }
            match pins.request.origin {
                Origin::Registry => base::flatten_image(pins, &files, &unpacked)?,
                _ => merge_packages(unpacked, definition, directory)?,
            }
        }
    };
    let mut writer = DigestWriter::default();
    tree.write_tar(&mut writer).map_err(Error::from_io("read", directory))?;
    let summary = Summary { digest: writer.hasher.finish(), size: writer.size };
    for blob in tree.iter_blobs_mut() {
        blob.path = blob.path.strip_prefix(directory).expect("blobs are inside the layer directory").into();
    }
    files::write_atomically(&directory.join(TREE_FILE), serde_json::to_vec(&tree).expect("blob paths are ASCII"))?;
    files::write_atomically(&directory.join(SUMMARY_FILE), serde_json::json!(summary).to_string())
}

/// Returns the entries of each package, in the order of `files`.
fn unpack_packages(
    pins: &LayerPins,
    files: &[PathBuf],
    definition: &Definition,
    directory: &Path,
) -> Result<Vec<Entries>> {
    let mut queue: Vec<_> = files.iter().enumerate().collect();
    // Largest first, to balance the load across threads.
    queue.sort_by_cached_key(|(_, file)| Reverse(file.metadata().map_or(0, |metadata| metadata.len())));
    let mut unpacked = parallel::map_items(&queue, parallel::count_cores(), |&(index, file)| {
        let name = &pins.packages[index].name;
        let blob_directory = directory.join(index.to_string());
        let entries = match &pins.request.origin {
            Origin::Microsoft if name.ends_with(".vsix") => msvc::unpack_vsix(file, &blob_directory),
            origin => unpack_package(origin, name, file, definition, &blob_directory),
        };
        let unpack_error = |cause| Error::failed(ErrorCode::UnpackFailed, format!("cannot unpack {name}: {cause}"));
        Ok((index, entries.map_err(unpack_error)?))
    })?;
    unpacked.sort_by_key(|(index, _)| *index);
    Ok(unpacked.into_iter().map(|(_, entries)| entries).collect())
}

fn merge_packages(unpacked: Vec<Entries>, definition: &Definition, directory: &Path) -> Result<Tree> {
    let mut tree = Tree::default();
    for (path, node) in unpacked.into_iter().flatten() {
        let (path, node) = apply_prefix(&definition.prefix, path, node);
        // As in dpkg, a symlink never replaces another package's directory.
        if tree.get_node(&path) != Some(&Node::Directory) {
            tree.insert_node(path, node);
        }
    }
    for (path, target) in &definition.links {
        tree.insert_node(path.clone(), Node::Link(target.clone()));
    }
    for (index, (path, original)) in definition.wine_builtins.iter().enumerate() {
        let blob = write_wine_builtin(tree.get_node(original), directory.join(format!("builtin-{index}")));
        tree.insert_node(path.clone(), Node::File(blob.map_err(Error::from_io("copy", original))?));
    }
    if definition.prefix == msvc::PREFIX {
        let blob_path = directory.join("any-case");
        msvc::add_case_insensitive_overlay(&mut tree, blob_path).map_err(Error::from_io("write to", directory))?;
    }
    Ok(tree)
}

/// Prepends `prefix` to `path`. An absolute symlink becomes relative, so that it resolves inside `prefix`.
fn apply_prefix(prefix: &str, path: String, node: Node) -> (String, Node) {
    match node {
        _ if prefix.is_empty() => (path, node),
        Node::Link(target) if target.starts_with('/') => {
            let root = "../".repeat(path.matches('/').count());
            (format!("{prefix}/{path}"), Node::Link(format!("{root}{}", target.trim_start_matches('/'))))
        }
        _ => (format!("{prefix}/{path}"), node),
    }
}

/// Wine loads a DLL from its builtin directory only if this signature follows the DOS header.
fn write_wine_builtin(original: Option<&Node>, blob_path: PathBuf) -> io::Result<Blob> {
    const SIGNATURE: &[u8; 32] = b"Wine builtin DLL\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0";
    let Some(Node::File(original)) = original else { return Err(io::ErrorKind::NotFound.into()) };
    let mut dll = fs_err::read(&original.path)?;
    dll.get_mut(64..96).ok_or(io::ErrorKind::UnexpectedEof)?.copy_from_slice(SIGNATURE);
    Blob::create(blob_path, false, &dll[..])
}

#[derive(Default)]
struct DigestWriter {
    hasher: Hasher,
    size: u64,
}

impl Write for DigestWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.size += bytes.len() as u64;
        self.hasher.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
