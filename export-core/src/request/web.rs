//! The options of a web export, and the manifest that lists the site's files.

use super::app::AppInfo;
use crate::content::{ContentFile, Role};
use serde::{Deserialize, Serialize};
use shipmatrix_model::Digest;
use std::collections::BTreeSet;

pub const MANIFEST_FILE: &str = "shipmatrix-web.json";
pub const MANIFEST_FORMAT: u32 = 1;
pub const PAGE_FILE: &str = "index.html";

/// What a web export takes besides its wasm and content.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Web {
    /// The module that wasm-bindgen wrote for `--target web`, and the files under its `snippets/`.
    pub glue: Option<ContentFile>,
    pub snippets: Vec<ContentFile>,
    /// Plain scripts to run first, such as miniquad's `gl.js`. Native files that end in `.js` follow them.
    pub scripts: Vec<ContentFile>,
    /// The project's own HTML.
    pub page: Option<ContentFile>,
    /// The paths of content to download before the game starts. Without a list, all of it for an engine that links
    /// the guest library, else none.
    pub preload: Option<BTreeSet<String>>,
    /// Any of `webgl`, `webgl2` and `webgpu`.
    pub needs: Vec<String>,
    /// The id of a canvas that the engine expects to find.
    pub canvas: Option<String>,
    pub gzip: bool,
    pub brotli: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub format: u32,
    pub app: AppInfo,
    /// Every file but the manifest, sorted by path.
    pub files: Vec<WebFile>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WebFile {
    pub path: String,
    /// The wasm is the engine. The page, the scripts and the hosting files are native files.
    pub role: Role,
    pub size: u64,
    pub gzip_size: u64,
    pub sha256: Digest,
    /// Whether a player waits for it before the game starts.
    pub first_download: bool,
}
