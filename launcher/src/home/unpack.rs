//! Writes a payload's files into a directory, checking each against its hash.

use super::scan::{ScannedCopy, list_directories};
use crate::error::{PathContext, Result};
use crate::file_operations::{copy_and_hash, copy_stream};
use crate::{os, parallel};
use shipmatrix_payload::{Entry, Package};
use std::{fs, io, path::Path};

/// A file of this size is checked by one thread while another writes it, so that one large pack file uses two cores.
const LARGE_FILE_SIZE: u64 = 64 << 20;

enum Job {
    Check,
    Write,
    CheckAndWrite,
}

/// A file that is intact in one of the idle `sources` is hard-linked from there instead.
pub fn unpack_files(package: &Package, files: &[&Entry], directory: &Path, sources: &[ScannedCopy]) -> Result<()> {
    for relative_path in list_directories(files.iter().copied()).into_iter().chain([""]) {
        let path = directory.join(relative_path);
        fs::create_dir_all(&path).with_path(&path)?;
    }
    let find_link_source = |file: &Entry| {
        let (path, expected) = (file.get_unpacked_path(), (file.sha256, file.executable));
        let source = sources.iter().find(|source| !source.is_running && source.intact.get(path) == Some(&expected))?;
        Some(source.copy.directory.join(path))
    };
    let (large, small): (Vec<&Entry>, _) =
        files.iter().partition(|file| file.size >= LARGE_FILE_SIZE && find_link_source(file).is_none());
    let split_jobs = large.into_iter().flat_map(|file| [(file, Job::Check), (file, Job::Write)]);
    let jobs: Vec<_> = split_jobs.chain(small.into_iter().map(|file| (file, Job::CheckAndWrite))).collect();
    parallel::run_in_parallel(&jobs, |(file, job), buffer| {
        let path = directory.join(file.get_unpacked_path());
        // Not every file system has hard links.
        if find_link_source(file).is_some_and(|source| fs::hard_link(source, &path).is_ok()) {
            return Ok(());
        }
        let (mut input, create_output) =
            (package.open(file)?, || os::create_file(&path, file.executable).with_path(&path));
        let digest = match job {
            Job::Write => return copy_stream(&mut input, &mut create_output()?, buffer, &mut |_| {}).with_path(&path),
            Job::Check => copy_and_hash(&mut input, &mut io::sink(), buffer),
            Job::CheckAndWrite => copy_and_hash(&mut input, &mut create_output()?, buffer),
        };
        Ok(file.verify_digest(digest.with_path(&path)?)?)
    })
}
