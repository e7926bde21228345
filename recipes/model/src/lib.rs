//! The data types that the host-side crates share. Nothing here does I/O.

mod artifact_kind;
pub mod credentials;
mod error;
mod error_code;
mod image_spec;
mod key;
mod kinds;
mod lock;
pub mod paths;
mod pins;
pub mod plan;
pub mod recipe;
pub mod record;
mod row;
mod size;
pub mod text;

pub use artifact_kind::ArtifactKind;
pub use error::{Error, Result};
pub use error_code::ErrorCode;
pub use image_spec::{BuildSpec, DEFAULT_RUST, Sdk};
pub use key::compute_cache_key;
pub use kinds::{Layout, Os, Package, Runner};
pub use lock::{LOCK_FILE, LOCK_FORMAT, Lock};
pub use pins::{LayerPins, LayerRequest, Origin, Pin};
pub use row::{Row, RowId};
pub use shipmatrix_payload::{Digest, Hasher};
pub use size::Size;
