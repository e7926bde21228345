//! Microsoft's C runtime and Windows SDK, from Visual Studio's manifests: the parts that xwin selects for x86-64.
//!
//! The channel names the current manifest, and a manifest lists every file with its hash. The manifest is pinned
//! with its path on the server, so that it can be found after the channel is updated.

use super::http::download_file;
use super::store::{Store, create_hash_error};
use crate::image::manifest::MANIFEST_PIN;
use crate::json::read_json;
use serde::Deserialize;
use shipmatrix_model::{Digest, Error, ErrorCode, LayerPins, Pin, Result};

const CRT_PARTS: [&str; 3] = ["Headers", "x64.Desktop", "x64.Store"];
/// Each installer name, without `Windows SDK ` and `-x86_en-us.msi`, and whether every SDK has it.
const SDK_PARTS: [(&str, bool); 7] = [
    ("Desktop Headers x86", true),
    ("Desktop Headers x64", true),
    ("OnecoreUap Headers x86", false),
    ("for Windows Store Apps Headers", true),
    ("for Windows Store Apps Headers OnecoreUap", false),
    ("Desktop Libs x64", true),
    ("for Windows Store Apps Libs", true),
];
const UCRT: &str = "Microsoft.Windows.UniversalCRT.HeadersLibsSources.Msi";
const UCRT_INSTALLER: &str = "Universal CRT Headers Libraries and Sources-x86_en-us.msi";
const HINT: &str = "check SHIPMATRIX_MSVC_CHANNEL, or use an xwin directory with `windows-sdk = \"folder\"`";

/// A channel or a manifest.
#[derive(Deserialize)]
struct Catalog {
    #[serde(alias = "channelItems")]
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    id: String,
    version: String,
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    payloads: Vec<Payload>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Payload {
    file_name: String,
    sha256: Digest,
    url: String,
}

impl Payload {
    fn get_name(&self) -> &str {
        self.file_name.rsplit('\\').next().unwrap_or_default()
    }

    fn to_pin(&self, package: &Package) -> Pin {
        Pin { name: self.get_name().into(), version: package.version.clone(), sha256: self.sha256 }
    }

    fn download_package(&self, store: &Store) -> Result<Digest> {
        store.insert_response(download_file(&store.cache, &self.url, HINT)?)
    }
}

pub fn resolve_pins(store: &Store) -> Result<Vec<Pin>> {
    let (origin, path) = locate_current_manifest(store)?;
    let response = download_file(&store.cache, &format!("{origin}{path}"), HINT)?;
    let Catalog { packages } = response.parse_json()?;
    // The manifest hash in the channel does not match the manifest's bytes.
    let mut pins = vec![Pin { name: MANIFEST_PIN.into(), version: path, sha256: store.insert_response(response)? }];
    let find_package =
        |id: &str| packages.iter().find(|package| package.id == id).ok_or_else(|| create_missing_error(id));

    let get_crt_version =
        |package: &Package| parse_version(package.id.strip_prefix("Microsoft.VC.")?.strip_suffix(".CRT.Headers.base")?);
    let crt = find_newest(&packages, get_crt_version).ok_or_else(|| create_missing_error("C runtime"))?;
    for part in CRT_PARTS {
        let package = find_package(&crt.id.replace("Headers", part))?;
        pins.push(package.payloads.first().ok_or_else(|| create_missing_error(&package.id))?.to_pin(package));
    }

    let get_sdk_version = |package: &Package| parse_version(&package.id.strip_prefix("Win")?.replacen("SDK_", ".", 1));
    let sdk = find_newest(&packages, get_sdk_version).ok_or_else(|| create_missing_error("Windows SDK"))?;
    let installers =
        SDK_PARTS.map(|(part, is_required)| (sdk, format!("Windows SDK {part}-x86_en-us.msi"), is_required));
    for (package, name, is_required) in
        installers.into_iter().chain([(find_package(UCRT)?, UCRT_INSTALLER.into(), true)])
    {
        match package.payloads.iter().find(|payload| payload.get_name() == name) {
            Some(installer) => pins.extend(pin_installer_and_cabinets(store, package, installer)?),
            None if is_required => return Err(create_missing_error(&name)),
            None => {}
        }
    }
    Ok(pins)
}

/// An installer uses a few of its package's hundreds of cabinets, whose names it contains as plain text.
fn pin_installer_and_cabinets(store: &Store, package: &Package, installer: &Payload) -> Result<Vec<Pin>> {
    let (pin, path) = (installer.to_pin(package), store.get_package_path(installer.sha256));
    if !path.is_file() && installer.download_package(store)? != pin.sha256 {
        return Err(create_hash_error(&pin));
    }
    let bytes = fs_err::read(&path)?;
    let is_referenced = |name: &str| name.ends_with(".cab") && memchr::memmem::find(&bytes, name.as_bytes()).is_some();
    let cabinets = package.payloads.iter().filter(|payload| is_referenced(payload.get_name()));
    Ok(cabinets.map(|cabinet| cabinet.to_pin(package)).chain([pin]).collect())
}

pub fn download_packages(store: &Store, layer: &LayerPins, missing: &[&Pin]) -> Result<()> {
    let manifest = layer.packages.iter().find(|pin| pin.name == MANIFEST_PIN && pin.version.starts_with('/'));
    let manifest =
        manifest.ok_or_else(|| Error::input(ErrorCode::BadPin, "the lock pins no manifest for Microsoft's SDK"))?;
    if missing.contains(&manifest) {
        let url = format!("{}{}", locate_current_manifest(store)?.0, manifest.version);
        if store.insert_response(download_file(&store.cache, &url, HINT)?)? != manifest.sha256 {
            return Err(create_hash_error(manifest));
        }
    }
    let Catalog { packages } = read_json(&store.get_package_path(manifest.sha256))?;
    missing.iter().filter(|pin| **pin != manifest).try_for_each(|pin| {
        let mut payloads = packages.iter().flat_map(|package| &package.payloads);
        payloads
            .find(|payload| payload.sha256 == pin.sha256)
            .ok_or_else(|| create_missing_error(&pin.name))?
            .download_package(store)
            .map(drop)
    })
}

/// Returns the origin and the path of the manifest URL.
fn locate_current_manifest(store: &Store) -> Result<(String, String)> {
    let response = download_file(&store.cache, &store.settings.msvc_channel, HINT)?;
    let Catalog { packages } = response.parse_json()?;
    let mut manifests = packages.iter().filter(|item| item.kind == "Manifest").flat_map(|item| &item.payloads);
    let split = manifests.next().and_then(|Payload { url, .. }| Some(url.split_at(url.match_indices('/').nth(2)?.0)));
    split
        .map(|(origin, path)| (origin.into(), path.into()))
        .ok_or_else(|| response.create_parse_error("the channel lists no manifest"))
}

fn find_newest(packages: &[Package], get_version: impl Fn(&Package) -> Option<Vec<u32>>) -> Option<&Package> {
    packages.iter().filter(|package| get_version(package).is_some()).max_by_key(|package| get_version(package))
}

fn parse_version(version: &str) -> Option<Vec<u32>> {
    version.split('.').map(|part| part.parse().ok()).collect()
}

fn create_missing_error(name: &str) -> Error {
    Error::failed(ErrorCode::ResolveFailed, format!("Visual Studio's manifest has no {name}")).with_hint(HINT)
}
