//! The URL of a pinned download, which may contain a credential.

use crate::credentials::redact_url;
use serde::{Deserialize, Serialize, Serializer};
use std::{cell::Cell, fmt};

thread_local! {
    static SERIALIZES_CREDENTIALS: Cell<bool> = const { Cell::new(false) };
}

/// Serializes and displays without its credential. Only `expose_credentials` returns the URL as written.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(transparent)]
pub struct DownloadUrl(String);

impl DownloadUrl {
    /// For the HTTP request.
    pub fn expose_credentials(&self) -> &str {
        &self.0
    }
}

/// Converts to JSON with the credentials, for merging recipe tables in memory.
pub(crate) fn to_unredacted_json(table: &impl Serialize) -> serde_json::Value {
    SERIALIZES_CREDENTIALS.set(true);
    let json = serde_json::to_value(table);
    SERIALIZES_CREDENTIALS.set(false);
    json.expect("a recipe table serializes to JSON")
}

impl Serialize for DownloadUrl {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if SERIALIZES_CREDENTIALS.get() { serializer.serialize_str(&self.0) } else { serializer.collect_str(self) }
    }
}

impl fmt::Display for DownloadUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&redact_url(&self.0))
    }
}

impl fmt::Debug for DownloadUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_string().fmt(formatter)
    }
}
