//! Which files of a release directory shipmatrix wrote. Nothing else in it is ever deleted.

use super::{RUN_DIRECTORY, SIGNATURE_FILES, SUMS_FILE, find_web_site};
use shipmatrix_cache::files;
use shipmatrix_model::record::{MATRIX_FILE, ReleaseRecord};
use shipmatrix_model::{Digest, Error, Result};
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use walkdir::WalkDir;
use zip::ZipArchive;

/// The expected content of a managed file.
enum ExpectedContent {
    /// MATRIX.json, the checksum lists and the signatures, which no other file describes.
    NameOnly,
    Hash {
        sha256: Digest,
        size: Option<u64>,
    },
    /// A file of the unpacked web site.
    ZipMember {
        archive: PathBuf,
        index: usize,
        size: u64,
    },
}

/// A path, relative to the release directory, that must not be deleted. A directory includes its descendants.
pub struct UserFile {
    pub path: PathBuf,
    /// Whether shipmatrix wrote it, and it was changed afterwards.
    pub is_modified_output: bool,
}

struct ManagedFiles {
    records: BTreeMap<PathBuf, ExpectedContent>,
    subdirectories: BTreeSet<PathBuf>,
    /// The mtime of MATRIX.json, which is written after the artifacts and logs.
    finished_at: SystemTime,
}

/// Every entry of `directory`, the directory of `release`, other than shipmatrix's unmodified output.
pub fn list_user_files(directory: &Path, release: &ReleaseRecord) -> Result<Vec<UserFile>> {
    let managed = ManagedFiles::read(directory, release)?;
    let mut user_files = Vec::new();
    let mut walk = WalkDir::new(directory).min_depth(1).into_iter();
    while let Some(entry) = walk.next() {
        let entry = entry.map_err(Error::from_io("list", directory))?;
        let path = entry.path().strip_prefix(directory).expect("the walk starts at `directory`");
        if entry.file_type().is_dir() {
            if managed.subdirectories.contains(path) {
                continue;
            }
            walk.skip_current_dir();
        }
        let record = managed.records.get(path);
        if !record.is_some_and(|record| managed.is_unchanged(entry.path(), record)) {
            user_files.push(UserFile { path: path.into(), is_modified_output: record.is_some() });
        }
    }
    Ok(user_files)
}

fn open_zip(path: &Path) -> Option<ZipArchive<BufReader<File>>> {
    ZipArchive::new(BufReader::new(File::open(path).ok()?)).ok()
}

impl ManagedFiles {
    fn read(directory: &Path, release: &ReleaseRecord) -> Result<Self> {
        let (run, finished_at) = (Path::new(RUN_DIRECTORY), fs_err::metadata(directory.join(MATRIX_FILE))?.modified()?);
        let mut managed = Self { records: BTreeMap::new(), subdirectories: BTreeSet::new(), finished_at };

        let names = [MATRIX_FILE, SUMS_FILE].into_iter().chain(SIGNATURE_FILES).map(PathBuf::from);
        managed.records.extend(names.chain([run.join(SUMS_FILE)]).map(|path| (path, ExpectedContent::NameOnly)));
        for file in release.list_files() {
            let record = ExpectedContent::Hash { sha256: file.sha256, size: Some(file.size) };
            managed.records.insert(file.path.clone().into(), record);
        }
        let run_sums = files::read_lossy(&directory.join(run).join(SUMS_FILE)).unwrap_or_default();
        for (sha256, path) in run_sums.lines().filter_map(|line| line.split_once("  ")) {
            let Ok(sha256) = sha256.parse() else { continue };
            managed.records.insert(run.join(path), ExpectedContent::Hash { sha256, size: None });
        }
        for (archive, site) in release.rows.iter().filter_map(find_web_site) {
            managed.add_site(&directory.join(archive), Path::new(site));
        }

        let parents = managed.records.keys().flat_map(|path| path.ancestors().skip(1)).map(PathBuf::from);
        managed.subdirectories.extend(parents.chain(release.rows.iter().map(|row| run.join(row.id.as_str()))));
        Ok(managed)
    }

    /// Without a readable `archive`, the managed files of `site` are unknown, so all of its files are kept.
    fn add_site(&mut self, archive: &Path, site: &Path) -> Option<()> {
        let mut zip = open_zip(archive)?;
        for index in 0..zip.len() {
            let member = zip.by_index_raw(index).ok()?;
            let path = site.join(member.enclosed_name()?);
            if member.is_dir() {
                self.subdirectories.extend(path.ancestors().map(PathBuf::from));
            } else {
                self.records
                    .insert(path, ExpectedContent::ZipMember { archive: archive.into(), index, size: member.size() });
            }
        }
        Some(())
    }

    /// Hashing gigabytes would slow every build, so a file of the expected size that is older than MATRIX.json passes.
    fn is_unchanged(&self, path: &Path, record: &ExpectedContent) -> bool {
        let Some(metadata) = fs::symlink_metadata(path).ok().filter(fs::Metadata::is_file) else { return false };
        let predates_record = metadata.modified().is_ok_and(|modified| modified < self.finished_at);
        let has_content = |expected| files::hash_file(path).is_ok_and(|(sha256, _)| Some(sha256) == expected);
        match record {
            ExpectedContent::NameOnly => true,
            ExpectedContent::Hash { sha256, size: None } => has_content(Some(*sha256)),
            ExpectedContent::Hash { sha256, size: Some(size) } => {
                metadata.len() == *size && (predates_record || has_content(Some(*sha256)))
            }
            ExpectedContent::ZipMember { archive, index, size } => {
                let hash_member = || Some(Digest::from_reader(open_zip(archive)?.by_index(*index).ok()?).ok()?.0);
                metadata.len() == *size && (predates_record || has_content(hash_member()))
            }
        }
    }
}
