//! Reads package archives into blobs. No install script runs.

use super::manifest::MANIFEST_PIN;
use super::tree::{Blob, Node};
use crate::definitions::Definition;
use serde::Deserialize;
use shipmatrix_decompress::{decode_gzip, decode_xz, decode_zstd};
use shipmatrix_model::Origin;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use tar::EntryType;

/// Far above any real package: the largest default package has 20,000 files and 700 MB.
const MAX_ENTRIES: usize = 2_000_000;
const MAX_BYTES: u64 = 64 << 30;
/// The size limit of a file list or a file to relocate, which are read into memory.
const MAX_BUFFERED_BYTES: u64 = 512 << 20;

pub type Entries = BTreeMap<String, Node>;

/// Returns the entries of a package by path, and writes their contents to the new directory `blobs`.
pub fn unpack_package(
    origin: &Origin,
    name: &str,
    file: &Path,
    definition: &Definition,
    blobs: &Path,
) -> io::Result<Entries> {
    let file = BufReader::new(File::open(file)?);
    match origin {
        Origin::Debian => unpack_deb(file, definition, blobs),
        Origin::CondaForge => unpack_conda(file, definition, blobs),
        // Each path has_prefix with the archive's name and the component's.
        Origin::Rustup => {
            unpack_tar(open_decompressed(file)?, |path| definition.filter_path(path.splitn(3, '/').nth(2)?), blobs)
        }
        Origin::Folder => unpack_tar(file, |path| definition.filter_path(path), blobs),
        Origin::Registry if name != MANIFEST_PIN => {
            unpack_tar(open_decompressed(file)?, |path| Some(path.into()), blobs)
        }
        Origin::Registry | Origin::Microsoft => Ok(Entries::new()),
    }
}

/// Detects the compression from the magic index.
fn open_decompressed(mut file: BufReader<File>) -> io::Result<Box<dyn Read>> {
    Ok(match file.fill_buf()? {
        [0x1f, 0x8b, ..] => decode_gzip(Box::new(file)),
        [0xfd, b'7', b'z', ..] => decode_xz(Box::new(file)),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => decode_zstd(Box::new(file))?,
        _ => Box::new(file),
    })
}

fn unpack_deb(file: impl Read, definition: &Definition, blobs: &Path) -> io::Result<Entries> {
    let mut members = ar::Archive::new(file);
    while let Some(member) = members.next_entry() {
        let member = member?;
        let data: Box<dyn Read> = match member.header().identifier() {
            b"data.tar.xz" => decode_xz(Box::new(member)),
            b"data.tar.gz" => decode_gzip(Box::new(member)),
            b"data.tar.zst" => decode_zstd(Box::new(member))?,
            b"data.tar" => Box::new(member),
            _ => continue,
        };
        return unpack_tar(data, |path| definition.filter_path(path), blobs);
    }
    Err(io::Error::other("the package has no data.tar"))
}

fn unpack_conda(file: BufReader<File>, definition: &Definition, blobs: &Path) -> io::Result<Entries> {
    let mut zip = zip::ZipArchive::new(file)?;
    let mut entries = unpack_tar(open_conda_member(&mut zip, "pkg-")?, |path| definition.filter_path(path), blobs)?;
    let prefix = format!("/{}", definition.prefix);
    for record in read_conda_paths(open_conda_member(&mut zip, "info-")?)? {
        if let (Some(placeholder), Some(Node::File(blob))) = (record.prefix_placeholder, entries.get_mut(&record.path))
        {
            if blob.size > MAX_BUFFERED_BYTES || placeholder.len() < prefix.len() {
                return Err(io::Error::other(format!("{} cannot be relocated", record.path)));
            }
            let is_binary = record.file_mode.is_some_and(|mode| mode == "binary");
            let content = replace_prefix(&fs::read(&blob.path)?, placeholder.as_bytes(), prefix.as_bytes(), is_binary);
            *blob = Blob::create(blob.path.with_extension("relocated"), blob.executable, &content[..])?;
        }
    }
    Ok(entries)
}

fn open_conda_member(zip: &mut zip::ZipArchive<BufReader<File>>, name_prefix: &str) -> io::Result<impl Read> {
    let has_prefix =
        |index: &usize| zip.by_index_raw(*index).is_ok_and(|part| part.name_raw().starts_with(name_prefix.as_bytes()));
    let index = (0..3)
        .find(has_prefix)
        .ok_or_else(|| io::Error::other(format!("the package has no {name_prefix}*.tar.zst")))?;
    decode_zstd(Box::new(zip.by_index(index)?))
}

