use super::ProjectArgument;
use super::output::{print_json, print_line};
use super::progress::create_progress;
use crate::events;
use crate::workflows::version;
use serde_json::json;
use shipmatrix_containers::open_user_cache;
use shipmatrix_model::Result;
use std::process::ExitCode;

/// Set the project's version in its manifests and lockfiles
#[derive(clap::Args)]
pub struct Arguments {
    /// The new version, such as 1.3.0 or 1.3.0-rc.1
    #[arg(value_name = "VERSION")]
    new: String,
    #[command(flatten)]
    project: ProjectArgument,
    /// List the files that would change, and change none
    #[arg(long)]
    dry_run: bool,
}

pub fn run_command(arguments: Arguments, as_json: bool) -> Result<ExitCode> {
    let new = version::parse_version(&arguments.new)?;
    let (old, paths) =
        version::bump_version(&arguments.project.find_directory()?, &new, arguments.dry_run, &open_user_cache()?)?;
    if new.cmp_precedence(&old).is_lt() {
        create_progress(false).report_warning(&format!("{new} is lower than {old}"));
    }
    let files: Vec<_> = paths.iter().map(|path| events::format_relative_path(path)).collect();
    if as_json {
        print_json(&json!({"from": old, "to": new, "files": files, "dryRun": arguments.dry_run}));
    } else {
        let verb = if arguments.dry_run { "would change" } else { "changed" };
        print_line(format_args!("{verb} {old} to {new} in:\n  {}", events::sanitize_text(&files.join("\n  "))));
    }
    Ok(ExitCode::SUCCESS)
}
