use super::output::print_json;
use schemars::schema_for;
use shipmatrix_model::Result;
use shipmatrix_model::recipe::Written;
use shipmatrix_model::record::ReleaseRecord;
use std::process::ExitCode;

/// Print the JSON Schema of MATRIX.json or of the recipe
#[derive(clap::Args)]
pub struct Arguments {
    format: Format,
}

#[derive(Clone, clap::ValueEnum)]
enum Format {
    Matrix,
    Recipe,
}

pub fn run_command(arguments: Arguments, _: bool) -> Result<ExitCode> {
    print_json(&match arguments.format {
        Format::Matrix => schema_for!(ReleaseRecord),
        Format::Recipe => schema_for!(Written),
    });
    Ok(ExitCode::SUCCESS)
}
