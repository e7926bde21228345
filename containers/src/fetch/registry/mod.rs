//! A base image from an OCI registry, as package files: its manifest for x86-64 Linux, and each of its layers.
//! No engine is involved, so the sandbox can run the image too.

mod credentials;
mod reference;
mod session;

use super::http::Response;
use super::store::Store;
use crate::image::manifest::{MANIFEST_PIN, Manifest, Platform};
use reference::Reference;
use session::Session;
use shipmatrix_model::{Digest, Error, ErrorCode, LayerRequest, Pin, Result};

pub fn resolve_pins(store: &Store, request: &LayerRequest) -> Result<Vec<Pin>> {
    let name = request.wants.concat();
    let image = Reference::parse(&name)?;
    let mut session = Session::new(store, &image);
    let platform_error = |actual: String| {
        Error::input(ErrorCode::BadBaseImage, format!("{name} is for {actual}, and builds run on {}", request.platform))
            .with_hint(format!("build the image with `--platform {}`", request.platform))
    };

    let mut response = match image.digest {
        Some(digest) => fetch_by_digest(&mut session, "manifests", digest)?,
        None => session.fetch_path(&format!("manifests/{}", image.tag))?,
    };
    let mut manifest: Manifest = response.parse_json()?;
    if !manifest.manifests.is_empty() {
        let platforms =
            manifest.manifests.iter().filter_map(|entry| Some((entry.platform.as_ref()?.format_name(), entry)));
        let (_, descriptor) = (platforms.clone().find(|(platform, _)| *platform == request.platform))
            .ok_or_else(|| platform_error(platforms.map(|(platform, _)| platform).collect::<Vec<_>>().join(", ")))?;
        response = fetch_by_digest(&mut session, "manifests", descriptor.digest)?;
        manifest = response.parse_json()?;
    }
    let config = manifest.config.ok_or_else(|| response.create_parse_error("the manifest has no `config`"))?;
    let platform = fetch_by_digest(&mut session, "blobs", config.digest)?.parse_json::<Platform>()?.format_name();
    if platform != request.platform {
        return Err(platform_error(platform));
    }

    let layers = manifest.layers.iter().enumerate();
    let mut pins: Vec<_> = layers
        .map(|(index, layer)| Pin { name: "layer".into(), version: format!("{index:03}"), sha256: layer.digest })
        .collect();
    pins.push(Pin { name: MANIFEST_PIN.into(), version: platform, sha256: store.insert_response(response)? });
    Ok(pins)
}

/// Downloads by digest only: the tag may have moved.
pub fn download_packages(store: &Store, request: &LayerRequest, pins: &[&Pin]) -> Result<()> {
    let image = Reference::parse(&request.wants.concat())?;
    let mut session = Session::new(store, &image);
    pins.iter().try_for_each(|pin| {
        let kind = if pin.name == MANIFEST_PIN { "manifests" } else { "blobs" };
        store.insert_response(session.fetch_path(&format!("{kind}/sha256:{}", pin.sha256))?).map(drop)
    })
}

fn fetch_by_digest(session: &mut Session, kind: &str, digest: Digest) -> Result<Response> {
    let response = session.fetch_path(&format!("{kind}/sha256:{digest}"))?;
    if response.hash_body()? == digest {
        return Ok(response);
    }
    Err(Error::failed(
        ErrorCode::HashMismatch,
        format!("the registry's response for sha256:{digest} has another digest"),
    ))
}
