//! Packs a user-supplied directory, such as an SDK, into a package file. Its hash covers names, contents and symlink
//! targets, but no mtime, mode or owner.
//!
//! A request names the environment variable that holds the directory's path, so that no host path is recorded.

use super::store::Store;
use crate::definitions::Definition;
use crate::image::create_tar_header;
use shipmatrix_model::{Error, ErrorCode, LayerRequest, Pin, Result};
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;
use tar::EntryType;

/// Packs the current contents of each directory.
pub fn resolve_pins(store: &Store, request: &LayerRequest) -> Result<Vec<Pin>> {
    let create_pin = |variable: &String| {
        let sdk_error = |cause: String| {
            Error::input(ErrorCode::NoSdk, format!("the recipe requires a user-supplied {}, and {cause}", request.name))
                .with_hint(format!("set {variable} to that directory"))
        };
        let directory =
            store.settings.sdk_directories.get(variable).ok_or_else(|| sdk_error(format!("{variable} is not set")))?;
        let required_paths = &Definition::from_request(request)?.required_paths;
        if let Some(path) = required_paths.iter().find(|path| !directory.join(path).exists()) {
            return Err(sdk_error(format!("{} has no {path}", directory.display())));
        }
        let temp_directory = store.cache.create_temp_directory()?;
        let tar_path = temp_directory.path().join("tree");
        File::create(&tar_path)
            .and_then(|file| write_tar(directory, BufWriter::new(file)))
            .map_err(Error::from_io("pack", directory))?;
        Ok(Pin { name: request.name.clone(), version: "tree".into(), sha256: store.insert_package(&tar_path)? })
    };
    request.wants.iter().map(create_pin).collect()
}

pub fn repack_directories(store: &Store, request: &LayerRequest, pins: &[&Pin]) -> Result<()> {
    let actual = resolve_pins(store, request)?;
    let Some(pin) = pins.iter().find(|pin| !actual.contains(pin)) else { return Ok(()) };
    let message = format!("the directory in {} does not have the pinned hash {}", request.wants.join(", "), pin.sha256);
    Err(Error::failed(ErrorCode::HashMismatch, message)
        .with_hint("use the SDK that the lock was created from, or pin this one with `shipmatrix lock --update`"))
}

fn write_tar(directory: &Path, writer: impl Write) -> io::Result<()> {
    let mut tar = tar::Builder::new(writer);
    for entry in walkdir::WalkDir::new(directory).min_depth(1).sort_by_file_name() {
        let entry = entry?;
        let name = entry.path().strip_prefix(directory).map_err(io::Error::other)?;
        if entry.file_type().is_symlink() {
            tar.append_link(&mut create_tar_header(EntryType::Symlink, 0o777, 0), name, fs::read_link(entry.path())?)?;
        } else if entry.file_type().is_file() && entry.file_name() != ".DS_Store" {
            let mut header = create_tar_header(EntryType::Regular, 0o644, entry.metadata()?.len());
            tar.append_data(&mut header, name, File::open(entry.path())?)?;
        }
    }
    tar.into_inner()?.flush()
}
