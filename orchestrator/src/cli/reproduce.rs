use super::RuntimeFlag;
use super::output::{get_exit_code, print_json, print_line};
use super::progress::create_progress;
use crate::events;
use crate::workflows::reproduce::{FileComparison, Reproduction, reproduce_release};
use crate::workflows::services::Services;
use console::style;
use serde_json::json;
use shipmatrix_model::Result;
use std::{path::PathBuf, process::ExitCode};

/// Build a past release again, from its commit, and compare every file
#[derive(clap::Args)]
pub struct Arguments {
    /// A release directory, its MATRIX.json, or a bundle
    release: PathBuf,
    /// A clone that has the release's commit, a bundle, or the directory of a dirty release's source
    #[arg(long, value_name = "DIR")]
    source: Option<PathBuf>,
    /// Keep the rebuilt release in this directory
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    runtime: RuntimeFlag,
    /// Run the smoke tests again too, and compare their results
    #[arg(long)]
    smoke: bool,
}

pub fn run_command(Arguments { release, source, out, runtime, smoke }: Arguments, as_json: bool) -> Result<ExitCode> {
    let (is_kept, services) = (out.is_some(), Services::new(create_progress(false), runtime.get_choice())?);
    let Reproduction { files, nondeterministic_step, unproven_workspaces } =
        reproduce_release(release, source.as_deref(), out, smoke, services)?;
    let (differing_count, file_count) = (files.iter().filter(|file| !file.same).count(), files.len());
    if as_json {
        print_json(&json!({
            "ok": differing_count == 0, "files": files,
            "notDeterministic": nondeterministic_step, "unprovenCrates": unproven_workspaces,
        }));
        return Ok(get_exit_code(differing_count == 0));
    }
    for FileComparison { path, explanation, .. } in &files {
        let status = if explanation.is_some() { style("DIFFERS").red() } else { style("same   ").green() };
        print_line(format_args!("{status}  {}", events::sanitize_text(path)));
        for line in explanation.iter().flat_map(|text| text.lines()) {
            print_line(format_args!("         {}", events::sanitize_text(line)));
        }
    }
    let hint = if is_kept { "" } else { "; pass --out DIR to keep the rebuild and its logs" };
    print_line(match differing_count {
        0 if !unproven_workspaces.is_empty() => format!(
            "\nreproduced with UNPROVEN crates: all {file_count} files match, but the bundle does not prove the crates of: {}\n\
             To prove them, reproduce the release from a clone.",
            unproven_workspaces.join(", ")
        ),
        0 => format!("\nreproduced: all {file_count} files match, byte for byte"),
        _ => format!("\nNOT reproduced: {differing_count} of {file_count} files differ{hint}"),
    });
    if let Some(step) = nondeterministic_step {
        print_line(events::sanitize_text(&format!(
            "{step} is not deterministic: it wrote different files from the same inputs"
        )));
    }
    Ok(get_exit_code(differing_count == 0))
}
