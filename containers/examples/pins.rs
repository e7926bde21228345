//! Resolves the default pins again, and writes them to `images/default-pins.toml`.
//!
//! `cargo run -p shipmatrix-containers --example pins`

use shipmatrix_cache::{Cache, files};
use shipmatrix_containers::{Store, create_sandbox_request, list_layer_requests};
use shipmatrix_model::{BuildSpec, LayerPins};
use std::collections::BTreeMap;
use std::path::Path;

const TARGETS: [&str; 6] = [
    "aarch64-apple-darwin",
    "aarch64-apple-ios",
    "aarch64-unknown-linux-gnu",
    "wasm32-unknown-unknown",
    "x86_64-apple-darwin",
    "x86_64-pc-windows-msvc",
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let cache = tempfile::tempdir()?;
    let store = Store::new(Cache::open(cache.path())?, |step| eprintln!("{step}"));
    let spec = BuildSpec { targets: TARGETS.map(String::from).into(), zig: true, ..BuildSpec::default() };
    let requests = list_layer_requests(&spec).into_iter().chain([create_sandbox_request()]);
    let layers: Vec<LayerPins> =
        requests.map(|request| store.resolve_layer(&request, true)).collect::<Result<_, _>>()?;

    let pins = toml::to_string(&BTreeMap::from([("layers", layers)]))?;
    let text = format!("# Written by `cargo run -p shipmatrix-containers --example pins`.\n\n{pins}");
    Ok(files::write_atomically(&Path::new(env!("CARGO_MANIFEST_DIR")).join("images/default-pins.toml"), text)?)
}
