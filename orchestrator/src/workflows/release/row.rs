//! Runs one row's stages in order. Its record gains a claim only after the stage has succeeded.

use super::{ReleaseInputs, ReleaseOptions};
use crate::events::RowProgress;
use crate::events::failure::Failure;
use crate::stages::compile::{CompiledOutput, Compiler};
use crate::stages::package::{PackageJob, Packaged};
use crate::stages::smoke::{self, SmokeTestRunner};
use crate::stages::{gates, web::WasmPostprocessor};
use serde_json::{Map, Value};
use shipmatrix_export_core::{Export, needs_launcher};
use shipmatrix_model::plan::{CompileUnit, RowPlan};
use shipmatrix_model::record::{ReasonCode, RowRecord, Status};
use shipmatrix_model::{ArtifactKind, Result, Row, Runner};
use shipmatrix_recipes::APPLE_SDK_HINT;
use std::path::{Path, PathBuf};
use std::thread::{self, ScopedJoinHandle};

pub struct RowResult {
    pub record: RowRecord,
    /// One for each target, as it was linked.
    pub engines: Vec<CompiledOutput>,
    pub packaged: Option<Packaged>,
    /// For `run/run.json`.
    pub evidence: Map<String, Value>,
}

impl RowResult {
    pub fn new_unselected(row: &Row) -> Self {
        let record = RowRecord::new_unselected(row.id.clone(), row.targets.clone());
        Self { record, engines: Vec::new(), packaged: None, evidence: Map::new() }
    }
}

pub struct RowExecutor<'a> {
    pub plan: &'a RowPlan,
    pub inputs: &'a ReleaseInputs,
    pub options: &'a ReleaseOptions,
    pub compiler: Compiler<'a>,
    /// Row staging directory, with its logs; artifacts move out after the parity check.
    pub directory: PathBuf,
    pub release_directory: &'a Path,
    pub progress: RowProgress,
}

