use super::ProjectArgument;
use super::output::{print_json, print_line};
use super::progress::create_progress;
use crate::workflows::project::initialize_project;
use crate::workflows::services::Services;
use serde_json::json;
use shipmatrix_containers::RuntimeChoice;
use shipmatrix_model::recipe::{RECIPE_FILE, written};
use shipmatrix_model::{LOCK_FILE, Result};
use std::process::ExitCode;

/// Write a working recipe and lock for a Cargo project
#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    project: ProjectArgument,
    /// The binary to ship, when the workspace has several
    #[arg(long, value_name = "NAME")]
    bin: Option<String>,
    /// Cargo features to build with
    #[arg(long, value_delimiter = ',')]
    features: Option<Vec<String>>,
}

pub fn run_command(Arguments { project, bin, features }: Arguments, as_json: bool) -> Result<ExitCode> {
    let (directory, engine) = (project.find_directory()?, written::Engine { bin, features, ..Default::default() });
    let stem = initialize_project(&directory, engine, &Services::new(create_progress(false), RuntimeChoice::Auto)?)?
        .get_file_stem();
    if as_json {
        let [recipe, lock] = [RECIPE_FILE, LOCK_FILE].map(|name| directory.join(name).display().to_string());
        print_json(&json!({"recipe": recipe, "lock": lock}));
    } else {
        print_line(format_args!("{stem} is ready: commit {RECIPE_FILE} and {LOCK_FILE}, then run `shipmatrix build`"));
    }
    Ok(ExitCode::SUCCESS)
}
