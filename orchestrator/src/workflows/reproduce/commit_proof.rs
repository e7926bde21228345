//! Proves, without a repository, that a set of files is a commit: their git tree hash must be the commit's.

use crate::host::{FileMode, Git, ObjectFormat, ObjectId, TreeEntry};
use crate::source::{Entry, Source};
use crate::stages::compile::synthetic_git;
use base64::prelude::{BASE64_STANDARD, Engine};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use shipmatrix_cache::files;
use shipmatrix_model::paths::{get_file_name, get_parent_path, join_relative_path};
use shipmatrix_model::{Digest, Error, ErrorCode, Result};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

/// The git objects that cannot be computed from the files, in base64, by path in the source.
#[derive(Default, Serialize, Deserialize)]
pub struct CommitProof {
    /// The commit object of each submodule.
    submodules: BTreeMap<String, String>,
    /// The blob of each file that a checkout converts: a Git LFS pointer, or text with other line endings.
    blobs: BTreeMap<String, String>,
}

/// An entry of a tree object. Git sorts entries by name, with a `/` after the name of a directory.
type TreeEntries = BTreeMap<String, (&'static str, ObjectId)>;

impl CommitProof {
    /// Reads the objects from `root`, a checkout of `commit`.
    pub fn from_checkout(root: &Path, commit: &str) -> Result<Self> {
        let mut proof = Self::default();
        proof.add_repository(root, "", commit)?;
        Ok(proof)
    }

    fn add_repository(&mut self, root: &Path, prefix: &str, commit: &str) -> Result<()> {
        let git = Git::discover(&root.join(prefix)).expect("a checkout is a repository");
        let format = ObjectFormat::from_id(commit);
        for TreeEntry { path, mode, id } in git.list_tree(commit)?.iter() {
            let (path, hex_id) = (join_relative_path(prefix, path), id.to_hex(format));
            match mode {
                FileMode::Submodule => {
                    let object = synthetic_git::read_commit_object(&root.join(&path), &hex_id)?;
                    self.submodules.insert(path.clone(), BASE64_STANDARD.encode(object));
                    self.add_repository(root, &path, &hex_id)?;
                }
                FileMode::Regular { .. } if hash_file(format, &root.join(&path))? != id => {
                    self.blobs.insert(path, BASE64_STANDARD.encode(git.read_output(&["cat-file", "blob", &hex_id])?));
                }
                FileMode::Regular { .. } | FileMode::Symlink => {}
            }
        }
        Ok(())
    }

    /// Fails unless `source` has exactly the files, modes and links of `commit`, whose object is `commit_object`.
    pub fn verify_source(&self, source: &Source, commit: &str, commit_object: &[u8]) -> Result<()> {
        let create_error = |cause: &str| {
            Error::failed(ErrorCode::BadBundle, format!("the bundle's source is not commit {commit}: {cause}"))
                .with_hint(
                    "pass --source DIR with a clone that has the commit, if the bundle was written without its \
                 submodules' commits or its Git LFS pointers; otherwise do not trust the bundle",
                )
        };
        let format = ObjectFormat::from_id(commit);
        let has_tree =
            |object: &[u8], id: ObjectId| object.starts_with(format!("tree {}\n", id.to_hex(format)).as_bytes());
        if format.hash_object("commit", commit_object).to_hex(format) != commit {
            return Err(create_error("its commit object has another hash"));
        }
        let hash_entry = |(path, entry): (&String, &Entry)| {
            let (mode, id) = match (entry, self.blobs.get(path)) {
                (Entry::Link(target), _) => ("120000", format.hash_blob(target.as_bytes())),
                (Entry::File(file), blob) => {
                    let id = blob.map(|blob| Ok(format.hash_blob(&decode_object(blob))));
                    let id = id.unwrap_or_else(|| hash_file(format, &source.get_disk_path(path)))?;
                    (if file.executable { "100755" } else { "100644" }, id)
                }
            };
            Ok((path.clone(), (mode, id)))
        };
        let mut directories: BTreeMap<String, TreeEntries> = BTreeMap::new();
        for (path, entry) in source.files.par_iter().map(hash_entry).collect::<Result<Vec<_>>>()? {
            directories.entry(get_parent_path(&path).into()).or_default().insert(get_file_name(&path).into(), entry);
        }
        // A directory sorts before everything in it, so the last one has no subdirectory left.
        let mut root_id = None;
        while let Some((path, entries)) = directories.pop_last() {
            let tree_id = hash_tree(format, &entries);
            let (name, entry) = match self.submodules.get(&path).map(|object| decode_object(object)) {
                _ if path.is_empty() => {
                    root_id = Some(tree_id);
                    break;
                }
                Some(object) if has_tree(&object, tree_id) => {
                    (get_file_name(&path).into(), ("160000", format.hash_object("commit", &object)))
                }
                Some(_) => {
                    return Err(create_error(&format!("the files of the submodule {path} have another tree hash")));
                }
                None => (format!("{}/", get_file_name(&path)), ("40000", tree_id)),
            };
            directories.entry(get_parent_path(&path).into()).or_default().insert(name, entry);
        }
        if !root_id.is_some_and(|id| has_tree(commit_object, id)) {
            return Err(create_error("its files have another tree hash"));
        }
        for (path, blob) in &self.blobs {
            if !self.is_checkout_of_blob(source, commit, path, &decode_object(blob))? {
                return Err(create_error(&format!("{path} is not the checked-out content of its blob")));
            }
        }
        Ok(())
    }

    /// Lets git convert the blob under the source's own `.gitattributes` files, in a temporary repository.
    fn is_checkout_of_blob(&self, source: &Source, commit: &str, path: &str, blob: &[u8]) -> Result<bool> {
        let sha256 = source.get_file_metadata(path)?.sha256;
        let text = String::from_utf8_lossy(blob);
        if text.starts_with("version https://git-lfs.")
            && text.lines().any(|line| line == format!("oid sha256:{sha256}"))
        {
            return Ok(true);
        }
        let temp_directory = tempfile::tempdir()?;
        let git_directory = temp_directory.path().join(".git");
        Git::write_git_directory(&git_directory, commit)?;
        files::write_atomically(&git_directory.join("objects/blob"), blob)?;
        // Attributes do not apply across a submodule's boundary.
        let mut directory = path;
        while !directory.is_empty() && !self.submodules.contains_key(directory) {
            directory = get_parent_path(directory);
            let name = join_relative_path(directory, ".gitattributes");
            if source.get_file_metadata(&name).is_ok() {
                let attributes = fs_err::read(source.get_disk_path(&name))?;
                files::write_atomically(&temp_directory.path().join(&name), attributes)?;
            }
        }
        let git = Git::discover(temp_directory.path()).expect("the repository was just created").into_isolated();
        let id = git.read_line(&["hash-object", "-w", "--no-filters", ".git/objects/blob"])?;
        Ok(Digest::from_bytes(git.read_output(&["cat-file", "--filters", &format!("--path={path}"), &id])?) == sha256)
    }
}

/// Invalid base64 gives an empty object, whose hash then fails the proof.
fn decode_object(object: &str) -> Vec<u8> {
    BASE64_STANDARD.decode(object).unwrap_or_default()
}

fn hash_tree(format: ObjectFormat, entries: &TreeEntries) -> ObjectId {
    let encode_entry = |(name, (mode, id)): (&String, &(&str, ObjectId))| {
        [format!("{mode} {}\0", name.trim_end_matches('/')).as_bytes(), id.as_bytes(format)].concat()
    };
    format.hash_object("tree", &entries.iter().flat_map(encode_entry).collect::<Vec<_>>())
}

fn hash_file(format: ObjectFormat, path: &Path) -> Result<ObjectId> {
    let compute_id = || -> io::Result<ObjectId> {
        let file = File::open(path)?;
        let mut hasher = format.create_blob_hasher(file.metadata()?.len());
        let mut reader = BufReader::with_capacity(1 << 16, file);
        while let length @ 1.. = reader.fill_buf()?.len() {
            hasher.update(reader.buffer());
            reader.consume(length);
        }
        Ok(hasher.finish())
    };
    compute_id().map_err(Error::from_io("read", path))
}
