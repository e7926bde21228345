//! Replaces the launch file in an export without a launcher. It contains no hash, because the signature of an `.app`'s
//! main executable covers it.

use super::app::AppInfo;
use serde::{Deserialize, Serialize};

/// Paths are relative to the export's root: the directory of this file, or its `.app`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Description {
    pub app: AppInfo,
    pub engine: String,
    /// A directory, ending in a slash, that contains the content. Without one, there is nothing but notices.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub content: Option<String>,
}

impl Description {
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = serde_json::to_vec(self).expect("a description is plain data");
        bytes.push(b'\n');
        bytes
    }
}
