//! An in-memory file tree. Contents are stored in numbered blobs, so that neither the paths in a package nor the
//! host's file system can affect the paths written or the bytes of a layer's tar.

use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::{self, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use tar::{EntryType, Header};

/// The mtime of every file: 2000-01-01. Some build tools treat an mtime of 0 as a missing file.
const MTIME: u64 = 946_684_800;
const BUFFER_SIZE: usize = 256 * 1024;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Node {
    #[serde(rename = "Folder")]
    Directory,
    File(Blob),
    Link(String),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Blob {
    pub path: PathBuf,
    pub size: u64,
    pub executable: bool,
}

impl Blob {
    /// Writes the blob with the mode and mtime that it has in an image, so that a root directory can hard-link to it.
    pub fn create(path: PathBuf, executable: bool, content: impl Read) -> io::Result<Self> {
        let mut file = io::BufWriter::with_capacity(BUFFER_SIZE, File::create(&path)?);
        let size = io::copy(&mut { content }, &mut file)?;
        let file = file.into_inner()?;
        let blob = Self { path, size, executable };
        #[cfg(unix)]
        file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(blob.get_mode()))?;
        file.set_modified(Self::get_mtime())?;
        Ok(blob)
    }

    /// Compares size and mtime only: any write changes the mtime.
    pub fn is_intact_at(&self, path: &Path) -> bool {
        fs::symlink_metadata(path).is_ok_and(|metadata| {
            metadata.len() == self.size && metadata.modified().is_ok_and(|time| time == Self::get_mtime())
        })
    }

    fn get_mode(&self) -> u32 {
        shipmatrix_cache::files::get_file_mode(self.executable)
    }

    fn get_mtime() -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_secs(MTIME)
    }
}

/// Paths are relative and have no `.` or `..`. Every parent of a path is a directory in the tree, never a link.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Tree(BTreeMap<String, Node>);

impl Tree {
    pub fn get_node(&self, path: &str) -> Option<&Node> {
        self.0.get(path)
    }

    /// Parents come before their children.
    pub fn iter(&self) -> impl Iterator<Item = (&String, &Node)> {
        self.0.iter()
    }

    pub fn iter_blobs_mut(&mut self) -> impl Iterator<Item = &mut Blob> {
        self.0.values_mut().filter_map(|node| if let Node::File(blob) = node { Some(blob) } else { None })
    }

    /// Replaces the node at `path`, as a higher layer does. Two directories merge.
    pub fn insert_node(&mut self, path: String, node: Node) {
        for (end, _) in path.rmatch_indices('/') {
            if self.get_node(&path[..end]) == Some(&Node::Directory) {
                break;
            }
            self.0.insert(path[..end].into(), Node::Directory);
        }
        if node != Node::Directory && self.get_node(&path) == Some(&Node::Directory) {
            self.remove_children(&path);
        }
        self.0.insert(path, node);
    }

    pub fn remove_subtree(&mut self, path: &str) {
        self.remove_children(path);
        self.0.remove(path);
    }

    pub fn remove_children(&mut self, directory: &str) {
        // '0' is the character after '/'.
        self.0.extract_if(format!("{directory}/")..format!("{directory}0"), |_, _| true).for_each(drop);
    }

    pub fn merge_layer(&mut self, upper: Self) {
        upper.0.into_iter().for_each(|(path, node)| self.insert_node(path, node));
    }

    pub fn write_tar(&self, writer: impl Write) -> io::Result<()> {
        let mut tar = tar::Builder::new(writer);
        let mut first_path_by_blob: HashMap<&Path, &str> = HashMap::new();
        for (path, node) in self.iter() {
            match node {
                Node::Directory => {
                    tar.append_data(&mut create_tar_header(EntryType::Directory, 0o755, 0), path, io::empty())?
                }
                Node::Link(target) => {
                    tar.append_link(&mut create_tar_header(EntryType::Symlink, 0o777, 0), path, target)?
                }
                Node::File(blob) => match *first_path_by_blob.entry(&blob.path).or_insert(path) {
                    first if first != path => {
                        tar.append_link(&mut create_tar_header(EntryType::Link, blob.get_mode(), 0), path, first)?;
                    }
                    _ => {
                        let content = BufReader::with_capacity(BUFFER_SIZE, File::open(&blob.path)?);
                        tar.append_data(
                            &mut create_tar_header(EntryType::Regular, blob.get_mode(), blob.size),
                            path,
                            content,
                        )?;
                    }
                },
            }
        }
        tar.finish()
    }
}

pub fn create_tar_header(kind: EntryType, mode: u32, size: u64) -> Header {
    let mut header = Header::new_gnu();
    header.set_entry_type(kind);
    header.set_mode(mode);
    header.set_size(size);
    header.set_uid(0);
    header.set_gid(0);
    header.set_mtime(MTIME);
    header
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn symlink_never_has_children() {
        let mut tree = Tree::default();
        tree.insert_node("a".into(), Node::Link("/etc".into()));
        tree.insert_node("a/b/c".into(), Node::Directory);
        assert_eq!(tree.get_node("a"), Some(&Node::Directory));
        tree.insert_node("a-b".into(), Node::Directory);
        tree.insert_node("a".into(), Node::Link("/etc".into()));
        assert_eq!(tree.iter().map(|(path, _)| path.as_str()).collect::<Vec<_>>(), ["a", "a-b"]);
    }
}
