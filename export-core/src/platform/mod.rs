//! Platforms. Each is one module with a `PlatformExporter`, and one entry in `get_exporter`.

mod exporter;
mod ios;
mod layout;
mod linux;
mod macos;
mod programs;
mod web;
mod windows;

pub use macos::is_bundle_file;

use crate::package::{ArtifactOptions, get_packager, select_kinds};
use crate::request::Export;
use exporter::PlatformExporter;
use shipmatrix_model::{ArtifactKind, Layout, Os};

pub fn get_exporter(os: Os) -> &'static PlatformExporter {
    match os {
        Os::Linux => &linux::EXPORTER,
        Os::Windows => &windows::EXPORTER,
        Os::Macos => &macos::EXPORTER,
        Os::Ios => &ios::EXPORTER,
        Os::Web => &web::EXPORTER,
    }
}

/// Whether `export` needs a launcher. Reads neither `engine` nor `launcher`, so it can precede their compilation.
pub fn needs_launcher(export: &Export) -> bool {
    get_exporter(export.os).needs_launcher(export)
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PlannedArtifact {
    pub kind: ArtifactKind,
    /// The file name after the export's stem.
    pub suffix: String,
    /// Whether it depends on the inputs: symbols need debug information, and a launcher's signature a launcher.
    pub is_optional: bool,
}

/// The artifacts that `export` writes for `options`, in the order in which it returns them. Does no I/O.
pub fn plan_artifacts(options: &ArtifactOptions) -> Vec<PlannedArtifact> {
    let PlatformExporter { formats, signature_qualifiers, .. } = get_exporter(options.os);
    let plan_artifact = |kind, qualifier: &str, is_optional| {
        let suffix = [qualifier, &get_packager(kind).get_suffix(formats)].concat();
        PlannedArtifact { kind, suffix, is_optional }
    };
    let mut artifacts = vec![plan_artifact(ArtifactKind::Symbols, "", true)];
    artifacts.extend(select_kinds(options, formats).into_iter().map(|kind| plan_artifact(kind, "", false)));
    if let Some([engine, launcher]) = signature_qualifiers.filter(|_| options.is_signed) {
        artifacts.push(plan_artifact(ArtifactKind::Signature, engine, false));
        artifacts.push(plan_artifact(ArtifactKind::Signature, launcher, options.layout != Layout::Single));
    }
    artifacts.sort_by_key(|artifact| artifact.kind as u8);
    artifacts
}
