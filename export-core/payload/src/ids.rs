//! The digests that identify a payload. Every field is length-prefixed, so the encoding is unambiguous.

use crate::{Digest, Entry, Hasher, Launch};

/// `contentId`: hashes the content files' paths and SHA-256s, given in any order.
pub fn compute_content_id<'a>(content: impl IntoIterator<Item = (&'a str, Digest)>) -> Digest {
    hash_files("shipmatrix content 1", content.into_iter().collect()).finish()
}

/// `payloadId`: hashes every file's payload path and SHA-256, given in any order, and the launch entry.
pub fn compute_payload_id<'a>(files: impl IntoIterator<Item = (&'a str, Digest)>, launch: &Launch) -> Digest {
    let mut hasher = hash_files("shipmatrix payload 1", files.into_iter().collect());
    hash_text(&mut hasher, &launch.engine);
    hash_count(&mut hasher, launch.args.len());
    for argument in &launch.args {
        hash_text(&mut hasher, argument);
    }
    hash_count(&mut hasher, launch.env.len());
    for (name, value) in &launch.env {
        hash_text(&mut hasher, name);
        hash_text(&mut hasher, value);
    }
    hasher.finish()
}

/// Hashes the unpacked path, digest, size and executable flag of `files`, which are sorted by path.
pub(crate) fn compute_tree_id<'a>(files: impl Iterator<Item = &'a Entry>) -> Digest {
    let mut hasher = Hasher::default();
    for file in files {
        hash_text(&mut hasher, file.get_unpacked_path());
        hasher.update(file.sha256.0);
        hasher.update(file.size.to_le_bytes());
        hasher.update([u8::from(file.executable)]);
    }
    hasher.finish()
}

fn hash_files(label: &str, mut files: Vec<(&str, Digest)>) -> Hasher {
    files.sort_unstable();
    let mut hasher = Hasher::default();
    hash_text(&mut hasher, label);
    hash_count(&mut hasher, files.len());
    for (path, sha256) in files {
        hash_text(&mut hasher, path);
        hasher.update(sha256.0);
    }
    hasher
}

fn hash_count(hasher: &mut Hasher, count: usize) {
    hasher.update((count as u64).to_le_bytes());
}

fn hash_text(hasher: &mut Hasher, text: &str) {
    hash_count(hasher, text.len());
    hasher.update(text);
}
