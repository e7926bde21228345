//! The interface of a package kind.

use crate::archive::{ArchiveFormat, Walker};
use crate::content::{ContentFile, Member, Scratch};
use crate::request::Export;
use shipmatrix_cache::Cache;
use shipmatrix_model::{ArtifactKind, Digest, Layout, Os, Package, Result};
use std::borrow::Cow;
use std::path::Path;

/// The settings that determine which artifacts an export writes.
#[derive(Debug, Clone, Copy)]
pub struct ArtifactOptions<'a> {
    pub os: Os,
    pub layout: Layout,
    pub packages: &'a [Package],
    pub has_appimage_runtime: bool,
    pub is_signed: bool,
}

/// The package formats of one platform.
pub struct PackageFormats {
    /// The kind that is written for `Package::Archive`, or when no other kind is selected.
    pub archive_kind: ArtifactKind,
    pub archive_format: ArchiveFormat,
    /// Whether the members of the `archive_kind` artifact are in one top-level directory.
    pub has_root_directory: bool,
    /// The suffix of a single-file executable; `None` if the platform has none.
    pub executable_suffix: Option<&'static str>,
}

impl PackageFormats {
    pub const ZIP: Self = Self {
        archive_kind: ArtifactKind::Archive,
        archive_format: ArchiveFormat::Zip,
        has_root_directory: true,
        executable_suffix: None,
    };
}

pub struct PackageContext<'a> {
    pub export: &'a Export<'a>,
    pub formats: &'a PackageFormats,
    pub cache: &'a Cache,
    pub scratch: &'a Scratch,
    /// As the compiler wrote it.
    pub engine: ContentFile,
    pub has_launcher: bool,
}

pub trait Packager: Sync {
    /// The part of the file name after the export's stem.
    fn get_suffix(&self, formats: &PackageFormats) -> String;

    /// Whether an export with `options` writes this kind in addition to the platform's archive.
    fn is_selected(&self, _options: &ArtifactOptions, _formats: &PackageFormats) -> bool {
        false
    }

    /// Writes `members`, of which the first is the entry point, to `path`. Returns the file's digest and size.
    fn write_package(&self, context: &PackageContext, members: Cow<[Member]>, path: &Path) -> Result<(Digest, u64)>;

    /// Whether `header` starts with the format's magic number. Audit and diff descend into such files.
    fn has_magic(&self, _header: &[u8]) -> bool {
        false
    }

    /// Whether read-back and `unpack` open the file at `path`, which starts with `header`, with `walk_entries`.
    fn is_package(&self, _path: &Path, header: &[u8]) -> bool {
        self.has_magic(header)
    }

    fn walk_entries(&self, path: &Path, walker: &Walker) -> Result<()>;
}
