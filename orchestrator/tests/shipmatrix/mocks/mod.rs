//! Runs the scripts in this directory, which build mock downloads from files in the default images.

use crate::support::open_user_store;
use shipmatrix_cache::Cache;
use shipmatrix_containers::{Image, Mount, Outcome, Runtime, RuntimeChoice, Settings, Store, list_layer_requests};
use shipmatrix_model::BuildSpec;
use std::path::Path;

/// Creates a store with an empty cache in `cache`.
pub fn create_empty_store(cache: impl AsRef<Path>, settings: Settings) -> Store {
    Store::new(Cache::open(cache.as_ref()).unwrap(), |_| {}).with_settings(settings)
}

pub fn create_build_image(zig: bool) -> Image {
    let requests = list_layer_requests(&BuildSpec { zig, ..BuildSpec::default() });
    let layers: Vec<_> =
        requests.iter().map(|request| open_user_store().resolve_layer(request, false).unwrap()).collect();
    open_user_store().assemble_build_image(&layers).unwrap()
}

/// Runs `argv` with this directory mounted at `/src` and `output_directory` at `/out`.
pub fn run_in_image(image: &Image, argv: &[&str], output_directory: impl AsRef<Path>) {
    std::fs::create_dir_all(&output_directory).unwrap();
    let scripts = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/shipmatrix/mocks");
    let mounts = [Mount::new_read_only(scripts, "/src"), Mount::new_writable(output_directory.as_ref(), "/out")];
    let output = Runtime::from_choice(RuntimeChoice::Sandbox, &open_user_store())
        .unwrap()
        .run_tool(image, argv, &mounts)
        .unwrap();
    assert_eq!(output.outcome, Outcome::Exited(0), "{argv:?}\n{}\n{}", output.stdout, output.stderr);
}
