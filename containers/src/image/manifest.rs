//! The fields of an OCI image manifest or index that shipmatrix reads.

use serde::{Deserialize, Deserializer};
use shipmatrix_model::Digest;

/// The name of the pin that holds a layer's manifest.
pub const MANIFEST_PIN: &str = "manifest";

#[derive(Deserialize)]
pub struct Manifest {
    /// Empty unless this is an index.
    #[serde(default)]
    pub manifests: Vec<Descriptor>,
    pub config: Option<Descriptor>,
    #[serde(default)]
    pub layers: Vec<Descriptor>,
}

#[derive(Deserialize)]
pub struct Descriptor {
    #[serde(deserialize_with = "deserialize_digest")]
    pub digest: Digest,
    pub platform: Option<Platform>,
}

#[derive(Deserialize)]
pub struct Platform {
    os: String,
    architecture: String,
}

impl Platform {
    pub fn format_name(&self) -> String {
        format!("{}/{}", self.os, self.architecture)
    }
}

fn deserialize_digest<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Digest, D::Error> {
    String::deserialize(deserializer)?.trim_start_matches("sha256:").parse().map_err(serde::de::Error::custom)
}
