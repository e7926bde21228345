//! The table of package kinds.

use super::appimage::AppImagePackager;
use super::archive::{ARCHIVE, SYMBOLS};
use super::executable::ExecutablePackager;
use super::packager::{ArtifactOptions, PackageFormats, Packager};
use super::prefix::{APP_DIR, PREFIX};
use super::signature::SignaturePackager;
use shipmatrix_model::{ArtifactKind, Package, Result};
use std::io::Read;
use std::path::Path;

/// In the order of writing. The executable is first, so that read-back of the other kinds can reuse its result.
const PACKAGERS: &[(ArtifactKind, &dyn Packager)] = &[
    (ArtifactKind::Executable, &ExecutablePackager),
    (ArtifactKind::Prefix, &PREFIX),
    (ArtifactKind::Appimage, &AppImagePackager),
    (ArtifactKind::Appdir, &APP_DIR),
    (ArtifactKind::Archive, &ARCHIVE),
    (ArtifactKind::IosInputs, &ARCHIVE),
    (ArtifactKind::Symbols, &SYMBOLS),
    (ArtifactKind::Signature, &SignaturePackager),
];

pub fn get_packager(kind: ArtifactKind) -> &'static dyn Packager {
    PACKAGERS.iter().find(|entry| entry.0 == kind).expect("every kind that an export writes is in PACKAGERS").1
}

pub fn find_packager_by_magic(header: &[u8]) -> Option<&'static dyn Packager> {
    PACKAGERS.iter().map(|entry| entry.1).find(|packager| packager.has_magic(header))
}

/// The packager that can unpack the file at `path`; `None` for a single-file executable or an unknown format.
pub fn detect_packager(path: &Path) -> Result<Option<&'static dyn Packager>> {
    let mut header = Vec::new();
    fs_err::File::open(path)?.take(64).read_to_end(&mut header)?;
    Ok(PACKAGERS.iter().map(|entry| entry.1).find(|packager| packager.is_package(path, &header)))
}

/// The kinds with a payload that an export writes, in the order of writing.
pub fn select_kinds(options: &ArtifactOptions, formats: &PackageFormats) -> Vec<ArtifactKind> {
    let selected = PACKAGERS.iter().filter(|(_, packager)| packager.is_selected(options, formats));
    let mut kinds: Vec<_> = selected.map(|(kind, _)| *kind).collect();
    if kinds.is_empty() || options.packages.contains(&Package::Archive) {
        kinds.push(formats.archive_kind);
    }
    kinds
}
