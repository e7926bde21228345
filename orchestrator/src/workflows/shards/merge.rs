//! Joins rows that were built separately. The order of the shards makes no difference.

use super::ReleaseAssembler;
use crate::events;
use crate::events::Progress;
use crate::release_directory::Staging;
use crate::workflows::verify::VerificationReport;
use serde_json::json;
use shipmatrix_model::record::{ReasonCode, ReleaseRecord, RowRecord, Status};
use shipmatrix_model::{ArtifactKind, Error, ErrorCode, Result, Runner};
use std::path::{Path, PathBuf};

pub fn merge_shards(releases: &[PathBuf], output_directory: &Path, progress: &Progress) -> Result<ReleaseRecord> {
    let shards: Vec<_> = releases.iter().map(|release| super::open_shard(release)).collect::<Result<_>>()?;
    let first = &shards[0];
    shards.iter().try_for_each(|shard| validate_shard_compatibility(first, shard))?;
    let selected: Vec<_> =
        (0..first.matrix.rows.len()).map(|row| select_row_record(&shards, row)).collect::<Result<_>>()?;

    let mut assembler = ReleaseAssembler::new(first, Staging::new(output_directory, false)?, progress)?;
    for (_, row) in selected.iter().filter(|(_, row)| row.get_reason_code() == Some(ReasonCode::NotSelected)) {
        progress.report_warning(&format!("no shard has {}", row.id));
    }
    assembler.add_rows(&selected)?;
    assembler.finalize_shards()
}

fn create_mismatch_error(a: &VerificationReport, b: &VerificationReport, difference: &str) -> Error {
    let (a, b) = (events::format_relative_path(&a.directory), events::format_relative_path(&b.directory));
    Error::input(ErrorCode::ShardMismatch, format!("{a} and {b} {difference}"))
}

/// Refuses shards that are not parts of one release.
fn validate_shard_compatibility(first: &VerificationReport, other: &VerificationReport) -> Result<()> {
    let (a, b) = (&first.matrix, &other.matrix);
    let list_shared_documents = |matrix: &ReleaseRecord| {
        Vec::from_iter(matrix.documents.iter().filter(|document| document.kind != ArtifactKind::Provenance).cloned())
    };
    let agreements = [
        (a.recipe == b.recipe, "recipes"),
        (a.lock == b.lock, "locks"),
        ((&a.source, &a.version) == (&b.source, &b.version), "sources"),
        (a.cooked == b.cooked, "cooked files"),
        (list_shared_documents(a) == list_shared_documents(b), "documents"),
    ];
    match agreements.iter().find(|(agrees, _)| !agrees) {
        Some((_, subject)) => Err(create_mismatch_error(first, other, &format!("have different {subject}"))
            .with_hint("build every shard from one commit, with `--locked`")),
        None => Ok(()),
    }
}

/// The record of a row that has the strongest evidence. Several shards may have one: the builder's, and that of a native smoke.
fn select_row_record(shards: &[VerificationReport], index: usize) -> Result<(&VerificationReport, &RowRecord)> {
    let records: Vec<_> = shards.iter().map(|shard| (shard, &shard.matrix.rows[index])).collect();
    let get_digest = |row: &RowRecord| row.smoke.as_ref().filter(|smoke| smoke.ok).map(|smoke| smoke.digest.clone());
    for ((shard, row), (other_shard, other)) in records.iter().flat_map(|a| records.iter().map(move |b| (a, b))) {
        if !row.artifacts.is_empty() && !other.artifacts.is_empty() && row.artifacts != other.artifacts {
            return Err(create_mismatch_error(shard, other_shard, &format!("have different files for {}", row.id))
                .with_hint("`shipmatrix diff` shows the difference; pass only one of them"));
        }
        if get_digest(row).zip(get_digest(other)).is_some_and(|(one, other)| one != other) {
            return Err(create_mismatch_error(
                shard,
                other_shard,
                &format!("have different self-test digests for {}", row.id),
            )
            .with_hint("the same program gave different results on two machines; see the reports in their run/"));
        }
    }
    // A pass elsewhere does not undo a failure. A runner that did not start is no evidence about the program.
    let get_priority = |row: &RowRecord| match row.status {
        Status::NotShipped if row.is_failure() => 5,
        Status::Shipped if row.smoke.as_ref().is_some_and(|smoke| smoke.ran_on == Runner::Native) => 4,
        Status::Shipped => 3,
        _ if row.is_failure() => 2,
        _ => u8::from(row.get_reason_code() != Some(ReasonCode::NotSelected)),
    };
    let best = records.into_iter().max_by_key(|(_, row)| (get_priority(row), json!(row).to_string()));
    Ok(best.expect("there is a shard"))
}