pub fn join_thread<T>(thread: ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

impl RowExecutor<'_> {
    pub fn execute_row(self, report_failure: impl Fn(&Failure)) -> RowResult {
        let mut result = RowResult::new_unselected(&self.plan.row);
        let failure = self.run_stages(&mut result).err();
        failure.iter().filter(|failure| failure.reason.code.is_failure()).for_each(report_failure);
        result.record.reason = failure.map(|failure| failure.reason);
        result.record.status = Status::from_reason(result.record.get_reason_code(), self.plan.row.os);
        result.evidence.insert("steps".into(), self.progress.finish_row(result.record.is_failure()));
        result
    }

    /// `Ok` means that the packaged artifact ran and passed.
    fn run_stages(&self, result: &mut RowResult) -> Result<(), Failure> {
        let (row, ReleaseInputs { project, payloads, .. }) = (&self.plan.row, self.inputs);
        if let Some(reason) = &self.plan.blocker {
            return Err(Failure::new(reason.code, &reason.message).with_hint(Some(APPLE_SDK_HINT)));
        }
        let (workspace, content) = (&project.workspace, payloads.get_content(row));
        result.record.gates.extend(gates::evaluate_dependency_gate(row, workspace)?);
        result.record.gates.extend(gates::evaluate_license_gate(row, workspace, content, &payloads.attribution)?);
        gates::require_passing_gates(&result.record.gates)?;

        let runner = self.select_runner();
        let (build_outcome, environment) = thread::scope(|scope| {
            // The smoke test's image downloads while the engine compiles.
            let prepare = |&runner| scope.spawn(move || smoke::prepare_environment(runner, row, self.compiler.host));
            let preparation = runner.as_ref().ok().map(prepare);
            (self.build_artifacts(result), preparation.map(join_thread))
        });
        let runner = build_outcome.and(runner)?;
        let environment = environment
            .expect("the row has a runner")
            .map_err(|error| Failure::from_error(ReasonCode::SmokeUnavailable, error))?;
        self.progress.start_step(format!("smoke on {runner}"));
        result.evidence.insert("smokeImage".into(), environment.describe_image());
        let (cases, row_directory, cache) = (&self.plan.smoke_tests, &self.directory, self.compiler.cache);
        let artifacts = &result.packaged.as_ref().expect("the row was packaged").measurements.runnable;
        SmokeTestRunner { smoke: &row.smoke, cases, runner, environment: &environment, row_directory, cache }
            .run_tests(artifacts, &mut result.record.smoke)
    }

    fn select_runner(&self) -> Result<Runner, Failure> {
        if !self.options.runs_smoke_tests && self.plan.artifacts.iter().any(|artifact| artifact.kind.is_runnable()) {
            return Err(Failure::new(ReasonCode::SmokeOff, "switched off by --no-smoke"));
        }
        self.plan.smoke_runner.clone().map_err(|reason| Failure::new(reason.code, reason.message))
    }

    fn build_artifacts(&self, result: &mut RowResult) -> Result<(), Failure> {
        let Self { plan, inputs, compiler, directory, release_directory, progress, .. } = self;
        let (row, record, payloads) = (&plan.row, &mut result.record, &inputs.payloads);
        let request = payloads.rows[&row.id].create_export_request(row, &payloads.app, payloads.get_content(row));
        progress.start_step("preparing the image");
        let (engine, launcher) = thread::scope(|scope| {
            let launcher = needs_launcher(&request).then(|| scope.spawn(|| self.compile_launcher()));
            (self.compile_engine(record), launcher.map(join_thread).transpose())
        });
        let (mut engine, launcher) = (engine?, launcher?.unwrap_or_default());
        let (workspace, bundled_bindgen) = (&inputs.project.workspace, inputs.bundled_bindgen.as_deref());
        let postprocessor = WasmPostprocessor {
            plan,
            workspace,
            bundled_bindgen,
            compiler: *compiler,
            log_directory: directory,
            progress,
        };
        let web = request.web.map(|web| postprocessor.process_engine(&mut engine[0], web.clone())).transpose()?;
        result.engines = engine;

        progress.start_step("packaging");
        let release = &inputs.project.plan;
        let (stem, mtime) =
            (format!("{}-{}", release.get_file_stem(), row.id), release.recipe.toolchain.source_date_epoch);
        let request = Export { stem: &stem, mtime, web: web.as_ref(), ..request };
        let (engine, launcher, signing) = (&result.engines, &launcher, &self.options.signing);
        let job =
            PackageJob { plan, request, engine, launcher, signing, output_directory: directory, release_directory };
        let measurements = result.packaged.insert(job.package_row(compiler.results)?).measurements.clone();
        record.artifacts = measurements.artifacts;
        record.signed = signing.applies_to(row);
        record.engine = Some(measurements.engine);
        (record.payload_id, record.content_id) = (Some(measurements.payload_id), Some(measurements.content_id));
        record.flat_imports = measurements.flat_imports;
        record.gates.extend(measurements.gates);
        if plan.artifacts.iter().any(|artifact| artifact.kind == ArtifactKind::Appdir) {
            record
                .notes
                .push("the recipe pins no AppImage runtime, so the AppDir is kept in place of an AppImage".into());
        }
        gates::require_passing_gates(&record.gates)?;
        measurements.mismatch.map_or(Ok(()), |mismatch| Err(Failure::new(ReasonCode::ParityFailed, mismatch)))
    }

    fn compile_engine(&self, record: &mut RowRecord) -> Result<Vec<CompiledOutput>, Failure> {
        let image = self.compiler.assemble_image(&self.plan.image_layers)?;
        record.image = Some(image.get_digest());
        let compile = |unit: &CompileUnit| {
            let log = self.directory.join(format!("build-{}.log", unit.target));
            self.compiler.compile_unit(unit, &self.inputs.tree, &image, &log, &self.progress)
        };
        self.plan.compile_units.iter().map(compile).collect()
    }

    fn compile_launcher(&self) -> Result<Vec<CompiledOutput>, Failure> {
        let (launcher, image) =
            (&self.inputs.launcher, self.compiler.assemble_image(&self.plan.launcher_image_layers)?);
        let compile = |CompileUnit { target, .. }: &CompileUnit| {
            let (unit, log) = (
                CompileUnit::from_embedded(&launcher.engine, target),
                self.directory.join(format!("launcher-{target}.log")),
            );
            self.compiler.compile_unit(&unit, &launcher.tree, &image, &log, &self.progress)
        };
        self.plan.compile_units.iter().map(compile).collect()
    }
}
