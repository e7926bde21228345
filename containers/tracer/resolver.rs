//! Resolves a traced thread's path as the kernel will, one component at a time, so that no link hides an access.

use crate::ptrace::ThreadId;
use std::collections::HashMap;
use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

/// The kernel's limit on links in one path.
const MAX_LINK_COUNT: usize = 40;
/// Everything else is read-only, so its lookups are cached.
const MUTABLE_DIRECTORIES: [&str; 6] = ["/target", "/tmp", "/cache", "/src", "/proc", "/dev"];

#[derive(Clone)]
enum Node {
    Missing,
    Link(PathBuf),
    Other,
}

pub struct Resolution {
    /// The last path looked up. It has no links, `.` or `..`.
    pub path: PathBuf,
    pub exists: bool,
    /// The directories and links passed on the way to `path`.
    pub traversed: Vec<PathBuf>,
}

#[derive(Default)]
pub struct Resolver {
    immutable_nodes: HashMap<OsString, Node>,
}

impl Resolver {
    /// `start` is the canonical directory at which a relative `path` starts.
    pub fn resolve_path(&mut self, thread: ThreadId, start: PathBuf, path: &Path, follows_last: bool) -> Resolution {
        let mut resolution = Resolution { path: start, exists: true, traversed: Vec::new() };
        let mut remaining: Vec<OsString> = path.iter().rev().map(Into::into).collect();
        let mut link_count = 0;
        while let Some(component) = remaining.pop() {
            if component == "." {
                continue;
            }
            resolution.traversed.push(resolution.path.clone());
            if component == ".." {
                resolution.path.pop();
                continue;
            }
            // The component `/` replaces the whole path.
            resolution.path.push(component);
            match self.look_up_node(thread, &resolution.path) {
                Node::Missing => return Resolution { exists: false, ..resolution },
                Node::Link(target) if link_count < MAX_LINK_COUNT && (follows_last || !remaining.is_empty()) => {
                    link_count += 1;
                    remaining.extend(target.iter().rev().map(OsString::from));
                    resolution.traversed.push(resolution.path.clone());
                    resolution.path.pop();
                }
                Node::Link(_) | Node::Other => {}
            }
        }
        resolution
    }

    fn look_up_node(&mut self, thread: ThreadId, path: &Path) -> Node {
        if let Some(node) = self.immutable_nodes.get(path.as_os_str()) {
            return node.clone();
        }
        if path == Path::new("/proc/self") || path == Path::new("/proc/thread-self") {
            return Node::Link(thread.to_string().into());
        }
        let node = match path.read_link() {
            Ok(target) => Node::Link(target),
            Err(error) if error.kind() == ErrorKind::InvalidInput => Node::Other,
            Err(_) => Node::Missing,
        };
        let is_below = |directory: &&str| path.parent().filter(|parent| parent.starts_with(directory)).is_some();
        if !MUTABLE_DIRECTORIES.iter().any(is_below) {
            self.immutable_nodes.insert(path.into(), node.clone());
        }
        node
    }
}
