//! The contents of an artifact, as read back.

use super::app::AppInfo;
use super::web::WebFile;
use crate::binary::FileMetadata;
use crate::content::Role;
use serde::{Deserialize, Serialize};
use shipmatrix_model::{Digest, Layout};
use std::collections::BTreeMap;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Contents {
    pub app: AppInfo,
    pub layout: Layout,
    pub payload_id: Digest,
    pub content_id: Digest,
    pub engine: PackedFile,
    /// What a player starts, relative to the directory given to `unpack`.
    pub entry_point: String,
    /// The arguments that the launcher passes to the engine.
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// The payload, sorted by path: engine, native files and content.
    pub files: Vec<PackedFile>,
    /// The engine, the launcher and the native libraries, for the gates.
    pub binaries: Vec<Binary>,
    /// For the web: the files as they are served.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub site: Vec<WebFile>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PackedFile {
    pub path: String,
    pub sha256: Digest,
    pub size: u64,
    pub role: Role,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Binary {
    /// The file's name, without its directory.
    pub name: String,
    pub role: Role,
    #[serde(rename = "facts")]
    pub metadata: FileMetadata,
}

/// A single-file executable that has been read back already. An archive member with its hash contains the same.
#[derive(Clone, Copy)]
pub struct VerifiedExecutable<'a> {
    pub sha256: Digest,
    pub size: u64,
    pub contents: &'a Contents,
}
