//! Microsoft's C runtime and Windows SDK, laid out as `xwin splat` lays them out.

use super::tree::{Blob, Node, Tree};
use super::unpack::{Entries, normalize_path, unpack_tar};
use serde_json::json;
use std::fs::File;
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

pub const PREFIX: &str = "opt/msvc";

/// Unpacks the C runtime files of a .vsix, which is a zip.
pub fn unpack_vsix(path: &Path, blob_directory: &Path) -> io::Result<Entries> {
    fs_err::create_dir(blob_directory)?;
    let mut zip = zip::ZipArchive::new(BufReader::new(File::open(path)?))?;
    let mut entries = Entries::new();
    for index in 0..zip.len() {
        let member = zip.by_index(index)?;
        if let Some(path) = map_crt_path(&normalize_path(member.name_raw())?).filter(|_| member.is_file()) {
            entries.insert(path, Node::File(Blob::create(blob_directory.join(index.to_string()), false, member)?));
        }
    }
    Ok(entries)
}

/// Unpacks the SDK files of a tar that `scripts/msi.sh` wrote.
pub fn unpack_sdk_tar(path: &Path, blob_directory: &Path) -> io::Result<Entries> {
    unpack_tar(BufReader::new(File::open(path)?), map_sdk_path, blob_directory)
}

/// Maps `Contents/VC/Tools/MSVC/<version>/…`.
fn map_crt_path(path: &str) -> Option<String> {
    let (_version, path) = path.strip_prefix("Contents/VC/Tools/MSVC/")?.split_once('/')?;
    match path.strip_prefix("lib/x64/") {
        // Its subdirectories are for Store apps.
        Some(name) => (!name.contains('/')).then(|| format!("crt/lib/x86_64/{name}")),
        None => path.starts_with("include/").then(|| format!("crt/{path}")),
    }
}

/// Maps `…/Include/<version>/…` and `…/Lib/<version>/<part>/x64/…`.
fn map_sdk_path(path: &str) -> Option<String> {
    let path = path.to_lowercase();
    let parts: Vec<_> = path.split('/').skip_while(|part| !matches!(*part, "include" | "lib")).collect();
    match &parts[..] {
        ["include", _version, rest @ ..] => Some(format!("sdk/include/{}", rest.join("/"))),
        ["lib", _version, part, "x64", name] => Some(format!("sdk/lib/{part}/x86_64/{name}")),
        _ => None,
    }
}

/// Adds an LLVM file system overlay that resolves each file of `tree` case-insensitively.
/// Microsoft's own headers depend on that.
pub fn add_case_insensitive_overlay(tree: &mut Tree, blob_path: PathBuf) -> io::Result<()> {
    let files = tree.iter().filter(|(_, node)| matches!(node, Node::File(_)));
    // Keys are in alphabetical order, so that the text is the same whether or not serde_json sorts them.
    let create_entry = |path: String| json!({"external-contents": path, "name": path, "type": "file"});
    let roots: Vec<_> = files.map(|(path, _)| create_entry(format!("/{path}"))).collect();
    let overlay = json!({"case-sensitive": "false", "roots": roots, "version": 0}).to_string();
    tree.insert_node(
        format!("{PREFIX}/any-case.json"),
        Node::File(Blob::create(blob_path, false, overlay.as_bytes())?),
    );
    Ok(())
}
