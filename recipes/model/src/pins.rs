//! An image layer in the lock: its request, and the exact packages that the request resolved to.

use crate::Digest;
use serde::{Deserialize, Serialize};

/// The source of a layer's packages. It never includes a host name.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    Debian,
    CondaForge,
    /// Official Rust releases, from rustup's manifests.
    Rustup,
    /// An image in an OCI registry.
    Registry,
    /// Visual Studio's downloads.
    Microsoft,
    /// A local directory that the user provides.
    Folder,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LayerRequest {
    /// Unique among the layers of one lock.
    pub name: String,
    pub origin: Origin,
    /// Debian's `<suite>/<architecture>`, conda's or an image's platform, or rustup's channel.
    pub platform: String,
    /// Package names, with a version where the package client accepts one.
    pub wants: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LayerPins {
    #[serde(flatten)]
    pub request: LayerRequest,
    pub packages: Vec<Pin>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Pin {
    pub name: String,
    /// Debian's version, conda's `<version>=<build>`, or another origin's identifier of the file.
    pub version: String,
    pub sha256: Digest,
}
