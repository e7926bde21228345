//! Rust's own releases, from a server in rustup's format.
//!
//! A request's platform is a channel, and each package is `<component>:<target>`. A pin's name is a file name,
//! and its version is the release date, which is that file's directory on the server.

use super::client::validate_argument;
use super::http::download_file;
use super::store::Store;
use serde::Deserialize;
use shipmatrix_model::{Digest, Error, ErrorCode, LayerPins, LayerRequest, Pin, Result};
use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

#[derive(Deserialize)]
struct Manifest {
    date: String,
    pkg: BTreeMap<String, Component>,
}

#[derive(Deserialize)]
struct Component {
    #[serde(default)]
    target: BTreeMap<String, Archives>,
}

#[derive(Deserialize)]
struct Archives {
    available: bool,
    url: Option<String>,
    hash: Option<Digest>,
    xz_url: Option<String>,
    xz_hash: Option<Digest>,
}

/// A channel such as `nightly` changes, and its components must be of one release: `siblings` determine the date.
pub fn resolve_pins(store: &Store, request: &LayerRequest, siblings: &[LayerPins]) -> Result<Vec<Pin>> {
    let channel = &request.platform;
    let is_sibling = |layer: &&LayerPins| layer.request.origin == request.origin && layer.request.platform == *channel;
    let date = siblings.iter().filter(is_sibling).flat_map(|layer| &layer.packages).map(|pin| &*pin.version).next();
    date.iter().try_for_each(|date| validate_argument("date", date))?;
    let url = format!("{}/dist/{}", get_server_url(store)?, format_manifest_path(channel, date));
    let response = download_file(&store.cache, &url, "check the Rust version or channel")?;
    let text = fs_err::read_to_string(response.get_body_path())?;
    let manifest: Manifest = toml::from_str(&text).map_err(|cause| response.create_parse_error(cause.message()))?;

    let find_pin = |package: &String| {
        let (component, target) = package.split_once(':')?;
        let archives = manifest.pkg.get(component)?.target.get(target).filter(|archives| archives.available)?;
        let (url, sha256) =
            archives.xz_url.as_ref().zip(archives.xz_hash).or(archives.url.as_ref().zip(archives.hash))?;
        let mut parts = url.rsplit('/');
        Some(Pin { name: parts.next()?.into(), version: parts.next()?.into(), sha256 })
    };
    let missing_error = |package: &String| {
        let message = format!("Rust {channel} of {} has no {}", manifest.date, package.replace(':', " for "));
        Error::failed(ErrorCode::NotPublished, message).with_hint("check the target's name, or pin another release")
    };
    request.wants.iter().map(|package| find_pin(package).ok_or_else(|| missing_error(package))).collect()
}

fn format_manifest_path(channel: &str, date: Option<&str>) -> String {
    let is_exact = channel.split('.').count() == 3;
    match (channel.split_once('-'), date) {
        (Some((name, date)), _) if !is_exact => format!("{date}/channel-rust-{name}.toml"),
        (_, Some(date)) if !is_exact => format!("{date}/channel-rust-{channel}.toml"),
        _ => format!("channel-rust-{channel}.toml"),
    }
}

pub fn download_packages(store: &Store, pins: &[&Pin]) -> Result<()> {
    let server = get_server_url(store)?;
    pins.iter().try_for_each(|Pin { name, version, .. }| {
        [name, version].into_iter().try_for_each(|value| validate_argument("pinned package", value))?;
        let hint = "set RUSTUP_DIST_SERVER to a server that has this release";
        store.insert_response(download_file(&store.cache, &format!("{server}/dist/{version}/{name}"), hint)?).map(drop)
    })
}

/// The user's setting, else the server that the host's Rust was installed from.
fn get_server_url(store: &Store) -> Result<String> {
    let detect_server = || {
        // Run outside the project, whose toolchain file could make rustup install a toolchain.
        let sysroot =
            Command::new("rustc").args(["--print", "sysroot"]).current_dir(store.cache.get_root()).output().ok()?;
        let sysroot = Path::new(str::from_utf8(&sysroot.stdout).ok()?.trim());
        parse_server_url(&fs_err::read_to_string(sysroot.join("lib/rustlib/multirust-channel-manifest.toml")).ok()?)
    };
    let url = store.settings.rustup_server.clone().or_else(detect_server).ok_or_else(|| {
        let message = "no Rust release server is known: the host's Rust was not installed by rustup";
        Error::failed(ErrorCode::NoPackageClient, message).with_hint("set RUSTUP_DIST_SERVER")
    })?;
    Ok(url.trim_end_matches('/').into())
}

fn parse_server_url(manifest: &str) -> Option<String> {
    manifest.lines().find_map(|line| Some(line.strip_prefix("url = \"")?.rsplit_once("/dist/")?.0.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_selects_the_archived_manifest() {
        assert_eq!(format_manifest_path("nightly", None), "channel-rust-nightly.toml");
        assert_eq!(format_manifest_path("nightly", Some("2026-01-02")), "2026-01-02/channel-rust-nightly.toml");
        assert_eq!(format_manifest_path("beta-2026-03-04", None), "2026-03-04/channel-rust-beta.toml");
        assert_eq!(format_manifest_path("1.94.0", Some("2026-01-02")), "channel-rust-1.94.0.toml");
    }

    #[test]
    fn an_installed_manifest_names_its_server() {
        let manifest = "available = true\nurl = \"https://example.org/rust/dist/2026-01-02/cargo.tar.gz\"\n";
        assert_eq!(parse_server_url(manifest).unwrap(), "https://example.org/rust");
    }
}
