//! `build --tree`: the engines as they were linked, and the wasm components, as unpackaged files for test harnesses.

use super::ReleaseInputs;
use super::row::RowResult;
use crate::events;
use fs_err as fs;
use serde_json::{Value, json};
use shipmatrix_cache::files;
use shipmatrix_model::paths::{get_parent_path, join_relative_path};
use shipmatrix_model::record::ReleaseRecord;
use shipmatrix_model::{Digest, Error, ErrorCode, Os, Result};
use std::collections::BTreeMap;
use std::path::Path;

const MANIFEST: &str = "tree.json";

/// The SHA-256 of each file that shipmatrix wrote in a tree, by path.
type WrittenFiles = BTreeMap<String, Digest>;

/// Refuses, before any work is done, a directory whose files could be overwritten.
pub fn check_tree_directory(directory: &Path) -> Result<()> {
    if files::is_missing_or_empty(directory) || read_written_files(directory).is_some() {
        return Ok(());
    }
    Err(Error::input(
        ErrorCode::OutNotOurs,
        format!("{} is not empty, and has no {MANIFEST} that shipmatrix wrote", directory.display()),
    )
    .with_hint("give --tree a new or empty directory"))
}

/// `None` unless `directory` has a manifest that shipmatrix wrote.
fn read_written_files(directory: &Path) -> Option<WrittenFiles> {
    let read_json = |path: &str| serde_json::from_slice::<Value>(&fs::read(directory.join(path)).ok()?).ok();
    let manifest = read_json(MANIFEST).filter(|manifest| manifest["format"] == 1 && manifest["engines"].is_array())?;
    if let Some(written) = manifest.get("files") {
        return serde_json::from_value(written.clone()).ok();
    }
    // A manifest without `files` has the hashes among its engines and its components.
    let read_entries = |entries: &Value, key: &str, parent: &str| -> WrittenFiles {
        let read_entry = |entry: &Value| {
            Some((join_relative_path(parent, entry[key].as_str()?), entry["sha256"].as_str()?.parse().ok()?))
        };
        entries.as_array().into_iter().flatten().filter_map(read_entry).collect()
    };
    let mut written = read_entries(&manifest["engines"], "path", "");
    if let Some((path, components)) = manifest["components"].as_str().and_then(|path| Some((path, read_json(path)?))) {
        written.extend(read_entries(&components["components"], "file", get_parent_path(path)));
        written.insert(path.into(), files::hash_file(&directory.join(path)).ok()?.0);
    }
    Some(written)
}

/// Refuses a file that holds neither of the `expected` contents.
fn check_replaceable(path: &Path, expected: [Option<Digest>; 2]) -> Result<()> {
    match path.symlink_metadata() {
        Ok(metadata) if !metadata.is_file() || !expected.contains(&Some(files::hash_file(path)?.0)) => {
            Err(Error::input(
                ErrorCode::OutNotOurs,
                format!("{} exists, and is not the file that {MANIFEST} records", path.display()),
            )
            .with_hint("move it, or give --tree a new or empty directory"))
        }
        _ => Ok(()),
    }
}

fn copy_atomically(from: &Path, to: &Path, mode: u32) -> Result<()> {
    let mut copy = files::create_temp_file_for(to)?;
    std::io::copy(&mut fs::File::open(from)?, &mut copy)?;
    files::set_mode(copy.path(), mode)?;
    copy.persist(to).map(drop).map_err(Error::from_io("write", to))
}

pub fn write_tree(
    directory: &Path,
    inputs: &ReleaseInputs,
    results: &[RowResult],
    record: &ReleaseRecord,
) -> Result<()> {
    let mut copies = Vec::new();
    let mut engines = Vec::new();
    for ((row, result), row_record) in inputs.project.plan.list_rows().zip(results).zip(&record.rows) {
        for (target, engine) in row.targets.iter().zip(&result.engines) {
            let extension = if row.os == Os::Windows { ".exe" } else { "" };
            let path = format!("engines/{}/{target}/{}{extension}", row.id, row.engine.bin);
            copies.push((path.clone(), &engine.path, 0o755));
            engines.push(json!({"row": row.id, "status": row_record.status, "target": target, "path": path, "sha256": engine.sha256}));
        }
    }
    let components = record.recipe.components.as_ref().map(|components| join_relative_path("", &components.folder));
    for file in inputs.cooked.files.values() {
        if components.as_ref().is_some_and(|prefix| Path::new(&file.path).starts_with(prefix)) {
            copies.push((file.path.clone(), &file.source, 0o644));
        }
    }
    // Files of earlier runs stay listed, as do the files themselves.
    let mut written = read_written_files(directory).unwrap_or_default();
    for (path, source, _) in &copies {
        let sha256 = files::hash_file(source)?.0;
        check_replaceable(&directory.join(path), [written.insert(path.clone(), sha256), Some(sha256)])?;
    }
    copies.iter().try_for_each(|(path, source, mode)| copy_atomically(source, &directory.join(path), *mode))?;
    let components = components
        .map(|prefix| join_relative_path(&prefix, "manifest.json"))
        .filter(|path| inputs.cooked.files.contains_key(path));
    let manifest = json!({"format": 1, "name": record.name, "version": record.version, "engines": engines, "components": components, "files": written});
    files::write_atomically(&directory.join(MANIFEST), events::format_json(&manifest))
}
