//! The cached hashes of a directory's files, by fingerprint. Every build reads the table, so its records have a fixed
//! size and are decoded on lookup: parsing JSON took longer than the `stat` calls.

use super::fingerprint::EncodedFingerprint;
use crate::host::ObjectId;
use shipmatrix_cache::files;
use shipmatrix_model::{Digest, Result};
use std::collections::HashMap;
use std::path::Path;

pub struct ContentHashes {
    pub sha256: Digest,
    /// The id of a blob with exactly these bytes; `None` outside git.
    pub blob_id: Option<ObjectId>,
    pub is_lfs_pointer: bool,
}

/// A fingerprint, two digests and two flags.
type Record = [u8; size_of::<EncodedFingerprint>() + 2 * size_of::<Digest>() + 2];

/// Borrows the table file's bytes, which are its records followed by their SHA-256.
pub struct HashTable<'a>(HashMap<&'a EncodedFingerprint, &'a Record>);

impl<'a> HashTable<'a> {
    /// Empty if `bytes` is corrupt.
    pub fn from_bytes(bytes: &'a [u8]) -> Self {
        let verified =
            bytes.split_last_chunk().filter(|(records, sha256)| Digest::from_bytes(records) == Digest(**sha256));
        let records: &[Record] = verified.map_or(&[], |(records, _)| records.as_chunks().0);
        Self(records.iter().map(|record| (record.first_chunk().expect("a record has a key"), record)).collect())
    }

    pub fn find_hashes(&self, fingerprint: &EncodedFingerprint) -> Option<ContentHashes> {
        let (sha256, rest) = self.0.get(fingerprint)?[fingerprint.len()..].split_first_chunk()?;
        let (blob_id, &[has_blob_id, is_lfs_pointer]) = rest.split_first_chunk()? else { return None };
        let blob_id = (has_blob_id == 1).then_some(ObjectId(Digest(*blob_id)));
        Some(ContentHashes { sha256: Digest(*sha256), blob_id, is_lfs_pointer: is_lfs_pointer == 1 })
    }
}

pub fn write_hash_table(path: &Path, records: impl Iterator<Item = (EncodedFingerprint, ContentHashes)>) -> Result<()> {
    let mut bytes = Vec::new();
    for (fingerprint, ContentHashes { sha256, blob_id, is_lfs_pointer }) in records {
        let blob_digest = blob_id.map_or([0; 32], |ObjectId(digest)| digest.0);
        let flags = [blob_id.is_some().into(), is_lfs_pointer.into()];
        [&fingerprint[..], &sha256.0, &blob_digest, &flags].iter().for_each(|field| bytes.extend_from_slice(field));
    }
    bytes.extend_from_slice(&Digest::from_bytes(&bytes).0);
    files::write_atomically(path, bytes)
}
