use super::ProjectArgument;
use super::output::{print_json, print_line};
use super::progress::create_progress;
use crate::events;
use crate::workflows::project::update_lock;
use crate::workflows::services::Services;
use serde_json::json;
use shipmatrix_containers::RuntimeChoice;
use shipmatrix_model::{LOCK_FILE, Result};
use std::process::ExitCode;

/// Pin every package of the build images in shipmatrix.lock
#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    project: ProjectArgument,
    /// Resolve every pin again, and not only those that the recipe changed
    #[arg(long)]
    update: bool,
}

pub fn run_command(arguments: Arguments, as_json: bool) -> Result<ExitCode> {
    let directory = arguments.project.find_directory()?;
    let (lock, has_changed) =
        update_lock(&directory, arguments.update, &Services::new(create_progress(false), RuntimeChoice::Auto)?)?;
    let (path, package_count) =
        (directory.join(LOCK_FILE), lock.layers.iter().flat_map(|layer| &layer.packages).count());
    if as_json {
        print_json(&json!({"lock": path.to_string_lossy(), "changed": has_changed, "packages": package_count}));
    } else {
        let state = if has_changed { "now pins" } else { "is unchanged, and pins" };
        print_line(format_args!("{} {state} {package_count} packages", events::format_relative_path(&path)));
    }
    Ok(ExitCode::SUCCESS)
}
