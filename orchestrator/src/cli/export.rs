use super::output::{format_table, print_json, print_line};
use super::progress::create_progress;
use crate::events;
use crate::workflows::export::{ExportRequest, export_row};
use serde::de::{DeserializeOwned, IntoDeserializer, value};
use serde_json::json;
use shipmatrix_export_core::Artifact;
use shipmatrix_model::{Layout, Package, Result, Size};
use std::{path::PathBuf, process::ExitCode};

/// Export one row from a prebuilt engine and launcher, with no toolchain or container
#[derive(clap::Args)]
pub struct Arguments {
    /// The content directory. Its shipmatrix.toml, if any, supplies the defaults of the flags
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// The engine; once for each slice of a universal Mac program
    #[arg(long, value_name = "FILE", required = true)]
    engine: Vec<PathBuf>,
    /// The engine's SHA-256, or a file that `sha256sum` wrote
    #[arg(long, value_name = "HEX|@FILE")]
    engine_sha256: Vec<String>,
    /// The launcher, built for the same machines
    #[arg(long, value_name = "FILE")]
    launcher: Vec<PathBuf>,
    /// The launcher's SHA-256, or a file that `sha256sum` wrote
    #[arg(long, value_name = "HEX|@FILE")]
    launcher_sha256: Vec<String>,
    /// The output directory
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// A row of the recipe [default: the one that the engine is for]
    #[arg(long, value_name = "ID")]
    row: Option<String>,
    /// For file names [default: the engine's]
    #[arg(long)]
    name: Option<String>,
    /// The game's version [default: the one in Cargo.toml]
    #[arg(long)]
    version: Option<cargo_metadata::semver::Version>,
    /// Reverse-DNS; names the player's save directory and the Mac bundle
    #[arg(long)]
    id: Option<String>,
    /// Shown to players
    #[arg(long)]
    title: Option<String>,
    /// A square PNG
    #[arg(long, value_name = "FILE")]
    icon: Option<PathBuf>,
    /// A directory, file or glob inside DIR [default: assets]
    #[arg(long, value_name = "PATTERN")]
    include: Vec<String>,
    /// What to exclude from the payload
    #[arg(long, value_name = "PATTERN")]
    exclude: Vec<String>,
    /// single, folder or depot
    #[arg(long, value_parser = parse_choice::<Layout>)]
    layout: Option<Layout>,
    /// archive, prefix or appimage
    #[arg(long = "package", value_parser = parse_choice::<Package>)]
    packages: Vec<Package>,
    /// A library to put beside the engine
    #[arg(long, value_name = "FILE")]
    native: Vec<PathBuf>,
    /// The text of THIRD-PARTY-NOTICES.txt
    #[arg(long, value_name = "FILE")]
    notices: Option<PathBuf>,
    /// A debug file, such as a PDB, for the symbols artifact
    #[arg(long, value_name = "FILE")]
    symbols: Vec<PathBuf>,
    /// Run the recipe's signing hook
    #[arg(long)]
    sign: bool,
}

fn parse_choice<T: DeserializeOwned>(text: &str) -> Result<T, value::Error> {
    T::deserialize(text.into_deserializer())
}

pub fn run_command(arguments: Arguments, as_json: bool) -> Result<ExitCode> {
    let Arguments {
        dir,
        engine,
        engine_sha256,
        launcher,
        launcher_sha256,
        out,
        row,
        name,
        version,
        id,
        title,
        icon,
        include,
        exclude,
        layout,
        packages,
        native,
        notices,
        symbols,
        sign,
    } = arguments;
    let request = ExportRequest {
        dir,
        engine,
        engine_sha256,
        launcher,
        launcher_sha256,
        out,
        row,
        name,
        version,
        id,
        title,
        icon,
        include,
        exclude,
        layout,
        packages,
        native,
        notices,
        symbols,
        sign,
    };
    let (row, artifacts) = export_row(&request, &create_progress(false))?;
    let get_path = |artifact: &Artifact| events::format_relative_path(&request.out.join(&artifact.file_name));
    if as_json {
        let contents = artifacts.iter().find_map(|artifact| artifact.contents.as_ref());
        let to_json = |artifact @ Artifact { kind, size, sha256, .. }: &Artifact| json!({"kind": kind, "path": get_path(artifact), "size": size, "sha256": sha256});
        print_json(&json!({
            "row": row,
            "payloadId": contents.map(|contents| contents.payload_id),
            "contentId": contents.map(|contents| contents.content_id),
            "artifacts": Vec::from_iter(artifacts.iter().map(to_json)),
        }));
    } else {
        let to_cells = |artifact: &Artifact| {
            vec![get_path(artifact), Size(artifact.size).to_string(), artifact.sha256.to_string()]
        };
        print_line(format_table(&["Artifact", "Size", "SHA-256"], artifacts.iter().map(to_cells)));
    }
    Ok(ExitCode::SUCCESS)
}
