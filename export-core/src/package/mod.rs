//! Package kinds. Each is one `Packager` and one entry in `table`.

mod appimage;
mod archive;
mod executable;
mod output;
mod packager;
mod prefix;
pub mod readme;
mod signature;
mod table;

pub use executable::INDEX_ENTRY;
pub use output::Output;
pub use packager::{ArtifactOptions, PackageContext, PackageFormats, Packager};
pub use table::{detect_packager, find_packager_by_magic, get_packager, select_kinds};
