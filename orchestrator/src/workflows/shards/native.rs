//! Runs a finished release's rows on this machine, and records what happened.

use super::ReleaseAssembler;
use crate::events::Progress;
use crate::release_directory::Staging;
use crate::stages::smoke::{Environment, Runnable, SmokeTestRunner, host};
use crate::workflows::verify::VerificationReport;
use serde_json::Value;
use shipmatrix_cache::Cache;
use shipmatrix_export_core::read_back;
use shipmatrix_model::record::{ReasonCode, ReleaseRecord, Status};
use shipmatrix_model::{Error, ErrorCode, Result, Row, Runner};
use shipmatrix_recipes::plan_smoke_tests;
use shipmatrix_recipes::{check_row_exists, expand_rows};
use std::path::{Path, PathBuf};
use std::{env, fs};

/// Tests the `named` rows, or else all that the host can run. Returns the release directory and its new record.
pub fn run_native_smoke_tests(
    release: &Path,
    named: &[String],
    cache: &Cache,
    progress: &Progress,
) -> Result<(PathBuf, ReleaseRecord)> {
    let shard = super::open_shard(release)?;
    if shard.signer.is_some() {
        return Err(Error::input(ErrorCode::ReleaseSigned, format!("{} is signed", release.display()))
            .with_hint("run `smoke` before `sign`"));
    }
    let rows = expand_rows(&shard.matrix.recipe)?;
    let selected = select_rows(&shard, &rows, named)?;

    let mut assembler = ReleaseAssembler::new(&shard, Staging::new(&shard.directory, false)?, progress)?;
    // The old directory is about to be replaced, so its files need no second copy. Some file systems have no links.
    assembler.transfer = |from, to| fs::hard_link(from, to).or_else(|_| super::copy_file(from, to));
    assembler.add_rows(&Vec::from_iter(shard.matrix.rows.iter().map(|row| (&shard, row))))?;
    for (index, runner) in selected {
        let (row, record) = (&rows[index], &mut assembler.record.rows[index]);
        progress.report_info(&format!("{}: smoke on {runner}", row.id));
        let directory = assembler.staging.get_row_directory(&row.id);
        let to_runnable = |name| Ok(Runnable::new(name, &read_back(&directory.join(name))?));
        let runnable =
            Runnable::select_artifacts(&record.artifacts).into_iter().map(to_runnable).collect::<Result<Vec<_>>>()?;
        let cases = &plan_smoke_tests(&row.smoke, runner);
        let test_runner = SmokeTestRunner {
            smoke: &row.smoke,
            cases,
            runner,
            environment: &Environment::Host,
            row_directory: &directory,
            cache,
        };
        (record.status, record.reason) = match test_runner.run_tests(&runnable, &mut record.smoke) {
            Ok(()) => (Status::Shipped, None),
            Err(failure) if failure.reason.code == ReasonCode::SmokeFailed => {
                assembler.staging.report_failure(&row.id, &failure, progress);
                (Status::NotShipped, Some(failure.reason))
            }
            Err(failure) => return Err(failure.into_error(ErrorCode::SmokeUnavailable, &row.id)),
        };
        if let Some(Value::Object(evidence)) = assembler.evidence["rows"].get_mut(row.id.as_str()) {
            evidence.remove("smokeImage");
        }
    }
    Ok((shard.directory.clone(), assembler.finalize_shards()?))
}

/// The index of each row to run, with its runner.
fn select_rows(release: &VerificationReport, rows: &[Row], named: &[String]) -> Result<Vec<(usize, Runner)>> {
    named.iter().try_for_each(|id| check_row_exists(id, "--row", rows))?;
    let (mut selected, mut skipped) = (Vec::new(), Vec::new());
    for (index, (row, record)) in rows.iter().zip(&release.matrix.rows).enumerate() {
        let reason = match host::detect_runner(row) {
            _ if !named.is_empty() && !named.contains(&row.id.to_string()) => continue,
            None => format!("this machine cannot run it as {} on {}", env::consts::OS, env::consts::ARCH),
            _ if record.status == Status::NotShipped => "it is NOT-SHIPPED".into(),
            _ if !row.has_native_smoke_test() => format!("its smoke is of kind `{}`", row.smoke.kind),
            Some(runner) => {
                selected.push((index, runner));
                continue;
            }
        };
        skipped.push(format!("{}: {reason}", row.id));
    }
    if selected.is_empty() || (!named.is_empty() && !skipped.is_empty()) {
        return Err(Error::input(
            ErrorCode::CannotSmoke,
            format!("nothing was run:{}", crate::events::format_list(&skipped)),
        )
        .with_hint("`smoke` runs a `self-test` or `command` smoke, on a machine of the row's system and processor"));
    }
    Ok(selected)
}
