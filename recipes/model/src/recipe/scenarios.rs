//! `[smoke] scenario`: one name, or a list.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(untagged, expecting = "a scenario's name, or a list of them")]
pub enum Scenarios {
    One(String),
    Several(Vec<String>),
}

impl Scenarios {
    pub fn list_names(&self) -> &[String] {
        match self {
            Self::One(name) => std::slice::from_ref(name),
            Self::Several(names) => names,
        }
    }
}
