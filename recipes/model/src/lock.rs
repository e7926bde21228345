//! The contents of `shipmatrix.lock`: every package of the build images, by name, version and SHA-256.

use crate::{Digest, LayerPins, LayerRequest, compute_cache_key};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

pub const LOCK_FILE: &str = "shipmatrix.lock";
pub const LOCK_FORMAT: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Lock {
    pub format: u32,
    /// The digest of the recipe's layer requests.
    pub resolved_from: Digest,
    /// The app id if the recipe has none. It names players' save directories, so it never changes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub app_id: Option<String>,
    pub layers: Vec<LayerPins>,
}

impl Lock {
    pub fn new(app_id: Option<String>, mut layers: Vec<LayerPins>) -> Self {
        layers.sort_by(|left, right| left.request.cmp(&right.request));
        let requests: BTreeSet<_> = layers.iter().map(|layer| &layer.request).collect();
        Self { format: LOCK_FORMAT, resolved_from: compute_cache_key(&requests), app_id, layers }
    }

    pub fn find_pins(&self, request: &LayerRequest) -> Option<&LayerPins> {
        self.layers.iter().find(|layer| layer.request == *request)
    }
}
