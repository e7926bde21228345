//! Which of a row's artifacts a smoke test starts.

use serde::{Deserialize, Serialize};
use shipmatrix_export_core::{Contents, Role};
use shipmatrix_model::record::ArtifactRecord;

/// An artifact that a smoke test can unpack and start.
#[derive(Clone, Serialize, Deserialize)]
pub struct Runnable {
    pub artifact: String,
    pub entry_point: String,
    pub has_launcher: bool,
}

impl Runnable {
    /// A row's archives, else its first artifact.
    pub fn select_artifacts(artifacts: &[ArtifactRecord]) -> Vec<&str> {
        let is_archive = |artifact: &&ArtifactRecord| artifact.kind.is_runnable() && !artifact.kind.is_executable();
        let archives: Vec<_> = artifacts.iter().filter(is_archive).collect();
        let selected = if archives.is_empty() { artifacts.iter().take(1).collect() } else { archives };
        selected.into_iter().map(|artifact| artifact.path.as_str()).collect()
    }

    pub fn new(artifact: &str, contents: &Contents) -> Self {
        let has_launcher = contents.binaries.iter().any(|binary| binary.role == Role::Launcher);
        Self { artifact: artifact.into(), entry_point: contents.entry_point.clone(), has_launcher }
    }
}
