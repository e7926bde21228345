//! Generates content, once for all rows: cook steps in order, then wasm components.

mod command;
mod generated;

pub use generated::create_generated_file;

use crate::events::failure::Failure;
use crate::events::{Progress, RowProgress};
use crate::stages::compile::{CompiledOutput, Compiler, CrateTree};
use shipmatrix_containers::Image;
use shipmatrix_export_core::ContentFile;
use shipmatrix_model::plan::{CompileUnit, StepAction, StepPlan};
use shipmatrix_model::recipe::Recipe;
use shipmatrix_model::record::{CookRecord, Reason, ReasonCode};
use shipmatrix_model::{Error, ErrorCode, Result, RowId, compute_cache_key};
use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use tempfile::TempDir;

#[derive(Default)]
pub struct Cooked {
    /// By path in the content. A later step's file replaces an earlier one's.
    pub files: BTreeMap<String, ContentFile>,
    pub records: Vec<CookRecord>,
    /// The step that failed. Those after it did not run.
    pub failed_step: Option<FailedStep>,
}

pub struct FailedStep {
    pub id: RowId,
    pub failure: Failure,
    /// Holds the step's logs.
    pub log_directory: TempDir,
}

enum StepError {
    /// The recipe asks for something impossible, so there is nothing to record.
    Input(Error),
    Failed(Failure),
}

impl From<Error> for StepError {
    fn from(error: Error) -> Self {
        if error.exit_status() == 2 { Self::Input(error) } else { Self::Failed(error.into()) }
    }
}

impl From<io::Error> for StepError {
    fn from(error: io::Error) -> Self {
        Error::from(error).into()
    }
}

/// What one step runs with.
struct CookContext<'a> {
    step: &'a StepPlan,
    tree: &'a CrateTree,
    compiler: Compiler<'a>,
    image: Image,
    source_date_epoch: u64,
    log_directory: &'a Path,
    progress: &'a RowProgress,
}

/// Stops at the first step that fails, which the result records.
pub fn run_steps(
    steps: &[StepPlan],
    recipe: &Recipe,
    tree: &CrateTree,
    compiler: Compiler,
    progress: &Progress,
) -> Result<Cooked> {
    let mut cooked = Cooked::default();
    for step in steps {
        let (log_directory, progress) = (compiler.cache.create_temp_directory()?, progress.start_row(&step.row.id));
        let outcome = compiler.assemble_image(&step.image_layers).map_err(StepError::from).and_then(|image| {
            let (source_date_epoch, log_directory) = (recipe.toolchain.source_date_epoch, log_directory.path());
            CookContext { step, tree, compiler, image, source_date_epoch, log_directory, progress: &progress }
                .run_step(&cooked.files)
        });
        progress.finish_row(outcome.is_err());
        let files = match outcome {
            Ok(files) => files,
            Err(StepError::Input(error)) => return Err(error),
            Err(StepError::Failed(failure)) => {
                return Ok(Cooked {
                    failed_step: Some(FailedStep { id: step.row.id.clone(), failure, log_directory }),
                    ..cooked
                });
            }
        };
        let (name, sha256) = (step.row.id.to_string(), compute_cache_key(&files));
        cooked.records.push(CookRecord { name, files: files.len(), sha256 });
        cooked.files.extend(files.into_iter().map(|file| (file.path.clone(), file)));
    }
    if let Some(settings) = &recipe.components {
        let manifest = generated::create_components_manifest(&settings.folder, steps, &cooked.files, compiler.results)?;
        cooked.files.insert(manifest.path.clone(), manifest);
    }
    Ok(cooked)
}

impl CookContext<'_> {
    fn run_step(&self, earlier: &BTreeMap<String, ContentFile>) -> Result<Vec<ContentFile>, StepError> {
        match &self.step.action {
            StepAction::Cook { cook, tool } => self.run_command(cook, tool.as_ref(), earlier),
            StepAction::Component { component, unit } => {
                Ok(vec![ContentFile::from_source(&component.path, self.compile_unit(unit)?.path)?])
            }
        }
    }

    fn compile_unit(&self, unit: &CompileUnit) -> Result<CompiledOutput, StepError> {
        let log = self.log_directory.join("build.log");
        self.compiler.compile_unit(unit, self.tree, &self.image, &log, self.progress).map_err(StepError::Failed)
    }
}

impl FailedStep {
    /// For a command that writes no release, and so keeps no log.
    pub fn into_error(self) -> Error {
        self.failure.relocate_log(|_| None).into_error(ErrorCode::CookFailed, &self.id)
    }

    /// Copies the logs to `row_directory`, and returns the failure of that row.
    pub fn record_failure(&self, row_directory: &Path) -> Result<Failure> {
        let get_destination = |log: &Path| {
            Some(row_directory.join(format!("{}-{}", self.id.as_str().replace(':', "-"), log.file_name()?.display())))
        };
        fs_err::create_dir_all(row_directory)?;
        for entry in fs_err::read_dir(self.log_directory.path())? {
            let log = entry?.path();
            fs_err::copy(&log, get_destination(&log).expect("a directory entry has a name"))?;
        }
        let mut failure = self.failure.clone().relocate_log(get_destination);
        failure.reason =
            Reason { code: ReasonCode::CookFailed, message: format!("{}: {}", self.id, failure.reason.message) };
        Ok(failure)
    }
}
