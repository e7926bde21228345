//! MATRIX.json. It contains no timestamp, host name or host path, so it is as reproducible as the artifacts.

mod dirty_paths;
mod gate;

use crate::recipe::{Recipe, SmokeKind};
use crate::{ArtifactKind, Digest, Lock, Os, RowId, Runner};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::fmt;

pub use dirty_paths::{DirtyCause, DirtyPath, DirtyPaths};
pub use gate::Gate;

pub const MATRIX_FILE: &str = "MATRIX.json";
pub const SCHEMA: u32 = 1;

#[derive(JsonSchema)]
#[expect(dead_code, reason = "describes a digest in the schema")]
struct Sha256(#[schemars(regex(pattern = "^[0-9a-f]{64}$"))] String);

/// The artifacts of a shipmatrix release, their inputs, and the results of their checks.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReleaseRecord {
    pub schema: u32,
    pub name: String,
    pub version: String,
    pub prerelease: bool,
    pub app_id: String,
    pub tool: Tool,
    pub source: SourceRecord,
    pub recipe: Recipe,
    #[schemars(with = "serde_json::Map<String, serde_json::Value>")]
    pub lock: Lock,
    /// The output of each cook step and wasm component, in execution order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cooked: Vec<CookRecord>,
    pub parity: Parity,
    pub rows: Vec<RowRecord>,
    /// The SBOM and the provenance statement.
    pub documents: Vec<ArtifactRecord>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Tool {
    pub version: String,
    /// The SHA-256 of shipmatrix's own sources and Cargo.lock.
    pub build: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SourceRecord {
    pub commit: Option<String>,
    pub dirty: bool,
    /// The paths that make the source dirty.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dirty_paths: Option<DirtyPaths>,
    #[schemars(with = "Sha256")]
    pub tree: Digest,
    #[schemars(with = "Sha256")]
    pub cargo_lock: Digest,
    /// The recipe's directory, relative to the root of the source.
    pub project: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CookRecord {
    pub name: String,
    pub files: usize,
    /// The digest of the paths and hashes of the step's outputs.
    #[schemars(with = "Sha256")]
    pub sha256: Digest,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Parity {
    pub ok: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RowRecord {
    pub id: RowId,
    pub targets: Vec<String>,
    pub status: Status,
    pub reason: Option<Reason>,
    pub image: Option<String>,
    pub engine: Option<EngineRecord>,
    #[schemars(with = "Option<Sha256>")]
    pub payload_id: Option<Digest>,
    #[schemars(with = "Option<Sha256>")]
    pub content_id: Option<Digest>,
    pub gates: Vec<Gate>,
    /// Null unless the program was started.
    pub smoke: Option<SmokeRecord>,
    pub artifacts: Vec<ArtifactRecord>,
    /// Whether the recipe's signing hook signed its programs.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub signed: bool,
    /// Mach-O imports that the linker could not check, and that macOS resolves at load time.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flat_imports: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING-KEBAB-CASE")]
pub enum Status {
    Shipped,
    BuiltNotRun,
    NotShipped,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Reason {
    pub code: ReasonCode,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ReasonCode {
    BuildFailed,
    CookFailed,
    NeedsSdk,
    GateFailed,
    ParityFailed,
    SmokeFailed,
    SignFailed,
    SmokeUnavailable,
    SmokeOff,
    NeedsMac,
    NotSelected,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct EngineRecord {
    #[schemars(with = "Sha256")]
    pub sha256: Digest,
    pub size: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SmokeRecord {
    pub kind: SmokeKind,
    pub ran_on: Runner,
    pub ok: bool,
    /// The self-test's digest of its final state.
    pub digest: Option<String>,
    /// The artifacts that were unpacked and started.
    pub artifacts: Vec<String>,
    /// The scenarios that passed, if the recipe has several. `digest` is then the hash of their digests.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scenarios: Vec<ScenarioRecord>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ScenarioRecord {
    pub name: String,
    pub digest: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ArtifactRecord {
    pub kind: ArtifactKind,
    /// Relative to the release directory.
    pub path: String,
    pub size: u64,
    #[schemars(with = "Sha256")]
    pub sha256: Digest,
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl fmt::Display for ReasonCode {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl Status {
    /// The status of a row with the given `reason`.
    pub fn from_reason(reason: Option<ReasonCode>, os: Os) -> Self {
        match reason {
            None => Self::Shipped,
            Some(ReasonCode::SmokeOff | ReasonCode::SmokeUnavailable) => Self::BuiltNotRun,
            Some(ReasonCode::NeedsMac) if os == Os::Macos => Self::BuiltNotRun,
            Some(_) => Self::NotShipped,
        }
    }
}

impl ReasonCode {
    pub fn is_failure(self) -> bool {
        !matches!(self, Self::SmokeOff | Self::NeedsMac | Self::NotSelected)
    }
}

impl fmt::Display for Tool {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} (build {:.12})", self.version, self.build)
    }
}

impl RowRecord {
    /// The record of a row that was not selected for the build.
    pub fn new_unselected(id: RowId, targets: Vec<String>) -> Self {
        Self {
            id,
            targets,
            status: Status::NotShipped,
            reason: Some(Reason { code: ReasonCode::NotSelected, message: "left out by --row".into() }),
            image: None,
            engine: None,
            payload_id: None,
            content_id: None,
            gates: Vec::new(),
            smoke: None,
            artifacts: Vec::new(),
            signed: false,
            flat_imports: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// The artifact that a player downloads.
    pub fn find_download(&self) -> Option<&ArtifactRecord> {
        self.artifacts.iter().find(|artifact| artifact.kind == ArtifactKind::Archive).or(self.artifacts.first())
    }

    pub fn get_reason_code(&self) -> Option<ReasonCode> {
        self.reason.as_ref().map(|reason| reason.code)
    }

    pub fn is_failure(&self) -> bool {
        self.get_reason_code().is_some_and(ReasonCode::is_failure)
    }
}

impl ReleaseRecord {
    /// Every file that MATRIX.json lists.
    pub fn list_files(&self) -> impl Iterator<Item = &ArtifactRecord> {
        self.rows.iter().flat_map(|row| &row.artifacts).chain(&self.documents)
    }

    pub fn has_failure(&self) -> bool {
        !self.parity.ok || self.rows.iter().any(RowRecord::is_failure)
    }

    /// Whether every row was attempted, and none failed.
    pub fn is_complete(&self) -> bool {
        !self.has_failure() && self.rows.iter().all(|row| row.get_reason_code() != Some(ReasonCode::NotSelected))
    }
}
