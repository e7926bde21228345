//! Git object ids, computed without running git.

use serde::{Deserialize, Serialize};
use sha1::{Digest as _, Sha1};
use shipmatrix_model::{Digest, Hasher};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub enum ObjectFormat {
    Sha1,
    Sha256,
}

/// A SHA-1 id is padded with zero bytes, so that both formats have one size.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct ObjectId(pub Digest);

pub enum ObjectHasher {
    Sha1(Sha1),
    Sha256(Hasher),
}

impl ObjectFormat {
    pub fn from_id(hex_id: &str) -> Self {
        if hex_id.len() == 64 { Self::Sha256 } else { Self::Sha1 }
    }

    /// A hasher that expects the `size` bytes of a blob.
    pub fn create_blob_hasher(self, size: u64) -> ObjectHasher {
        self.create_hasher("blob", size)
    }

    fn create_hasher(self, kind: &str, size: u64) -> ObjectHasher {
        let mut hasher = match self {
            Self::Sha1 => ObjectHasher::Sha1(Sha1::new()),
            Self::Sha256 => ObjectHasher::Sha256(Hasher::default()),
        };
        hasher.update(format!("{kind} {size}\0").as_bytes());
        hasher
    }

    pub fn hash_blob(self, bytes: &[u8]) -> ObjectId {
        self.hash_object("blob", bytes)
    }

    /// `kind` is `blob`, `tree` or `commit`.
    pub fn hash_object(self, kind: &str, bytes: &[u8]) -> ObjectId {
        let mut hasher = self.create_hasher(kind, bytes.len() as u64);
        hasher.update(bytes);
        hasher.finish()
    }
}

impl ObjectId {
    pub fn from_hex(hex_id: &str) -> Option<Self> {
        let mut digits = [b'0'; 64];
        digits.get_mut(..hex_id.len())?.copy_from_slice(hex_id.as_bytes());
        str::from_utf8(&digits).ok()?.parse().ok().map(Self)
    }

    /// The id as a tree object stores it.
    pub fn as_bytes(&self, format: ObjectFormat) -> &[u8] {
        if format == ObjectFormat::Sha1 { &self.0.0[..20] } else { &self.0.0 }
    }

    pub fn to_hex(self, format: ObjectFormat) -> String {
        match format {
            ObjectFormat::Sha1 => format!("{:.40}", self.0),
            ObjectFormat::Sha256 => self.0.to_string(),
        }
    }
}

impl ObjectHasher {
    pub fn update(&mut self, bytes: &[u8]) {
        match self {
            Self::Sha1(hasher) => hasher.update(bytes),
            Self::Sha256(hasher) => hasher.update(bytes),
        }
    }

    pub fn finish(self) -> ObjectId {
        match self {
            Self::Sha1(hasher) => {
                let (sha1, mut padded) = (hasher.finalize(), [0; 32]);
                padded[..sha1.len()].copy_from_slice(&sha1);
                ObjectId(Digest(padded))
            }
            Self::Sha256(hasher) => ObjectId(hasher.finish()),
        }
    }
}
