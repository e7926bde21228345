//! A row of the matrix, with every override of its variant and platform applied.

use crate::recipe::written::{self, PinnedFile};
use crate::recipe::{Engine, Gates, Launch, Payload, Smoke, SmokeKind};
use crate::{Layout, Os, Package, Runner, choice};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::fmt;

/// `<platform>` or `<platform>+<variant>`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub struct RowId(pub String);

impl RowId {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn get_variant(&self) -> Option<&str> {
        self.0.split_once('+').map(|(_, variant)| variant)
    }
}

impl fmt::Display for RowId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

choice! {
    Product {
        Executable,
        StaticLibrary,
        /// A `cdylib` for wasm.
        Component,
    }
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Row {
    pub id: RowId,
    pub os: Os,
    pub targets: Vec<String>,
    pub zig: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    /// Whether it builds with the user's own macOS SDK.
    pub apple_sdk: bool,
    pub product: Product,
    pub runner: Option<Runner>,
    /// Why no container can run the row, when it has no `runner`.
    #[serde(skip)]
    pub no_runner_reason: String,
    pub engine: Engine,
    pub native: Vec<String>,
    pub launch: Launch,
    pub payload: Payload,
    pub layout: Layout,
    pub packages: Vec<Package>,
    pub appimage_runtime: Option<PinnedFile>,
    pub smoke: Smoke,
    pub gates: Gates,
    /// Empty for any other system.
    pub web: written::Web,
}

impl Row {
    /// Whether `shipmatrix smoke` can evaluate the row. Only the containers' display shows a window's pixels.
    pub fn has_native_smoke_test(&self) -> bool {
        matches!(self.smoke.kind, SmokeKind::SelfTest | SmokeKind::Command)
    }
}
