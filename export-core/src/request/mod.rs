//! The inputs and results of an export.

mod app;
mod contents;
mod description;
mod export;
mod icon;
mod web;

pub use app::{App, AppInfo, check_file_name};
pub use contents::{Binary, Contents, PackedFile, VerifiedExecutable};
pub use description::Description;
pub use export::{Arch, Artifact, Export, Signer, Signing};
pub use icon::Icon;
pub use web::{MANIFEST_FILE, MANIFEST_FORMAT, Manifest, PAGE_FILE, Web, WebFile};
