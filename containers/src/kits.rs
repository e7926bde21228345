//! Kits are the runtime libraries that the link scripts compile into `/cache/kits` when a link first needs them.

use crate::image::Image;
use crate::runtime::{Job, Mount, Runtime};
use shipmatrix_model::Result;
use std::path::Path;

/// `image` without the project's system packages, so that projects share it; `None` if its links use no kits.
pub fn derive_kit_image(image: &Image) -> Result<Option<Image>> {
    image.has_layer("zig").then(|| image.select_layers(|layer| !layer.name.starts_with("system-"))).transpose()
}

/// Links an empty program for `target`, which leaves in `cache_directory` the kits that every program needs.
/// A failed link is not an error: the project's own link then builds the kits, or reports the cause.
pub fn build_default_kits(runtime: &Runtime, image: &Image, target: &str, cache_directory: &Path) -> Result<()> {
    let script = r#"unset CARGO_TARGET_DIR CARGO_BUILD_BUILD_DIR && cargo init --vcs=none --name=empty empty && cd empty &&
        cargo build --offline --release --target="$0""#;
    let job = Job::new_tool(image, ["sh", "-c", script, target]);
    let mounts = vec![Mount::new_writable(cache_directory, "/cache")];
    runtime.run_captured(Job { env: image.get_build_environment().clone(), mounts, ..job }).map(drop)
}
