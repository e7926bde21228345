use super::ProjectArgument;
use super::output::{print_json, print_line};
use super::progress::create_progress;
use crate::ci::Service;
use crate::events;
use crate::workflows::ci::update_pipeline;
use serde_json::json;
use shipmatrix_containers::open_user_cache;
use shipmatrix_model::Result;
use std::process::ExitCode;

/// Write a CI pipeline that builds a row per job, merges, publishes on a tag and reproduces each night
#[derive(clap::Args)]
pub struct Arguments {
    service: ServiceName,
    #[command(flatten)]
    project: ProjectArgument,
    /// Write nothing, and fail if the pipeline is not what would be written
    #[arg(long)]
    check: bool,
    /// The command that installs shipmatrix on a runner; the pipeline stores it [default: cargo install of this version]
    #[arg(long, value_name = "COMMAND")]
    install: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ServiceName {
    Github,
    Gitlab,
}

pub fn run_command(Arguments { service, project, check, install }: Arguments, as_json: bool) -> Result<ExitCode> {
    let service = match service {
        ServiceName::Github => Service::Github,
        ServiceName::Gitlab => Service::Gitlab,
    };
    let (pipeline, warning) =
        update_pipeline(service, &project.find_directory()?, install.as_deref(), check, &open_user_cache()?)?;
    warning.inspect(|warning| create_progress(false).report_warning(warning));
    let (path, was_current) = (events::format_relative_path(&pipeline.path), pipeline.is_current());
    if as_json {
        print_json(&json!({"path": pipeline.path.to_string_lossy(), "changed": !was_current}));
    } else {
        print_line(if was_current { format!("{path} is up to date") } else { format!("wrote {path}; commit it") });
    }
    Ok(ExitCode::SUCCESS)
}
