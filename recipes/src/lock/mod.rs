//! `shipmatrix.lock`: every package of the build images, by name, version and SHA-256.

use crate::{parse_toml, read_optional_text};
use serde::Deserialize;
use shipmatrix_cache::files;
use shipmatrix_model::{Error, ErrorCode, LOCK_FILE, LOCK_FORMAT, LayerRequest, Lock, Result, compute_cache_key};
use std::{collections::BTreeSet, fmt::Write, path::Path};

pub fn read_lock(directory: &Path) -> Result<Option<Lock>> {
    #[derive(Deserialize)]
    struct Header {
        format: u32,
    }
    let path = directory.join(LOCK_FILE);
    let Some(text) = read_optional_text(&path)? else { return Ok(None) };
    let hint = "restore it from version control; its `app-id` names players' saves";
    let add_hint = |error: Error| error.with_hint(hint);
    let Header { format } = parse_toml(&text, &path, ErrorCode::BadLock).map_err(add_hint)?;
    if format > LOCK_FORMAT {
        let message = format!("{} has format {format}; this shipmatrix reads up to {LOCK_FORMAT}", path.display());
        return Err(Error::input(ErrorCode::NewerFormat, message).with_hint("upgrade shipmatrix"));
    }
    parse_toml(&text, &path, ErrorCode::BadLock).map(Some).map_err(add_hint)
}

/// Fails if `lock` was not resolved from `requests`. The error lists the layers that differ.
pub fn check_lock_matches(lock: &Lock, requests: &BTreeSet<LayerRequest>) -> Result<()> {
    let describe_layer =
        |verb: &str, layer: &LayerRequest| format!("\n  {verb} {} ({})", layer.name, layer.wants.join(", "));
    let missing = requests.iter().filter(|request| lock.find_pins(request).is_none());
    let unused = lock.layers.iter().map(|layer| &layer.request).filter(|request| !requests.contains(request));
    let mut differences: String = missing.map(|request| describe_layer("lacks", request)).collect();
    differences.extend(unused.map(|request| describe_layer("has unused", request)));
    if differences.is_empty() && lock.resolved_from == compute_cache_key(requests) {
        return Ok(());
    }
    Err(Error::input(ErrorCode::StaleLock, format!("{LOCK_FILE} no longer matches the recipe{differences}"))
        .with_hint("run `shipmatrix lock`, and commit the result"))
}

pub fn write_lock(lock: &Lock, directory: &Path) -> Result<()> {
    files::write_atomically(&directory.join(LOCK_FILE), render_lock(lock).expect("writing to a String cannot fail"))
}

/// One package per line, so that a diff of the lock reads as a list of upgrades.
fn render_lock(lock: &Lock) -> Result<String, std::fmt::Error> {
    let quote_string = |text: &str| toml::Value::from(text);
    let mut text = String::from("# Written by `shipmatrix lock`. Commit this file.\n");
    writeln!(text, "format = {}\nresolved-from = \"{}\"", lock.format, lock.resolved_from)?;
    if let Some(id) = &lock.app_id {
        writeln!(text, "app-id = {}", quote_string(id))?;
    }
    for layer in &lock.layers {
        let request = toml::to_string(&layer.request).map_err(|_| std::fmt::Error)?;
        writeln!(text, "\n[[layers]]\n{request}packages = [")?;
        for pin in &layer.packages {
            let (name, version) = (quote_string(&pin.name), quote_string(&pin.version));
            writeln!(text, "  {{ name = {name}, version = {version}, sha256 = \"{}\" }},", pin.sha256)?;
        }
        text.push_str("]\n");
    }
    Ok(text)
}
