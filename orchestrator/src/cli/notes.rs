use super::ProjectArgument;
use super::output::{print_json, print_line};
use crate::events;
use crate::workflows::version;
use serde_json::json;
use shipmatrix_containers::open_user_cache;
use shipmatrix_model::Result;
use std::process::ExitCode;

/// Print a version's section of the changelog, else its tag's message
#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    project: ProjectArgument,
    /// The version [default: Cargo's]
    #[arg(long = "version", value_name = "VERSION")]
    requested_version: Option<String>,
}

pub fn run_command(arguments: Arguments, as_json: bool) -> Result<ExitCode> {
    let directory = arguments.project.find_directory()?;
    let version = match &arguments.requested_version {
        Some(text) => version::parse_version(text)?,
        None => version::read_version(&directory, &open_user_cache()?)?,
    };
    let notes = version::find_notes(&directory, &version)?;
    if as_json {
        print_json(&json!({"version": version, "from": notes.origin, "notes": notes.text}));
    } else {
        print_line(events::sanitize_text(&notes.text));
    }
    Ok(ExitCode::SUCCESS)
}
