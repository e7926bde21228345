//! Finds the binaries in files, directories and archives, and audits them on all cores.

use super::report::{AnalyzedBinary, FileReport, Limits, Report, Unreadable};
use crate::archive::{ArchiveBudget, ArchiveEntry, read_header};
use crate::binary::{BinaryKind, Format, is_binary};
use crate::content::Role;
use crate::inspect::container::{Container, MappedFile};
use crate::package::find_packager_by_magic;
use rayon::prelude::*;
use shipmatrix_model::paths::get_file_name;
use shipmatrix_model::{Error, Result};
use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

/// A file or a directory to audit. The libraries in it count as shipping with its programs.
pub struct Subject {
    pub path: PathBuf,
    pub limits: Limits,
}

#[derive(Default)]
struct DirectoryScan {
    analyzed: Mutex<Vec<AnalyzedBinary>>,
    unreadable: Mutex<Vec<Unreadable>>,
}

/// Reports in the order of `subjects`, and by path within each. An unreadable file does not abort the audit.
pub fn audit_subjects(subjects: &[Subject]) -> Report {
    let (files, unreadable): (Vec<_>, Vec<_>) =
        subjects.par_iter().map(audit_subject).map(|entry| (entry.files, entry.unreadable)).unzip();
    Report::new(files.into_iter().flatten().collect(), unreadable.into_iter().flatten().collect())
}

fn audit_subject(Subject { path, limits }: &Subject) -> Report {
    let (scan, name) = (DirectoryScan::default(), path.display().to_string());
    let result =
        if path.is_dir() { scan.scan_directory(path, name.trim_end_matches('/')) } else { scan.scan_file(path, &name) };
    scan.record_error(&name, result);
    let mut analyzed = scan.analyzed.into_inner().expect("no visitor panics");
    let mut unreadable = scan.unreadable.into_inner().expect("no visitor panics");
    analyzed.sort_by(|a, b| a.path.cmp(&b.path));
    unreadable.sort_by(|a, b| a.path.cmp(&b.path));

    let key = |format: Format, name: &str| if format == Format::Pe { name.to_lowercase() } else { name.to_owned() };
    let mut shipped = BTreeSet::new();
    for AnalyzedBinary { path, parsed, .. } in analyzed.iter().filter(|entry| entry.parsed.kind == BinaryKind::Library)
    {
        shipped.extend(
            [path].into_iter().chain(&parsed.library_name).map(|name| key(parsed.metadata.format, get_file_name(name))),
        );
    }
    let evaluate_gates = |analyzed: AnalyzedBinary| {
        let format = analyzed.parsed.metadata.format;
        // The loader resolves an absolute path literally, even if a copy of the library is shipped.
        analyzed.evaluate_gates(limits, |library| {
            !library.starts_with('/') && shipped.contains(&key(format, get_file_name(library)))
        })
    };
    Report::new(analyzed.into_par_iter().map(evaluate_gates).collect(), unreadable)
}

impl Report {
    fn new(files: Vec<FileReport>, unreadable: Vec<Unreadable>) -> Self {
        Self { ok: unreadable.is_empty() && files.iter().all(FileReport::has_passed), files, unreadable }
    }
}

impl DirectoryScan {
    fn record_error(&self, path: &str, result: Result<()>) {
        if let Err(Error { code, message, .. }) = result {
            let message = if message.contains(path) { message } else { format!("{path}: {message}") };
            self.unreadable.lock().expect("no visitor panics").push(Unreadable { path: path.into(), code, message });
        }
    }

    fn scan_directory(&self, directory: &Path, name: &str) -> Result<()> {
        Container::from_directory(directory, false).walk_files(&ArchiveBudget::default(), &|member, reader| {
            let header = read_header(reader)?;
            if let Some(path) = member.disk_path.filter(|_| is_auditable(&header)) {
                let name = format!("{name}/{}", member.path);
                self.record_error(&name, self.scan_file(&path, &name));
            }
            Ok(())
        })
    }

    /// A file that exceeds a limit is reported as one error, without the results from inside it.
    fn scan_file(&self, path: &Path, name: &str) -> Result<()> {
        let (file, inner) = (MappedFile::open(path)?, Self::default());
        let budget = file.create_budget();
        let result = inner.scan_mapped_file(&file, name, None, 0, &budget);
        budget.override_result(Ok(()))?;
        let Self { analyzed, unreadable } = inner;
        self.analyzed.lock().expect("no visitor panics").extend(analyzed.into_inner().expect("no visitor panics"));
        self.unreadable.lock().expect("no visitor panics").extend(unreadable.into_inner().expect("no visitor panics"));
        result
    }

    fn scan_mapped_file(
        &self,
        file: &MappedFile,
        path: &str,
        role: Option<Role>,
        depth: usize,
        budget: &ArchiveBudget,
    ) -> Result<()> {
        let Some(container) = file.open_container()?.filter(|_| role != Some(Role::Launcher)) else {
            let analyzed = AnalyzedBinary::from_bytes(&file.bytes, path.into(), role)?;
            budget.add_analyzed_member(path.len())?;
            self.analyzed.lock().expect("no visitor panics").push(analyzed);
            return Ok(());
        };
        budget.check_depth(depth)?;
        container.walk_files(budget, &|member: ArchiveEntry, reader| {
            let header = read_header(reader)?;
            if is_auditable(&header) {
                let is_launcher = member.role == Some(Role::Launcher);
                let path = if is_launcher { path.into() } else { format!("{path}!/{}", member.path) };
                let file = MappedFile::from_entry(&member, &mut header.chain(reader))?;
                if let Err(error) = self.scan_mapped_file(&file, &path, member.role, depth + 1, budget) {
                    budget.add_analyzed_member(path.len())?;
                    self.record_error(&path, Err(error));
                }
            }
            Ok(())
        })
    }
}

fn is_auditable(header: &[u8]) -> bool {
    is_binary(header) || find_packager_by_magic(header).is_some()
}
