//! The top layer of an image: shipmatrix's scripts, mount points and network configuration files.

use super::tree::{Blob, Node, Tree};
use serde::Serialize;
use std::collections::BTreeMap;
use std::io;
use std::path::Path;

pub const HOSTNAME: &str = "shipmatrix";
/// Present in every image. A nested mount needs its mount point to exist in the outer mount.
pub const MOUNT_POINTS: [&str; 6] = ["/src", "/vendor", "/target", "/cache", "/tmp", "/out"];

#[derive(Debug, Clone, Serialize)]
pub struct Overlay {
    directories: Vec<String>,
    /// Each file's text, and whether it is executable.
    files: BTreeMap<String, (String, bool)>,
}

impl Default for Overlay {
    fn default() -> Self {
        let directories = MOUNT_POINTS.iter().chain(&["/dev", "/proc", "/sys"]).map(|path| path[1..].into()).collect();
        let mut overlay = Self { directories, files: BTreeMap::new() };
        overlay.add_file("etc/hostname", &format!("{HOSTNAME}\n"), false);
        overlay.add_file("etc/hosts", &format!("127.0.0.1 localhost {HOSTNAME}\n::1 localhost\n"), false);
        overlay.add_file("etc/resolv.conf", "", false);
        overlay
    }
}

impl Overlay {
    pub fn add_file(&mut self, path: &str, text: &str, is_executable: bool) {
        self.files.insert(path.into(), (text.into(), is_executable));
    }

    pub fn add_directory(&mut self, path: &str) {
        self.directories.push(path.trim_start_matches('/').into());
    }

    pub(super) fn write_blobs(&self, directory: &Path) -> io::Result<Tree> {
        let mut tree = Tree::default();
        self.directories.iter().for_each(|path| tree.insert_node(path.clone(), Node::Directory));
        for (index, (path, (text, is_executable))) in self.files.iter().enumerate() {
            let blob = Blob::create(directory.join(index.to_string()), *is_executable, text.as_bytes())?;
            tree.insert_node(path.clone(), Node::File(blob));
        }
        Ok(tree)
    }
}
