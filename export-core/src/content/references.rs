//! Checks references between payload files. A reference in the wrong letter case works on Windows and macOS, and fails
//! on Linux.

use super::file::{ContentFile, find_file};
use super::names::{fold_name, report_violations, resolve_relative_path};
use rayon::prelude::*;
use serde::de::{DeserializeOwned, Deserializer, Visitor};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use shipmatrix_model::paths::get_parent_path;
use shipmatrix_model::{Error, ErrorCode, Result};
use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::sync::OnceLock;

/// Fields of JSON files that contain the paths of other payload files.
#[derive(Debug, Clone, Default, Serialize)]
pub struct JsonReferences {
    /// A glob over payload paths, as in `assets/scenes/**/*.json`.
    pub files: String,
    /// Keys, at any depth, whose value is a path or a list of paths.
    pub fields: Vec<String>,
    /// The payload directory that the paths start from; `None` for the directory of the file that contains them.
    pub base: Option<String>,
}

/// A JSON file is parsed whole, at several times its size in memory.
const MAX_JSON_SIZE: u64 = 64 << 20;

pub fn check_gltf(files: &[ContentFile]) -> Result<()> {
    check_references(files, None, |file| {
        let extension = file.path.rsplit_once('.').map(|(_, extension)| extension.to_ascii_lowercase());
        let gltf: Gltf = match extension.as_deref() {
            Some("gltf") => parse_json(file, open_json(file)?)?,
            Some("glb") => {
                let mut reader = open_json(file)?;
                let mut header = [0; 20];
                // A `.glb` file that is not glTF 2 is not checked.
                if reader.read_exact(&mut header).is_err() || &header[..8] != b"glTF\x02\0\0\0" {
                    return Ok(Vec::new());
                }
                let json_size = u32::from_le_bytes([header[12], header[13], header[14], header[15]]);
                parse_json(file, reader.take(json_size.into()))?
            }
            _ => return Ok(Vec::new()),
        };
        Ok(gltf.buffers.into_iter().chain(gltf.images).filter_map(|resource| resource.uri?.0).collect())
    })
}

pub fn check_json(files: &[ContentFile], rule: &JsonReferences) -> Result<()> {
    let glob = globset::GlobBuilder::new(&rule.files).literal_separator(true).build();
    let glob = glob.map_err(|cause| Error::input(ErrorCode::PayloadReference, cause.to_string()))?.compile_matcher();
    if !files.iter().any(|file| glob.is_match(&file.path)) {
        let message = format!("references are to be checked in {:?}, which matches no payload file", rule.files);
        return Err(Error::input(ErrorCode::PayloadReference, message));
    }
    check_references(files, rule.base.as_deref(), |file| {
        let mut paths = Vec::new();
        if glob.is_match(&file.path) {
            if file.size > MAX_JSON_SIZE {
                let message = format!("{} is over 64 MiB, too large to check for references", file.path);
                return Err(Error::input(ErrorCode::PayloadReference, message));
            }
            collect_paths(&parse_json(file, open_json(file)?)?, &rule.fields, false, &mut paths);
        }
        Ok(paths)
    })
}

fn check_references(
    files: &[ContentFile],
    base: Option<&str>,
    references: impl Fn(&ContentFile) -> Result<Vec<String>> + Sync,
) -> Result<()> {
    let by_folded = OnceLock::new();
    let find_other_spelling = |path: &str| {
        let build_index = || files.iter().map(|file| (fold_name(&file.path), &file.path)).collect::<HashMap<_, _>>();
        by_folded.get_or_init(build_index).get(&fold_name(path))
    };
    let find_violations = |file: &ContentFile| {
        let directory = base.unwrap_or_else(|| get_parent_path(&file.path));
        let violation = |reference: String| {
            let problem = match resolve_relative_path(directory, &reference) {
                None => "which is outside the payload".into(),
                Some(path) if find_file(files, &path).is_some() => return None,
                Some(path) => match find_other_spelling(&path) {
                    Some(spelling) => format!("but the payload spells it {spelling}"),
                    None => format!("but {path} is not in the payload"),
                },
            };
            Some(format!("{} names {reference:?}, {problem}", file.path))
        };
        references(file).map(|references| references.into_iter().filter_map(violation).collect::<Vec<_>>())
    };
    let violations: Vec<_> = files.par_iter().map(find_violations).collect();
    let violations = violations.into_iter().collect::<Result<Vec<_>>>()?.concat();
    report_violations(ErrorCode::PayloadReference, violations, "add the file to the payload, or correct the name")
}

fn open_json(file: &ContentFile) -> Result<BufReader<File>> {
    let mut reader = BufReader::new(File::open(&file.source).map_err(Error::from_io("read", &file.source))?);
    let byte_order_mark = "\u{feff}".as_bytes();
    if reader.fill_buf().map_err(Error::from_io("read", &file.source))?.starts_with(byte_order_mark) {
        reader.consume(byte_order_mark.len());
    }
    Ok(reader)
}

fn parse_json<T: DeserializeOwned>(file: &ContentFile, reader: impl Read) -> Result<T> {
    T::deserialize(&mut serde_json::Deserializer::from_reader(reader)).map_err(|cause| {
        Error::input(ErrorCode::PayloadReference, format!("cannot read the references of {}: {cause}", file.path))
            .with_hint("repair the file, or leave it out with `exclude` under [payload]")
    })
}

/// serde_json bounds the nesting, and so this recursion.
fn collect_paths(value: &Value, fields: &[String], in_field: bool, paths: &mut Vec<String>) {
    match value {
        Value::String(path) if in_field && !path.is_empty() => paths.push(path.clone()),
        Value::Array(items) => items.iter().for_each(|item| collect_paths(item, fields, in_field, paths)),
        Value::Object(map) => {
            map.iter().for_each(|(key, item)| collect_paths(item, fields, fields.contains(key), paths))
        }
        _ => {}
    }
}

#[derive(Deserialize)]
struct Gltf {
    #[serde(default)]
    buffers: Vec<Resource>,
    #[serde(default)]
    images: Vec<Resource>,
}

#[derive(Deserialize)]
struct Resource {
    uri: Option<FileUri>,
}

/// The decoded path; `None` for a `data:` or HTTP URI.
struct FileUri(Option<String>);

impl<'de> Deserialize<'de> for FileUri {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(Self(None))
    }
}

impl Visitor<'_> for FileUri {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a URI")
    }

    fn visit_str<E>(self, uri: &str) -> Result<Self, E> {
        let is_file = !["data:", "http:", "https:"].iter().any(|scheme| uri.starts_with(scheme));
        Ok(Self(is_file.then(|| percent_encoding::percent_decode_str(uri).decode_utf8_lossy().into_owned())))
    }
}
