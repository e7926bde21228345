//! Checks each file's hash, each artifact's contents against its row, and the recorded gate results.

use super::{Check, Fault, compare_gates, recipe};
use crate::release_directory::{RUN_DIRECTORY, find_web_site, get_current_tool};
use crate::stages::gates::{evaluate_binary_gates, evaluate_marker_gate, evaluate_site_gates};
use rayon::prelude::*;
use shipmatrix_cache::files;
use shipmatrix_export_core as export_core;
use shipmatrix_export_core::{Binary, Contents, PackedFile, VerifiedExecutable, audit};
use shipmatrix_model::credentials::MASK;
use shipmatrix_model::record::{ArtifactRecord, Gate, MATRIX_FILE, ReleaseRecord, RowRecord, Status};
use shipmatrix_model::{ArtifactKind, Error, Result, Row};
use std::collections::BTreeSet;
use std::path::Path;
use std::thread;

/// Each row keeps its file list in memory, and a few rows saturate the cores.
const MAX_CONCURRENT_ROWS: usize = 4;
/// A secret key is 212 characters after a comment line.
const MAX_KEY_SIZE: u64 = 1280;

/// Whether `publish` uploads an artifact of `record` by default.
pub fn is_public(record: &RowRecord, artifact: &ArtifactRecord) -> bool {
    record.status != Status::NotShipped && artifact.kind.is_public()
}

/// Whether an artifact is absent because `directory` is a download of a published release, which has no `run/`.
pub fn is_withheld(directory: &Path, record: &RowRecord, artifact: &ArtifactRecord) -> bool {
    let is_absent = |name: &str| directory.join(name).symlink_metadata().is_err();
    !is_public(record, artifact) && is_absent(&artifact.path) && is_absent(RUN_DIRECTORY)
}

/// Returns the payloads' small files. Hashing and reading back run concurrently, so the disk is read about once.
pub fn check_artifacts(
    directory: &Path,
    matrix: &ReleaseRecord,
    rows: &[Row],
    faults: &mut Vec<Fault>,
) -> Result<Vec<PackedFile>> {
    faults.par_extend(matrix.documents.par_iter().filter_map(|file| check_hash(directory, file)));
    let check_hashes = |record: &RowRecord| {
        let expected = record.artifacts.par_iter().filter(|file| !is_withheld(directory, record, file));
        expected.filter_map(|file| check_hash(directory, file)).collect::<Vec<_>>()
    };
    let mut small_files = Vec::new();
    for records in matrix.rows.chunks(MAX_CONCURRENT_ROWS) {
        thread::scope(|scope| {
            let spawn_checks = |record| {
                let checker = RowChecker { directory, matrix, record, faults: Vec::new(), small_files: Vec::new() };
                (scope.spawn(move || check_hashes(record)), scope.spawn(move || checker.check_row(rows)))
            };
            for (hash_thread, checker) in records.iter().map(spawn_checks).collect::<Vec<_>>() {
                let checker = checker.join().expect("reading back does not panic")?;
                faults.extend(hash_thread.join().expect("hashing does not panic").into_iter().chain(checker.faults));
                small_files.extend(checker.small_files);
            }
            Ok::<_, Error>(())
        })?;
    }
    Ok(small_files)
}

fn check_hash(directory: &Path, file: &ArtifactRecord) -> Option<Fault> {
    let path = directory.join(&file.path);
    if !path.is_file() {
        return Some(Check::Files.create_fault(&file.path, "is missing"));
    }
    let message = match files::hash_file(&path) {
        Ok(actual) if actual == (file.sha256, file.size) => return None,
        Ok((_, size)) if size != file.size => {
            format!("has {size} bytes, and its `size` in {MATRIX_FILE} is {}", file.size)
        }
        Ok(_) => format!("does not match its hash in {MATRIX_FILE}"),
        Err(cause) => format!("is unreadable: {cause}"),
    };
    Some(Check::Hashes.create_fault(&file.path, message))
}

struct RowChecker<'a> {
    directory: &'a Path,
    matrix: &'a ReleaseRecord,
    record: &'a RowRecord,
    faults: Vec<Fault>,
    small_files: Vec<PackedFile>,
}

