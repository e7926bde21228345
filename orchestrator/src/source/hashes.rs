//! Hashes source files in parallel, and caches each hash by the file's fingerprint.

use super::hash_table::{ContentHashes, HashTable, write_hash_table};
use super::{Entry, FileFingerprint, FileMetadata};
use crate::host::{ObjectFormat, ObjectId};
use rayon::prelude::*;
use shipmatrix_cache::Cache;
use shipmatrix_model::{Digest, Error, Hasher, Result, compute_cache_key};
use std::collections::BTreeSet;
use std::fs::{File, Metadata};
use std::io::{self, BufRead, BufReader, ErrorKind};
use std::path::{MAIN_SEPARATOR, Path};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

/// The Git LFS specification keeps pointers below this size.
pub const LFS_POINTER_LIMIT: u64 = 1024;

#[derive(Clone)]
pub struct HashedFile {
    pub path: String,
    pub entry: Entry,
    /// The id of a blob with exactly these bytes; `None` outside git.
    pub blob_id: Option<ObjectId>,
    pub is_lfs_pointer: bool,
}

/// Hashes `paths` in order, with blob ids in `format`. A deleted file is omitted.
pub fn hash_files(
    root: &Path,
    paths: BTreeSet<String>,
    format: Option<ObjectFormat>,
    cache: &Cache,
) -> Result<Vec<HashedFile>> {
    let table_path = cache.get_entry_path("hashes-v2", compute_cache_key(&(root, format)));
    let table_bytes = fs_err::read(&table_path).unwrap_or_default();
    let table = HashTable::from_bytes(&table_bytes);
    let (start_time, is_table_stale) = (SystemTime::now(), AtomicBool::new(false));
    // Returns the fingerprint only if the hashes may be cached under it.
    let hash_path = |path: String| -> Result<Option<(HashedFile, Option<_>)>> {
        let disk_path = root.join(&path);
        let metadata = match fs_err::symlink_metadata(&disk_path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
            result => result?,
        };
        if metadata.is_symlink() {
            let target = fs_err::read_link(&disk_path)?.display().to_string().replace(MAIN_SEPARATOR, "/");
            let blob_id = format.map(|format| format.hash_blob(target.as_bytes()));
            return Ok(Some((HashedFile { path, entry: Entry::Link(target), blob_id, is_lfs_pointer: false }, None)));
        } else if !metadata.is_file() {
            return Ok(None);
        }
        let fingerprint = FileFingerprint::from_metadata(&metadata);
        let cached = fingerprint.and_then(|fingerprint| table.find_hashes(&fingerprint.to_bytes()));
        let table_key =
            fingerprint.filter(|fingerprint| fingerprint.is_stable_at(start_time)).map(FileFingerprint::to_bytes);
        if cached.is_none() && table_key.is_some() {
            is_table_stale.store(true, Ordering::Relaxed);
        }
        let hashes = cached.map_or_else(|| hash_content(&disk_path, metadata.len(), format), Ok);
        let ContentHashes { sha256, blob_id, is_lfs_pointer } = hashes.map_err(Error::from_io("read", &disk_path))?;
        let entry = Entry::File(FileMetadata { sha256, size: metadata.len(), executable: is_executable(&metadata) });
        Ok(Some((HashedFile { path, entry, blob_id, is_lfs_pointer }, table_key)))
    };
    // Collecting an indexed iterator fills one allocation; collecting a `Result` would concatenate per-thread copies.
    let results: Vec<_> = Vec::from_iter(paths).into_par_iter().map(hash_path).collect();
    drop(table);
    drop(table_bytes);

    if is_table_stale.into_inner() {
        let records = results.iter().flatten().flatten().filter_map(|(file, table_key)| {
            let Entry::File(FileMetadata { sha256, .. }) = file.entry else { return None };
            Some(((*table_key)?, ContentHashes { sha256, blob_id: file.blob_id, is_lfs_pointer: file.is_lfs_pointer }))
        });
        write_hash_table(&table_path, records)?;
    }
    results.into_iter().filter_map(Result::transpose).map(|result| Ok(result?.0)).collect()
}

/// Reads the file once for all of its hashes.
fn hash_content(path: &Path, size: u64, format: Option<ObjectFormat>) -> io::Result<ContentHashes> {
    const MAX_BUFFER_SIZE: u64 = 128 * 1024;
    let mut reader =
        BufReader::with_capacity(size.clamp(LFS_POINTER_LIMIT, MAX_BUFFER_SIZE) as usize, File::open(path)?);
    let (mut sha256, mut blob) = (Hasher::default(), format.map(|format| format.create_blob_hasher(size)));
    let is_lfs_pointer = size < LFS_POINTER_LIMIT && parse_lfs_pointer(reader.fill_buf()?).is_some();
    while let chunk @ [_, ..] = reader.fill_buf()? {
        sha256.update(chunk);
        blob.iter_mut().for_each(|blob| blob.update(chunk));
        let length = chunk.len();
        reader.consume(length);
    }
    Ok(ContentHashes { sha256: sha256.finish(), blob_id: blob.map(|blob| blob.finish()), is_lfs_pointer })
}

/// The pointer that Git LFS commits for a file.
pub fn render_lfs_pointer(FileMetadata { sha256, size, .. }: &FileMetadata) -> String {
    format!("version https://git-lfs.github.com/spec/v1\noid sha256:{sha256}\nsize {size}\n")
}

/// The object id in a Git LFS pointer; `None` if `bytes` is not a pointer.
pub fn parse_lfs_pointer(bytes: &[u8]) -> Option<Digest> {
    let text = str::from_utf8(bytes).ok().filter(|text| text.starts_with("version https://git-lfs."))?;
    text.lines().find_map(|line| line.strip_prefix("oid sha256:"))?.parse().ok()
}

#[cfg(unix)]
pub fn is_executable(metadata: &Metadata) -> bool {
    // The owner's bit, as in git: the others depend on the umask.
    std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0
}

#[cfg(not(unix))]
pub fn is_executable(_: &Metadata) -> bool {
    false
}
