//! The `shipmatrix` command: it plans a release, runs the plan, and records what happened in MATRIX.json.

mod ci;
pub mod cli;
mod events;
mod host;
mod publishers;
mod release_directory;
mod source;
mod stages;
mod workflows;

pub use release_directory::read_release_record;
pub use workflows::verify;
pub use workflows::version::changelog::find_section as changelog_section;
