//! The one way in which `build`, `reproduce`, `merge` and `smoke` end.

use super::{documents, parity};
use crate::events::Progress;
use crate::release_directory::Staging;
use serde_json::Value;
use shipmatrix_model::Result;
use shipmatrix_model::record::{ReasonCode, ReleaseRecord};

/// Checks parity, moves the artifacts out of the rows' staging directories, writes the record, and installs the release.
pub fn finalize_release(
    mut record: ReleaseRecord,
    evidence: &Value,
    staging: Staging,
    progress: &Progress,
) -> Result<ReleaseRecord> {
    for (id, failure) in parity::fail_mismatching_rows(&mut record.rows, |id| staging.get_row_directory(id)) {
        staging.report_failure(&id, &failure, progress);
    }
    record.parity.ok = record.rows.iter().all(|row| row.get_reason_code() != Some(ReasonCode::ParityFailed));
    record.rows.iter_mut().try_for_each(|row| staging.move_artifacts(row))?;
    documents::write_record(&mut record, evidence, staging.get_directory())?;
    staging.commit_release(&record, progress)?;
    Ok(record)
}
