//! Cache keys: the digest of a value's JSON serialization.

use crate::{Digest, Hasher};
use serde::Serialize;

/// A cache key over all of a step's inputs. Maps in them must be ordered.
pub fn compute_cache_key(inputs: &impl Serialize) -> Digest {
    let mut hasher = Hasher::default();
    serde_json::to_writer(&mut hasher, inputs).expect("cache inputs serialize to JSON");
    hasher.finish()
}
