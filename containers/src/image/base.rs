//! Flattens a registry image into one layer. As in every layer, root owns each file, and a file's mode records only
//! whether it is executable.

use super::manifest::{MANIFEST_PIN, Manifest};
use super::tree::Tree;
use super::unpack::Entries;
use crate::json::read_json;
use shipmatrix_model::{Error, ErrorCode, LayerPins, Result};
use std::path::PathBuf;

/// Required by the toolchain scripts and rustc, each in `/bin` or `/usr/bin`.
const REQUIRED_PROGRAMS: [&str; 6] = ["sh", "bash", "env", "gcc", "grep", "sed"];

/// `files` and `unpacked` are in the order of `pins.packages`.
pub fn flatten_image(pins: &LayerPins, files: &[PathBuf], unpacked: &[Entries]) -> Result<Tree> {
    let name = pins.request.wants.concat();
    let pin_error = || {
        Error::input(ErrorCode::BadPin, format!("the layers pinned for {name} do not match its manifest"))
            .with_hint("run `shipmatrix lock --update`")
    };
    let manifest_index = pins.packages.iter().position(|pin| pin.name == MANIFEST_PIN).ok_or_else(pin_error)?;
    let mut tree = Tree::default();
    for layer in read_json::<Manifest>(&files[manifest_index])?.layers {
        let index = pins.packages.iter().position(|pin| pin.sha256 == layer.digest).ok_or_else(pin_error)?;
        apply_layer(&mut tree, &unpacked[index]);
    }

    let is_missing =
        |program: &&str| ["bin", "usr/bin"].iter().all(|bin| tree.get_node(&format!("{bin}/{program}")).is_none());
    let missing: Vec<_> = REQUIRED_PROGRAMS.into_iter().filter(is_missing).collect();
    if missing.is_empty() {
        return Ok(tree);
    }
    let message = format!("base image {name} is missing required programs: {}", missing.join(", "));
    Err(Error::input(ErrorCode::BadBaseImage, message)
        .with_hint("a base image needs glibc, gcc, bash, coreutils, grep and sed"))
}

/// Whiteouts remove files of lower layers only.
fn apply_layer(tree: &mut Tree, layer: &Entries) {
    let parse_whiteout = |path: &str| {
        let (directory, name) = path.split_at(path.rfind('/').map_or(0, |index| index + 1));
        name.strip_prefix(".wh.").map(|name| (directory.to_owned(), name.to_owned()))
    };
    for (directory, name) in layer.keys().filter_map(|path| parse_whiteout(path)) {
        match name.as_str() {
            ".wh..opq" => tree.remove_children(directory.trim_end_matches('/')),
            name => tree.remove_subtree(&format!("{directory}{name}")),
        }
    }
    let entries = layer.iter().filter(|(path, _)| parse_whiteout(path).is_none());
    entries.for_each(|(path, node)| tree.insert_node(path.clone(), node.clone()));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::image::tree::Node;

    #[test]
    fn whiteouts_apply_only_to_lower_layers() {
        let create_layer = |paths: &[&str]| paths.iter().map(|&path| (path.into(), Node::Link("x".into()))).collect();
        let mut tree = Tree::default();
        apply_layer(&mut tree, &create_layer(&["deleted/file", "opaque/old", "unchanged"]));
        apply_layer(&mut tree, &create_layer(&[".wh.deleted", "opaque/!new", "opaque/.wh..wh..opq"]));
        assert_eq!(
            tree.iter().map(|(path, _)| path.as_str()).collect::<Vec<_>>(),
            ["opaque", "opaque/!new", "unchanged"]
        );
    }
}
