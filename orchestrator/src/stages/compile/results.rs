//! Compiled outputs, cached under the fingerprint of what their builds observed.

use super::snapshot::{Observations, Snapshot};
use fs_err as fs;
use shipmatrix_cache::{Cache, files, memo};
use shipmatrix_model::{Digest, Error, ErrorCode, Result, compute_cache_key};
use std::path::{Path, PathBuf};

#[derive(Clone)]
pub struct CompiledOutput {
    pub path: PathBuf,
    pub sha256: Digest,
    /// The PDB, when the profile has debug info. The executable contains its hash.
    pub symbols: Option<PathBuf>,
}

const ENGINE_BUCKET: &str = "engines-v2";
const OBSERVATION_BUCKET: &str = "observations-v1";
/// Distinct sets of observed paths kept for one command, so that reverting an edit finds the earlier result.
const MAX_OBSERVATION_SETS: usize = 8;

fn read_observation_sets(result_cache: &Cache, command_key: Digest) -> Vec<Observations> {
    memo::read_entry(&result_cache.get_entry_path(OBSERVATION_BUCKET, command_key)).unwrap_or_default()
}

fn compute_result_key(command_key: Digest, observations: &Observations, snapshot: &Snapshot) -> Digest {
    compute_cache_key(&(command_key, snapshot.compute_fingerprint(observations)))
}

/// The result of an earlier run of the command that `snapshot` matches on every path that the run accessed.
pub fn find_result(result_cache: &Cache, command_key: Digest, snapshot: &Snapshot) -> Option<CompiledOutput> {
    let sets = read_observation_sets(result_cache, command_key);
    sets.iter().find_map(|observations| {
        load_output(result_cache, ENGINE_BUCKET, compute_result_key(command_key, observations, snapshot))
    })
}

pub fn store_result(
    result_cache: &Cache,
    command_key: Digest,
    snapshot: &Snapshot,
    observations: Observations,
    (output, symbols): (PathBuf, Option<PathBuf>),
) -> Result<CompiledOutput> {
    let result_key = compute_result_key(command_key, &observations, snapshot);
    let compiled = store_output(result_cache, ENGINE_BUCKET, result_key, &output, symbols.as_deref())?;
    let mut sets = read_observation_sets(result_cache, command_key);
    sets.retain(|stored_set| *stored_set != observations);
    sets.insert(0, observations);
    sets.truncate(MAX_OBSERVATION_SETS);
    memo::write_entry(&result_cache.get_entry_path(OBSERVATION_BUCKET, command_key), &sets)?;
    Ok(compiled)
}

/// A file is named by its hash, to detect corruption. A PDB keeps its name, in a directory named by its hash.
pub fn load_output(result_cache: &Cache, bucket: &str, key: Digest) -> Option<CompiledOutput> {
    let (mut program, mut symbols) = (None, None);
    for entry in fs::read_dir(result_cache.get_entry_path(bucket, key)).ok()? {
        let path = entry.ok()?.path();
        let pdb = fs::read_dir(&path).ok().and_then(|mut entries| Some(entries.next()?.ok()?.path()));
        let (sha256, _) = files::hash_file(pdb.as_ref().unwrap_or(&path)).ok()?;
        (*path.file_stem()? == *sha256.to_string()).then_some(())?;
        if pdb.is_some() { symbols = pdb } else { program = Some((path, sha256)) }
    }
    let (path, sha256) = program.filter(|(path, _)| path.extension().is_some() == symbols.is_some())?;
    Some(CompiledOutput { path, sha256, symbols })
}

pub fn store_output(
    result_cache: &Cache,
    bucket: &str,
    key: Digest,
    output: &Path,
    symbols: Option<&Path>,
) -> Result<CompiledOutput> {
    if let Some(compiled) = load_output(result_cache, bucket, key) {
        return Ok(compiled);
    }
    files::remove_directory(&result_cache.get_entry_path(bucket, key))?;
    result_cache.get_or_create_directory(bucket, key, |directory| {
        let get_hashed_path =
            |file: &Path| files::hash_file(file).map(|(sha256, _)| directory.join(sha256.to_string()));
        if let Some(pdb) = symbols {
            let pdb_directory = get_hashed_path(pdb)?;
            fs::create_dir(&pdb_directory)?;
            fs::copy(pdb, pdb_directory.join(pdb.file_name().unwrap_or_default()))?;
        }
        // The extension makes a deleted PDB detectable.
        let extension = if symbols.is_some() { "with-symbols" } else { "" };
        Ok(fs::copy(output, get_hashed_path(output)?.with_extension(extension)).map(drop)?)
    })?;
    load_output(result_cache, bucket, key)
        .ok_or_else(|| Error::failed(ErrorCode::Io, "the compiled engine is missing from the cache after being stored"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_without_its_pdb_is_a_miss_and_is_stored_again() {
        let directory = tempfile::tempdir().unwrap();
        let (cache, key) = (Cache::open(&directory.path().join("cache")).unwrap(), Digest::from_bytes("key"));
        let [program, pdb] = ["game.exe", "game.pdb"].map(|name| directory.path().join(name));
        [&program, &pdb].iter().for_each(|path| fs::write(path, path.display().to_string()).unwrap());
        let store_entry = || store_output(&cache, ENGINE_BUCKET, key, &program, Some(&pdb)).unwrap();
        fs::remove_dir_all(store_entry().symbols.unwrap().parent().unwrap()).unwrap();
        assert!(load_output(&cache, ENGINE_BUCKET, key).is_none());
        assert!(store_entry().symbols.unwrap().ends_with("game.pdb"));
    }
}
