//! Releases made on several machines: `merge` joins their rows, and `smoke` runs rows on the host.

mod merge;
mod native;

pub use merge::merge_shards;
pub use native::run_native_smoke_tests;

use crate::events::Progress;
use crate::release_directory::{RUN_DIRECTORY, Staging, get_current_tool, read_run_metadata};
use crate::stages::finalize::finalize_release;
use crate::workflows::verify;
use crate::workflows::verify::VerificationReport;
use fs_err as fs;
use rayon::prelude::*;
use serde_json::{Value, json};
use shipmatrix_cache::files;
use shipmatrix_model::record::{ArtifactRecord, ReleaseRecord, RowRecord};
use shipmatrix_model::{Error, ErrorCode, Result};
use std::path::Path;
use walkdir::WalkDir;

/// A verified release that this shipmatrix made. Another build would write its documents differently.
fn open_shard(release: &Path) -> Result<VerificationReport> {
    let shard = verify::open_verified_release(release)?;

    if shard.matrix.tool == get_current_tool() {
        return Ok(shard);
    }
    let (recorded, current) = (&shard.matrix.tool, get_current_tool());
    Err(Error::input(
        ErrorCode::OtherTool,
        format!("shipmatrix {recorded} made {}, and this is {current}", release.display()),
    )
    .with_hint("install the same shipmatrix on every machine"))
}

/// A release assembled from the rows of others. As in a build, artifacts stay in the row's directory until the end.
struct ReleaseAssembler<'a> {
    staging: Staging,
    record: ReleaseRecord,
    evidence: Value,
    /// Links a file, or copies it.
    transfer: fn(&Path, &Path) -> std::io::Result<()>,
    progress: &'a Progress,
}

fn copy_file(from: &Path, to: &Path) -> std::io::Result<()> {
    fs::copy(from, to).map(drop)
}

impl<'a> ReleaseAssembler<'a> {
    /// Starts with the documents of `first`, and no row.
    fn new(first: &VerificationReport, staging: Staging, progress: &'a Progress) -> Result<Self> {
        let record = ReleaseRecord { rows: Vec::new(), ..first.matrix.clone() };
        let evidence = json!({"runtime": read_run_metadata(&first.directory)["runtime"], "rows": {}});
        let assembler = Self { staging, record, evidence, transfer: copy_file, progress };
        first
            .matrix
            .documents
            .iter()
            .try_for_each(|file| assembler.transfer_artifact(first, file, assembler.staging.get_directory()))?;
        Ok(assembler)
    }

    /// Takes each row from its shard, on all cores.
    fn add_rows(&mut self, rows: &[(&VerificationReport, &RowRecord)]) -> Result<()> {
        rows.par_iter().try_for_each(|(shard, row)| self.transfer_row(shard, row))?;
        for (shard, row) in rows {
            self.evidence["rows"][row.id.as_str()] =
                read_run_metadata(&shard.directory)["rows"][row.id.as_str()].clone();
            self.record.rows.push((*row).clone());
        }
        Ok(())
    }

    fn transfer_row(&self, shard: &VerificationReport, row: &RowRecord) -> Result<()> {
        let (logs, directory) =
            (shard.directory.join(RUN_DIRECTORY).join(row.id.as_str()), self.staging.get_row_directory(&row.id));
        for entry in WalkDir::new(&logs).into_iter().filter(|_| logs.is_dir()) {
            let entry = entry.map_err(std::io::Error::from)?;
            let to = directory.join(entry.path().strip_prefix(&logs).expect("the walk starts there"));
            if entry.file_type().is_dir() { fs::create_dir_all(&to) } else { copy_file(entry.path(), &to) }?;
        }
        row.artifacts.par_iter().try_for_each(|file| self.transfer_artifact(shard, file, &directory))
    }

    fn transfer_artifact(&self, shard: &VerificationReport, file: &ArtifactRecord, directory: &Path) -> Result<()> {
        let to = directory.join(&file.path);
        fs::create_dir_all(directory).and_then(|()| (self.transfer)(&shard.directory.join(&file.path), &to))?;
        // CI services drop the modes of the files that they pass between jobs.
        files::set_mode(&to, files::get_file_mode(file.kind.is_executable()))
    }

    fn finalize_shards(self) -> Result<ReleaseRecord> {
        finalize_release(self.record, &self.evidence, self.staging, self.progress)
    }
}