impl RowChecker<'_> {
    fn check_row(mut self, rows: &[Row]) -> Result<Self> {
        let row = rows.iter().find(|row| row.id == self.record.id);
        let payload_artifacts: Vec<_> =
            self.record.artifacts.iter().filter(|artifact| artifact.kind.has_payload()).collect();
        let (mut binaries, mut site, mut read_count) = (Vec::<Binary>::new(), Vec::new(), 0);
        let mut executable: Option<(&ArtifactRecord, Contents)> = None;
        for artifact in payload_artifacts.iter().filter(|artifact| self.directory.join(&artifact.path).is_file()) {
            // An archive with the row's executable has the same contents. The executable's hash is checked concurrently.
            let known = executable.as_ref().map(|(file, contents)| VerifiedExecutable {
                sha256: file.sha256,
                size: file.size,
                contents,
            });
            match export_core::read_back_with_executable(&self.directory.join(&artifact.path), known) {
                Ok(contents) => {
                    self.compare_contents(artifact, row, &contents);
                    self.compare_site(&contents);
                    site.clone_from(&contents.site);
                    binaries.extend(contents.binaries.iter().cloned());
                    if read_count == 0 {
                        self.small_files =
                            contents.files.iter().filter(|file| file.size <= MAX_KEY_SIZE).cloned().collect();
                    }
                    if artifact.kind == ArtifactKind::Executable {
                        executable = Some((artifact, contents));
                    }
                    read_count += 1;
                }
                Err(cause) if cause.code == audit::ARCHIVE_LIMIT => return Err(cause),
                Err(cause) => {
                    let cause = cause.message.trim_start_matches(&format!("{}: ", artifact.path));
                    self.faults
                        .push(Check::Payloads.create_fault(&artifact.path, format!("cannot be read back: {cause}")));
                }
            }
        }
        if let Some(row) = row.filter(|_| read_count > 0 && read_count == payload_artifacts.len()) {
            self.check_gates(row, &binaries, evaluate_site_gates(&site, &row.gates), payload_artifacts[0]);
        }
        Ok(self)
    }

    fn compare_contents(&mut self, artifact: &ArtifactRecord, row: Option<&Row>, contents: &Contents) {
        let (matrix, record, app) = (self.matrix, self.record, &contents.app);
        let engine = record.engine.as_ref().map(|engine| (engine.sha256, engine.size));
        let claims = [
            ("contentId", record.content_id == Some(contents.content_id)),
            ("payloadId", record.payload_id == Some(contents.payload_id)),
            ("engine", engine == Some((contents.engine.sha256, contents.engine.size))),
            ("name", app.name == matrix.name),
            ("version", app.version == matrix.version),
            ("appId", app.id == matrix.app_id),
        ];
        let mismatches = claims.into_iter().filter(|(_, is_equal)| !is_equal).map(|(field, _)| field);
        for field in mismatches.chain(row.into_iter().flat_map(|row| recipe::compare_contents(matrix, row, contents))) {
            self.faults.push(
                Check::Payloads.create_fault(&artifact.path, format!("has another {field} than {MATRIX_FILE} says")),
            );
        }
    }

    /// A web row's site directory must equal its zip. It is not published, so it may be absent.
    fn compare_site(&mut self, zip_contents: &Contents) {
        let site = find_web_site(self.record).map(|(_, site)| (site, self.directory.join(site)));
        let Some((name, directory)) = site.filter(|(_, directory)| directory.symlink_metadata().is_ok()) else {
            return;
        };
        let message = match export_core::read_back(&directory) {
            Ok(actual) if actual == *zip_contents => return,
            Ok(_) => "differs from the row's zip".into(),
            Err(cause) => format!("cannot be read back: {}", cause.message.trim_start_matches(&format!("{name}: "))),
        };
        self.faults.push(Check::Payloads.create_fault(name, message));
    }

    fn check_gates(&mut self, row: &Row, binaries: &[Binary], site_gates: Vec<Gate>, artifact: &ArtifactRecord) {
        let record = self.record;
        let mut add_fault = |message: String| self.faults.push(Check::Gates.create_fault(&row.id, message));
        let flat_imports: BTreeSet<_> = binaries.iter().flat_map(|binary| &binary.metadata.flat_imports).collect();
        if !flat_imports.into_iter().eq(&record.flat_imports) {
            add_fault(format!("has other `flatImports` than {MATRIX_FILE} says"));
        }
        let markers = measure_marker_gate(row, record, &self.directory.join(&artifact.path)).unwrap_or_else(|cause| {
            add_fault(format!("cannot be searched for its markers: {cause}"));
            None
        });
        let measured: Vec<_> =
            evaluate_binary_gates(row, binaries).into_iter().chain(site_gates).chain(markers).collect();
        compare_gates(&record.gates, &measured, self.matrix.tool == get_current_tool()).into_iter().for_each(add_fault);
    }
}

/// Extracts the engine only if the recipe has markers. `find_program` does not match a static library.
fn measure_marker_gate(row: &Row, record: &RowRecord, artifact: &Path) -> Result<Option<Gate>> {
    // A marker that contained a credential is recorded redacted, and cannot be searched for.
    if row.gates.require_markers.iter().any(|marker| marker.contains(MASK)) {
        return Ok(None);
    }
    let Some(engine) = record.engine.as_ref().filter(|_| evaluate_marker_gate(row, &[b""]).is_some()) else {
        return Ok(None);
    };
    Ok(audit::find_program(artifact, engine.sha256)?.and_then(|engine| evaluate_marker_gate(row, &[engine])))
}
