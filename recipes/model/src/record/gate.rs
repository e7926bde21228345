//! The result of one check of a row against a limit.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Gate {
    pub name: String,
    pub found: String,
    pub limit: String,
    pub ok: bool,
    /// The violations, if the gate failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

impl Gate {
    pub fn new(name: &str, found: impl ToString, limit: impl ToString, violations: &[String]) -> Self {
        let detail = (!violations.is_empty()).then(|| violations.join("; "));
        Self {
            name: name.into(),
            found: found.to_string(),
            limit: limit.to_string(),
            ok: violations.is_empty(),
            detail,
        }
    }
}
