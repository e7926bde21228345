//! The export request and its artifacts.

use super::app::App;
use super::contents::Contents;
use super::web::Web;
use crate::content::{Content, ContentFile};
use serde::{Deserialize, Serialize};
use shipmatrix_model::{ArtifactKind, Digest, Layout, Os, Package, Result};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Arch {
    X86_64,
    Aarch64,
    Wasm32,
}

/// Signs in place a Windows executable, a Mach-O file or a whole `.app` directory.
pub type Signer<'a> = &'a (dyn Fn(&Path) -> Result<()> + Sync);

#[derive(Clone, Copy, Default)]
pub enum Signing<'a> {
    /// No signature on Windows; an ad hoc signature on macOS.
    #[default]
    None,
    /// Called on Windows and macOS; Linux has no signatures inside its files.
    Hook(Signer<'a>),
    /// Attach again the detached Windows signatures found in this release directory.
    Reattach(&'a Path),
}

/// One row's export. Start from [`Export::new`] and set what differs.
#[derive(Clone)]
pub struct Export<'a> {
    pub app: &'a App,
    /// `<name>-<version>-<row>`: starts each artifact's name, and names the directory inside an archive.
    pub stem: &'a str,
    pub os: Os,
    pub layout: Layout,
    pub packages: &'a [Package],
    /// One executable, or Mach-O slices to join into a universal one. For iOS, the static library.
    pub engine: &'a [PathBuf],
    /// As `engine`. May be empty unless [`needs_launcher`].
    pub launcher: &'a [PathBuf],
    pub content: &'a Content,
    /// Platform files next to the engine, outside the content id. Each `path` is a bare file name.
    pub native: &'a [ContentFile],
    /// Arguments and variables that the launcher passes to the engine.
    pub args: &'a [String],
    pub env: &'a BTreeMap<String, String>,
    /// Debug files that the linker wrote next to the engine, such as a PDB, for the `symbols` artifact.
    pub symbols: &'a [PathBuf],
    /// Seconds since 1970, on every archive member.
    pub mtime: u64,
    pub signing: Signing<'a>,
    /// Without one, `Package::Appimage` produces an archive of the AppDir.
    pub appimage_runtime: Option<&'a Path>,
    pub web: Option<&'a Web>,
}

impl<'a> Export<'a> {
    /// The `single` layout in an archive, unsigned, dated 1980-01-01, with no launcher yet.
    pub fn new(app: &'a App, stem: &'a str, os: Os, engine: &'a [PathBuf], content: &'a Content) -> Self {
        static NO_VARIABLES: BTreeMap<String, String> = BTreeMap::new();
        Self {
            app,
            stem,
            os,
            layout: Layout::Single,
            packages: &[Package::Archive],
            engine,
            launcher: &[],
            content,
            native: &[],
            args: &[],
            env: &NO_VARIABLES,
            symbols: &[],
            mtime: 315_532_800,
            signing: Signing::None,
            appimage_runtime: None,
            web: None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Artifact {
    pub kind: ArtifactKind,
    /// Inside the output directory.
    pub file_name: String,
    pub size: u64,
    pub sha256: Digest,
    /// As read back. Symbols and signatures carry no payload.
    pub contents: Option<Contents>,
}
