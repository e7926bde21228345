//! Runs one cook step on a copy of its inputs, and caches its outputs under the hash of all that it could see.

use super::{CookContext, StepError};
use crate::events::failure::Failure;
use crate::source::{PathPatterns, is_executable};
use crate::stages::compile::{compute_inventory_digest, copy_for_build, get_fixed_mtime};
use fs_err as fs;
use rayon::prelude::*;
use shipmatrix_cache::{files, memo};
use shipmatrix_containers::{Job, Mount, Outcome};
use shipmatrix_export_core::ContentFile;
use shipmatrix_model::paths::{get_parent_path, get_relative_path, join_relative_path};
use shipmatrix_model::plan::CompileUnit;
use shipmatrix_model::recipe::Cook;
use shipmatrix_model::record::ReasonCode;
use shipmatrix_model::{Digest, Error, ErrorCode, Result, compute_cache_key};
use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use walkdir::WalkDir;

const BUCKET: &str = "cooked-v1";
const MAX_LOG_LINE_COUNT: usize = 30;

/// Each output's path, size, hash and whether it is executable.
type Outputs = Vec<(String, u64, Digest, bool)>;

impl CookContext<'_> {
    pub(super) fn run_command(
        &self,
        cook: &Cook,
        tool: Option<&CompileUnit>,
        earlier: &BTreeMap<String, ContentFile>,
    ) -> Result<Vec<ContentFile>, StepError> {
        let (image, inputs) = (&self.image, self.collect_inputs(cook, earlier)?);
        let tool = tool.map(|unit| self.compile_unit(unit)).transpose()?;
        let mut env = image.get_build_environment().clone();
        env.insert("SOURCE_DATE_EPOCH".into(), self.source_date_epoch.to_string());
        env.extend(cook.env.clone());
        let key = compute_cache_key(&(image.get_digest(), cook, &env, tool.as_ref().map(|tool| tool.sha256), &inputs));

        let results = self.compiler.results;
        let (_lock, entry) = (results.lock_entry(BUCKET, key)?, results.get_entry_path(BUCKET, key));
        let (record_path, output_directory) = (entry.join("outputs"), entry.join("files"));
        let outputs = match memo::read_entry::<(Digest, Outputs)>(&record_path) {
            Some((expected, outputs)) if expected == compute_inventory_digest(&output_directory) => outputs,
            _ => {
                self.progress.start_step("cooking");
                let (temp_directory, logs) = (results.create_temp_directory()?, self.log_directory);
                let [work_directory, tools_directory] = ["work", "tools"].map(|name| temp_directory.path().join(name));
                prepare_work_directory(&inputs, &cook.outputs, &work_directory)?;
                fs::create_dir(&tools_directory)?;
                if let Some(tool) = tool {
                    let tool = ContentFile {
                        executable: true,
                        ..ContentFile::from_source(&self.step.row.engine.bin, tool.path)?
                    };
                    copy_for_build(&tool, &tools_directory.join(&tool.path), get_fixed_mtime())?;
                }
                let program = cook.bin.iter().map(|bin| format!("/out/{bin}"));
                let job = Job {
                    image,
                    argv: program.chain(cook.command.iter().chain(&cook.args).cloned()).collect(),
                    env,
                    workdir: "/src".into(),
                    mounts: vec![
                        Mount::new_writable(&work_directory, "/src"),
                        Mount::new_read_only(tools_directory, "/out"),
                    ],
                    timeout: None,
                    stdout: logs.join("stdout.log"),
                    stderr: logs.join("stderr.log"),
                    on_stderr_line: None,
                };
                check_outcome(self.compiler.host.get_runtime()?.run_job(&job)?, &job.stderr)?;
                files::remove_directory(&entry)?;
                let outputs = collect_outputs(cook, &work_directory, &output_directory)?;
                memo::write_entry(&record_path, &(compute_inventory_digest(&output_directory), &outputs))?;
                outputs
            }
        };
        let file = |(path, size, sha256, executable): (String, _, _, _)| ContentFile {
            source: output_directory.join(&path),
            path,
            size,
            sha256,
            executable,
        };
        Ok(outputs.into_iter().map(file).collect())
    }

    fn collect_inputs(&self, cook: &Cook, earlier: &BTreeMap<String, ContentFile>) -> Result<Vec<ContentFile>> {
        let source = &self.tree.source;
        let input = |(path, name): (&str, &str)| {
            source.to_content_file(path, name).map_err(|_| {
                Error::input(
                    ErrorCode::BadPayloadLink,
                    format!("{path}, an input of cook step `{}`, is a link", cook.name),
                )
                .with_hint("name the file that it points at")
            })
        };
        let mut inputs = BTreeMap::new();
        for pattern in &cook.inputs {
            let patterns = PathPatterns::new(std::slice::from_ref(pattern))?;
            let mut matches =
                source.find_matching_files(pattern)?.into_iter().map(input).collect::<Result<Vec<_>>>()?;
            matches.extend(earlier.values().filter(|file| patterns.is_match(&file.path)).cloned());
            if matches.is_empty() {
                let message = format!("cook step `{}` has the input `{pattern}`, which matches no file", cook.name);
                return Err(Error::input(ErrorCode::EmptyInclude, message).with_hint(
                    "paths are relative to the directory of shipmatrix.toml, and files that git ignores do not count",
                ));
            }
            inputs.extend(matches.into_iter().map(|file| (file.path.clone(), file)));
        }
        Ok(inputs.into_values().collect())
    }
}

