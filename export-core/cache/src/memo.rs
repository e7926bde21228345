//! Small JSON results in the cache. A missing or corrupt one is recomputed.

use crate::files;
use serde::{Serialize, de::DeserializeOwned};
use shipmatrix_model::{Digest, Error, Result, compute_cache_key};
use std::io::{self, BufWriter, Write};
use std::{fs, path::Path};

/// An entry is the SHA-256 of its JSON, then the JSON, so that corruption is detected.
pub fn read_entry<T: DeserializeOwned>(path: &Path) -> Option<T> {
    let bytes = fs::read(path).ok()?;
    let (sha256, json) = bytes.split_first_chunk()?;
    (Digest::from_bytes(json) == Digest(*sha256)).then(|| serde_json::from_slice(json).ok())?
}

pub fn write_entry(path: &Path, value: &impl Serialize) -> Result<()> {
    // Streamed, and serialized twice: a memo may list every file of the project.
    let mut file = files::create_temp_file_for(path)?;
    let mut writer = BufWriter::new(&mut file);
    writer.write_all(&compute_cache_key(value).0).map_err(Error::from_io("write", path))?;
    serde_json::to_writer(&mut writer, value).map_err(Error::from_io("write", path))?;
    writer.into_inner().map_err(io::Error::from).map_err(Error::from_io("write", path))?;
    file.persist(path).map(drop).map_err(Error::from_io("write", path))
}

pub fn read_or_compute<T: Serialize + DeserializeOwned>(path: &Path, compute: impl FnOnce() -> Result<T>) -> Result<T> {
    if let Some(value) = read_entry(path) {
        return Ok(value);
    }
    let value = compute()?;
    write_entry(path, &value)?;
    Ok(value)
}
