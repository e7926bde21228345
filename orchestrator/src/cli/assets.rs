use super::ProjectArgument;
use super::output::{format_table, get_exit_code, print_json, print_line};
use crate::events;
use crate::stages::notices::AssetCredit;
use crate::workflows::project::list_asset_credits;
use serde_json::json;
use shipmatrix_containers::open_user_cache;
use shipmatrix_model::Result;
use std::process::ExitCode;

/// List each asset with its licence, author and source
#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    project: ProjectArgument,
    /// Exit with status 1 when an asset has no licence
    #[arg(long)]
    check: bool,
}

pub fn run_command(arguments: Arguments, as_json: bool) -> Result<ExitCode> {
    let assets = list_asset_credits(&arguments.project.find_directory()?, &open_user_cache()?)?;
    let unlicensed: Vec<_> = assets.iter().filter(|asset| asset.license.is_none()).map(|asset| &asset.path).collect();
    if as_json {
        print_json(&json!({"assets": assets, "unlicensed": unlicensed}));
    } else {
        let to_cells = |asset: &AssetCredit| {
            let format_cell = |text: &Option<String>, default| events::join_lines(text.as_deref().unwrap_or(default));
            vec![
                events::join_lines(&asset.path),
                format_cell(&asset.license, "NO LICENCE"),
                format_cell(&asset.author, "-"),
                format_cell(&asset.source, "-"),
            ]
        };
        print_line(format_table(&["Asset", "Licence", "Author", "Source"], assets.iter().map(to_cells)));
        if !unlicensed.is_empty() {
            let hint = "credit them under [[credits]] in the recipe, or in a `<file>.license` beside each";
            print_line(format_args!("\n{} of {} assets have no licence: {hint}", unlicensed.len(), assets.len()));
        }
    }
    Ok(get_exit_code(!arguments.check || unlicensed.is_empty()))
}
