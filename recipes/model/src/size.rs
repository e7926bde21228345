//! Human-readable byte sizes: `100MB`, `1.5 GiB`, `4096`.

use serde::{Deserialize, Serialize};
use std::{fmt, str::FromStr};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(try_from = "SizeLiteral")]
pub struct Size(pub u64);

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(untagged, expecting = "a size such as \"100MB\", or a number of bytes")]
enum SizeLiteral {
    Bytes(u64),
    Text(String),
}

impl TryFrom<SizeLiteral> for Size {
    type Error = String;

    fn try_from(literal: SizeLiteral) -> Result<Self, String> {
        match literal {
            SizeLiteral::Bytes(bytes) => Ok(Self(bytes)),
            SizeLiteral::Text(text) => text.parse(),
        }
    }
}

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.parse::<bytesize::ByteSize>()
            .map(|size| Self(size.as_u64()))
            .map_err(|_| format!("`{text}` is not a size; write it like \"100MB\" or \"1.5GiB\""))
    }
}

impl fmt::Display for Size {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&bytesize::ByteSize(self.0).display().si().to_string())
    }
}
