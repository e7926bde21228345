//! Files that the recipe pins by hash, for build scripts that would otherwise download them.

use shipmatrix_cache::{Cache, files};
use shipmatrix_containers::http::download_file;
use shipmatrix_model::credentials::redact_url;
use shipmatrix_model::recipe::Engine;
use shipmatrix_model::recipe::written::Download;
use shipmatrix_model::{Digest, Error, ErrorCode, Result};
use std::path::{Path, PathBuf};

const BUCKET: &str = "downloads-v1";

/// The file keeps its name, because build scripts check its extension.
fn get_relative_path(file: &Download) -> String {
    let name = file.url.expose_credentials().split(['?', '#']).next().and_then(|path| path.rsplit(['/', '\\']).next());
    format!("{}/{}", file.sha256, name.filter(|name| !matches!(*name, "" | "." | "..")).unwrap_or("download"))
}

pub fn get_container_path(file: &Download) -> String {
    format!("/out/{}", get_relative_path(file))
}

/// The host variable that replaces the URL of the download for `variable`, so that no credential has to be committed.
fn get_url_override_name(variable: &str) -> String {
    format!("SHIPMATRIX_DOWNLOAD_{}", variable.replace(['-', '.'], "_"))
}

/// The file in the cache. It is fetched when it is missing or corrupt. `variable` is its key in `[engine.downloads]`.
pub fn fetch_download(variable: &str, file: &Download, cache: &Cache) -> Result<PathBuf> {
    let path = cache.get_entry_path(BUCKET, file.sha256);
    if files::hash_file(&path).is_ok_and(|(sha256, _)| sha256 == file.sha256) {
        return Ok(path);
    }
    let override_name = get_url_override_name(variable);
    let url_override = std::env::var(&override_name).ok().filter(|url| !url.is_empty());
    let url = url_override.as_deref().unwrap_or(file.url.expose_credentials());
    let hint = format!("check the network, and the URL under `[engine.downloads]` or in {override_name}");
    let response = download_file(cache, url, &hint)
        .map_err(|error| Error::failed(ErrorCode::DownloadFailed, error.message).with_hint(hint))?;
    let actual = import_download(&response.get_body_path(), cache)?;
    if actual != file.sha256 {
        let message = format!("{} has SHA-256 {actual}, and the recipe pins {}", redact_url(url), file.sha256);
        return Err(Error::failed(ErrorCode::HashMismatch, message));
    }
    Ok(path)
}

/// Moves `file`, which must be on the cache's file system, into the cache, keyed by its hash.
pub fn import_download(file: &Path, cache: &Cache) -> Result<Digest> {
    cache.store_by_hash(BUCKET, file)
}

/// Copies the engine's downloads, and no others, into the directory mounted at `/out`.
pub fn copy_downloads(engine: &Engine, cache: &Cache, directory: &Path) -> Result<()> {
    for (variable, file) in &engine.downloads {
        fs_err::create_dir_all(directory.join(file.sha256.to_string()))?;
        fs_err::copy(fetch_download(variable, file, cache)?, directory.join(get_relative_path(file)))?;
    }
    super::copy::normalize_metadata(directory)
}
