//! Generated content: cook steps and wasm components.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A program that converts source assets to shipped assets. It runs offline, and can read only its inputs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Cook {
    pub name: String,
    /// A program in the build image, and its arguments.
    #[serde(default)]
    pub command: Vec<String>,
    /// A binary of the workspace, instead of `command`.
    pub bin: Option<String>,
    /// Arguments appended to `command` or passed to `bin`.
    #[serde(default)]
    pub args: Vec<String>,
    /// Directories, files or globs, from the source or from an earlier step's outputs.
    #[serde(default)]
    pub inputs: Vec<String>,
    /// Directories, files or globs. They are added to the content at the same paths.
    pub outputs: Vec<String>,
    /// Debian 11 packages that the step needs.
    #[serde(default)]
    pub system_packages: Vec<String>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
}

/// Workspace `cdylib`s that are built for wasm, once, and shipped as content.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields, default)]
pub struct Components {
    /// Package names, in load order.
    pub packages: Vec<String>,
    /// Adds every `cdylib` of the workspace that depends on this crate.
    pub depending_on: Option<String>,
    /// The components' directory in the content.
    pub folder: String,
    pub target: String,
    pub profile: String,
    /// Each package's settings, which are written to the manifest as JSON.
    pub config: BTreeMap<String, serde_json::Value>,
}

impl Default for Components {
    fn default() -> Self {
        Self {
            packages: Vec::new(),
            depending_on: None,
            folder: "components".into(),
            target: "wasm32-unknown-unknown".into(),
            profile: "release".into(),
            config: BTreeMap::new(),
        }
    }
}