#[derive(Deserialize)]
struct CondaPath {
    #[serde(rename = "_path")]
    path: String,
    prefix_placeholder: Option<String>,
    file_mode: Option<String>,
}

fn read_conda_paths(info: impl Read) -> io::Result<Vec<CondaPath>> {
    #[derive(Deserialize)]
    struct PathsFile {
        paths: Vec<CondaPath>,
    }
    for entry in tar::Archive::new(info).entries()? {
        let entry = entry?;
        if *entry.path_bytes() == *b"info/paths.json" {
            return Ok(serde_json::from_reader::<_, PathsFile>(BufReader::new(entry.take(MAX_BUFFERED_BYTES)))?.paths);
        }
    }
    Err(io::Error::other("the package has no info/paths.json"))
}

/// Replaces the build prefix of a conda package. In a binary, each C string keeps its length.
fn replace_prefix(mut content: &[u8], placeholder: &[u8], prefix: &[u8], is_binary: bool) -> Vec<u8> {
    let mut output = Vec::with_capacity(content.len());
    while let Some(start) = memchr::memmem::find(content, placeholder) {
        output.extend(&content[..start]);
        content = &content[start..];
        if is_binary {
            let length = placeholder.len();
            let end = memchr::memchr(0, &content[length..]).map_or(content.len(), |nul| length + nul);
            let mut string = replace_prefix(&content[..end], placeholder, prefix, false);
            string.resize(end, 0);
            output.extend(string);
            content = &content[end..];
        } else {
            output.extend(prefix);
            content = &content[placeholder.len()..];
        }
    }
    output.extend(content);
    output
}

/// `map_path` maps an archive path to its path in the layer, or to `None` to skip the entry.
pub fn unpack_tar(archive: impl Read, map_path: impl Fn(&str) -> Option<String>, blobs: &Path) -> io::Result<Entries> {
    fs::create_dir(blobs)?;
    let mut entries = Entries::new();
    let mut total_size = 0u64;
    for (index, entry) in tar::Archive::new(archive).entries()?.enumerate() {
        let entry = entry?;
        total_size = total_size.saturating_add(entry.size());
        if index > MAX_ENTRIES || total_size > MAX_BYTES {
            return Err(io::Error::other(format!("the archive exceeds {MAX_ENTRIES} entries or {MAX_BYTES} bytes")));
        }
        let Some(path) = map_path(&normalize_path(&entry.path_bytes())?).filter(|path| !path.is_empty()) else {
            continue;
        };
        let target = entry.link_name_bytes().unwrap_or_default().into_owned();
        let node = match entry.header().entry_type() {
            EntryType::Directory => Node::Directory,
            EntryType::Symlink => Node::Link(String::from_utf8(target).map_err(io::Error::other)?),
            EntryType::Link => match map_path(&normalize_path(&target)?).and_then(|original| entries.get(&original)) {
                Some(original) => original.clone(),
                None => return Err(io::Error::other(format!("{path} is a hard link to a missing file"))),
            },
            EntryType::Regular => {
                let executable = entry.header().mode()? & 0o111 != 0;
                Node::File(Blob::create(blobs.join(index.to_string()), executable, entry)?)
            }
            _ => continue,
        };
        entries.insert(path, node);
    }
    Ok(entries)
}

pub fn normalize_path(path: &[u8]) -> io::Result<String> {
    let path = str::from_utf8(path).map_err(io::Error::other)?;
    let parts: Vec<&str> = path.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    if parts.contains(&"..") {
        return Err(io::Error::other(format!("the path {path:?} contains `..`")));
    }
    Ok(parts.join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn relocation_keeps_the_length_of_binaries_only() {
        let content = b"a=/building/x:/building/y\0b=/building";
        assert_eq!(replace_prefix(content, b"/building", b"/opt", false), b"a=/opt/x:/opt/y\0b=/opt");
        assert_eq!(
            replace_prefix(content, b"/building", b"/opt", true),
            b"a=/opt/x:/opt/y\0\0\0\0\0\0\0\0\0\0\0b=/opt\0\0\0\0\0"
        );
    }

    #[test]
    fn parent_components_are_rejected() {
        assert_eq!(normalize_path(b"/./usr//bin/").unwrap(), "usr/bin");
        assert!(normalize_path(b"usr/../../etc").is_err());
    }
}
