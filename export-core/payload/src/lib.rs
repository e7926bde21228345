//! The shipmatrix payload format: its one reader and one writer.
//!
//! An [`Index`] describes a payload in every [`Layout`]. In a single file it is appended after the files
//! ([`Index::assign_offsets`]); in the other layouts it is the launch file, [`LAUNCH_FILE`]. [`Package`] opens either.

mod digest;
mod error;
mod home;
mod ids;
mod index;
mod json;
mod layout;
mod marker;
mod package;
mod path;
mod records;
mod single;
#[cfg(feature = "sources")]
pub mod sources;

pub use digest::{Digest, Hasher, InvalidDigest};
pub use error::{Error, Result};
pub use home::get_game_home;
pub use ids::{compute_content_id, compute_payload_id};
pub use index::Index;
pub use marker::{GUEST_MARKER, build_guest_marker};
pub use package::{FileReader, PAYLOAD_VARIABLE, Package};
pub use path::check_path;
pub use records::{App, Entry, FORMAT, Head, LAUNCH_FILE, Launch, Layout, MAX_FILES, MAX_INDEX_SIZE, NOTICES, Role};
pub use single::{SingleFile, TRAILER_SIZE, Trailer, find_certificate_table};
