//! Exports a row and reads it back. Artifacts that the release directory already has are reused.

mod measure;
mod signing;

pub use measure::Measurements;
pub use signing::Signing;

use crate::events::failure::Failure;
use crate::source::FileFingerprint;
use crate::stages::compile::CompiledOutput;
use crate::stages::gates;
use measure::measure_artifacts;
use shipmatrix_cache::{Cache, memo};
use shipmatrix_export_core::{self as export_core, Export};
use shipmatrix_model::plan::RowPlan;
use shipmatrix_model::record::{ArtifactRecord, ReasonCode};
use shipmatrix_model::{Digest, ErrorCode, Result, compute_cache_key};
use std::path::{Path, PathBuf};

pub struct PackageJob<'a> {
    pub plan: &'a RowPlan,
    /// Complete except for the programs and the signing.
    pub request: Export<'a>,
    pub engine: &'a [CompiledOutput],
    pub launcher: &'a [CompiledOutput],
    pub signing: &'a Signing,
    pub output_directory: &'a Path,
    /// Has the artifacts of the previous run, if any.
    pub release_directory: &'a Path,
}

pub struct Packaged {
    pub measurements: Measurements,
    /// The cache entry and the key of the inputs. `None` for signed artifacts, which are never reused.
    memo: Option<(PathBuf, Digest)>,
    fingerprints: Option<Vec<FileFingerprint>>,
}

fn read_fingerprints(directory: &Path, artifacts: &[ArtifactRecord]) -> Option<Vec<FileFingerprint>> {
    artifacts
        .iter()
        .map(|artifact| FileFingerprint::from_metadata(&directory.join(&artifact.path).symlink_metadata().ok()?))
        .collect()
}

fn have_same_content(current: &[FileFingerprint], earlier: &[FileFingerprint]) -> bool {
    current.iter().zip(earlier).all(|(current, earlier)| current.has_same_content(*earlier))
}

impl PackageJob<'_> {
    pub fn package_row(&self, cache: &Cache) -> Result<Packaged, Failure> {
        let (row, Export { app, content, native, mtime, web, .. }) = (&self.plan.row, &self.request);
        let hashes = [self.engine, self.launcher].map(|slices| Vec::from_iter(slices.iter().map(|slice| slice.sha256)));
        let key = compute_cache_key(&(env!("SHIPMATRIX_BUILD"), row, app, content, native, mtime, hashes, web));
        let memo_path = cache.get_entry_path("exports-v1", compute_cache_key(&(self.release_directory, &row.id)));
        let memo = (!self.signing.applies_to(row)).then_some((memo_path, key));
        let reused = memo.as_ref().and_then(|(path, key)| self.reuse_artifacts(path, *key));
        let measurements = reused.map_or_else(|| self.export_artifacts(cache), Ok)?;
        Ok(Packaged {
            fingerprints: read_fingerprints(self.output_directory, &measurements.artifacts),
            memo,
            measurements,
        })
    }

    fn export_artifacts(&self, cache: &Cache) -> Result<Measurements, Failure> {
        let row = &self.plan.row;
        let [engine, launcher] =
            [self.engine, self.launcher].map(|slices| Vec::from_iter(slices.iter().map(|slice| slice.path.clone())));
        let symbols: Vec<_> = self.engine.iter().filter_map(|slice| slice.symbols.clone()).collect();
        let signer = self.signing.create_signer(row, self.output_directory);
        let signing = self.signing.to_export_signing(row, &signer);
        let request =
            Export { engine: &engine, launcher: &launcher, symbols: &symbols, signing, ..self.request.clone() };
        let artifacts =
            export_core::export_row(&request, cache, self.output_directory).map_err(|error| match error.code {
                ErrorCode::SignFailed => Failure::from_error(ReasonCode::SignFailed, error),
                ErrorCode::ArtifactDamaged => Failure::from_error(ReasonCode::ParityFailed, error),
                _ => error.into(),
            })?;
        let mut planned = self.plan.artifacts.iter();
        if let Some(missing) =
            planned.find(|planned| !artifacts.iter().any(|written| written.file_name == planned.path))
        {
            return Err(Failure::new(ReasonCode::BuildFailed, format!("the export did not write {}", missing.path)));
        }
        let mut measurements = measure_artifacts(row, request.content, artifacts)?;
        let slices = engine.iter().map(|path| export_core::map_file(path)).collect::<Result<Vec<_>>>()?;
        measurements.gates.extend(gates::evaluate_marker_gate(row, &slices));
        Ok(measurements)
    }

    /// Links in the artifacts of the previous run, if they have this `key` and are unmodified.
    fn reuse_artifacts(&self, memo_path: &Path, key: Digest) -> Option<Measurements> {
        let (stored_key, measurements, fingerprints): (Digest, Measurements, Vec<FileFingerprint>) =
            memo::read_entry(memo_path)?;
        if stored_key != key || read_fingerprints(self.release_directory, &measurements.artifacts)? != fingerprints {
            return None;
        }
        for ArtifactRecord { path, .. } in &measurements.artifacts {
            std::fs::hard_link(self.release_directory.join(path), self.output_directory.join(path)).ok()?;
        }
        // Another run may have replaced the release in between.
        have_same_content(&read_fingerprints(self.output_directory, &measurements.artifacts)?, &fingerprints)
            .then_some(measurements)
    }
}

impl Packaged {
    /// Records the artifacts as they are in the finished release, so that the next run can reuse them.
    pub fn save_for_reuse(self, release_directory: &Path) -> Result<()> {
        match (self.memo, self.fingerprints, read_fingerprints(release_directory, &self.measurements.artifacts)) {
            (Some((path, key)), Some(earlier), Some(current)) if have_same_content(&current, &earlier) => {
                memo::write_entry(&path, &(key, self.measurements, current))
            }
            _ => Ok(()),
        }
    }
}
