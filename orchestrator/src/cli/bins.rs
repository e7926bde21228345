use super::ProjectArgument;
use super::output::{format_table, print_json, print_line};
use crate::source::project::Workspace;
use serde_json::json;
use shipmatrix_containers::open_user_cache;
use shipmatrix_model::Result;
use shipmatrix_recipes::{Binary, list_binaries};
use std::process::ExitCode;

/// List the workspace's binaries
#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    project: ProjectArgument,
}

pub fn run_command(arguments: Arguments, as_json: bool) -> Result<ExitCode> {
    let workspace = Workspace::open(&arguments.project.find_directory()?, &open_user_cache()?, true)?;
    let binaries = list_binaries(&workspace.metadata);
    if as_json {
        print_json(&json!({"bins": binaries}));
    } else {
        let to_cells =
            |binary: &Binary| vec![binary.bin.into(), binary.package.into(), binary.required_features.join(", ")];
        print_line(format_table(&["Binary", "Package", "Required features"], binaries.iter().map(to_cells)));
    }
    Ok(ExitCode::SUCCESS)
}
