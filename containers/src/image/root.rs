//! An image as a root directory, for the sandbox. Its files are hard links to the layers' blobs, so it takes no space.

use super::Image;
use super::tree::{Node, Tree};
use shipmatrix_cache::files;
use shipmatrix_model::{Error, Result};
use std::path::{Path, PathBuf};

const BUCKET: &str = "roots-v1";

impl Image {
    /// Checks every file and rebuilds a corrupt root. Call it once per process, not per job.
    pub(crate) fn prepare_root_directory(&self) -> Result<PathBuf> {
        let mut tree = Tree::default();
        for layer in &self.layers {
            tree.merge_layer(layer.load_tree(&*self.source)?);
        }
        let populate = |root: &Path| {
            tree.iter().try_for_each(|(path, node)| create_node(&root.join(path), node))?;
            files::set_mode(root, 0o755)
        };
        let validate =
            |root: &Path| tree.iter().all(|(path, node)| is_intact(&root.join(path), node)).then(|| root.into());
        super::get_or_repair_entry(self.source.get_cache(), BUCKET, self.id, populate, validate)
    }
}

fn create_node(path: &Path, node: &Node) -> Result<()> {
    match node {
        Node::Directory => fs_err::create_dir(path).map_err(Error::from).and_then(|()| files::set_mode(path, 0o755)),
        Node::File(blob) => Ok(fs_err::hard_link(&blob.path, path)?),
        Node::Link(target) => files::create_symlink(path, target),
    }
}

fn is_intact(path: &Path, node: &Node) -> bool {
    match node {
        Node::Directory => path.is_dir(),
        Node::File(blob) => blob.is_intact_at(path),
        Node::Link(target) => path.read_link().is_ok_and(|actual| actual == Path::new(target)),
    }
}