/// Copies the inputs, and creates the directories that the output patterns name.
fn prepare_work_directory(inputs: &[ContentFile], outputs: &[String], work_directory: &Path) -> Result<()> {
    for pattern in outputs {
        let literal_prefix = pattern.split(['*', '?', '[', '{']).next().unwrap_or_default();
        let directory = work_directory
            .join(join_relative_path("", literal_prefix.rsplit_once('/').map_or("", |(directory, _)| directory)));
        fs::create_dir_all(&directory)?;
    }
    inputs.par_iter().try_for_each(|input| {
        let directory = work_directory.join(get_parent_path(&input.path));
        fs::create_dir_all(&directory)?;
        copy_for_build(input, &work_directory.join(&input.path), get_fixed_mtime())
    })
}

fn create_failure(message: String) -> Failure {
    Failure::new(ReasonCode::CookFailed, message)
}

fn check_outcome(outcome: Outcome, log: &Path) -> Result<(), StepError> {
    let message = match outcome {
        Outcome::Exited(0) => return Ok(()),
        Outcome::Exited(status) => format!("it exited with status {status}"),
        Outcome::TimedOut => "it did not finish".into(),
    };
    let text = files::read_lossy(log)?;
    let last_lines: Vec<_> = text.lines().skip(text.lines().count().saturating_sub(MAX_LOG_LINE_COUNT)).collect();
    let hint = "a step runs offline, and sees only its `inputs` and the programs of its `system-packages`";
    Err(StepError::Failed(
        create_failure(message).with_detail(last_lines.join("\n")).with_log(log).with_hint(Some(hint)),
    ))
}

/// Moves the step's outputs from `work_directory` to `output_directory`.
fn collect_outputs(cook: &Cook, work_directory: &Path, output_directory: &Path) -> Result<Outputs, StepError> {
    let (patterns, mut outputs) = (PathPatterns::new(&cook.outputs)?, Outputs::new());
    for entry in WalkDir::new(work_directory).sort_by_file_name() {
        let entry = entry.map_err(io::Error::from)?;
        let path = get_relative_path(entry.path(), work_directory)?;
        if entry.file_type().is_dir() || !patterns.is_match(&path) {
            continue;
        }
        if !entry.file_type().is_file() {
            return Err(StepError::Failed(create_failure(format!("its output {path} is not a regular file"))));
        }
        let ((sha256, size), destination) = (files::hash_file(entry.path())?, output_directory.join(&path));
        let executable = is_executable(&fs::metadata(entry.path())?);
        fs::create_dir_all(destination.parent().expect("a file has a parent"))?;
        fs::rename(entry.path(), &destination)?;
        outputs.push((path, size, sha256, executable));
    }
    for pattern in &cook.outputs {
        let patterns = PathPatterns::new(std::slice::from_ref(pattern))?;
        if !outputs.iter().any(|(path, ..)| patterns.is_match(path)) {
            let message = format!("it succeeded, but wrote nothing that matches its output `{pattern}`");
            return Err(StepError::Failed(create_failure(message)));
        }
    }
    Ok(outputs)
}
