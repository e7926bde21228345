//! The requirements of ELF, PE, Mach-O and wasm files, and the gates on them. No binary is executed.

mod allowlists;
mod floors;
mod gates;
mod host_paths;
mod report;
mod scan;

pub use super::container::find_program;
pub use crate::archive::{ARCHIVE_LIMIT, ArchiveBudget, TarEntry, walk_tar};
pub use crate::binary::{BinaryKind, FileMetadata, Format, VersionFamily, VersionedSymbol};
pub use floors::MinimumVersion;
pub use gates::{Policy, evaluate_gates};
pub use report::{FileReport, Limits, Report, SectionSize, Unreadable};
pub use scan::{Subject, audit_subjects};
