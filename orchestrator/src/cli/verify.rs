use super::output::{get_exit_code, print_json, print_line};
use crate::events;
use crate::release_directory::signature::PublicKey;
use crate::workflows::verify;
use crate::workflows::verify::{VerificationReport, VerifyOptions};
use console::style;
use serde_json::json;
use shipmatrix_model::{Result, Size};
use std::{path::PathBuf, process::ExitCode};

/// Check a release offline: its hashes, payloads, parity, gates, claims and signatures
#[derive(clap::Args)]
pub struct Arguments {
    /// A release directory, or its MATRIX.json
    release: PathBuf,
    /// Require a signature by this minisign public key: its file, or the key itself
    #[arg(long, value_name = "PUBLIC_KEY")]
    key: Option<String>,
    /// Require the app id and the key of this previous release, and a higher version
    #[arg(long, value_name = "RELEASE")]
    previous: Option<PathBuf>,
}

pub fn run_command(arguments: Arguments, as_json: bool) -> Result<ExitCode> {
    let key = arguments.key.as_deref().map(PublicKey::from_argument).transpose()?;
    let options = VerifyOptions { key: key.as_ref(), previous: arguments.previous.as_deref() };
    let VerificationReport { directory, matrix, signer, faults, .. } =
        verify::verify_release(&arguments.release, &options)?;
    let release = events::join_lines(&format!("{} {}", matrix.name, matrix.version));
    let artifacts = matrix.rows.iter().flat_map(|row| row.artifacts.iter().map(move |artifact| (row, artifact)));
    let withheld = artifacts.filter(|(row, artifact)| verify::is_withheld(&directory, row, artifact));
    let withheld: Vec<_> = withheld.map(|(_, artifact)| artifact.path.clone()).collect();
    if as_json {
        let rows: Vec<_> = matrix.rows.iter().map(|row| json!({"id": row.id, "status": row.status})).collect();
        print_json(&json!({
            "ok": faults.is_empty(),
            "name": matrix.name,
            "version": matrix.version,
            "signedBy": signer.map(|key| key.to_string()),
            "rows": rows,
            "withheld": withheld,
            "faults": faults,
        }));
    } else if faults.is_empty() {
        let present: Vec<_> = matrix.list_files().filter(|file| !withheld.contains(&file.path)).collect();
        let (file_count, size) = (present.len(), Size(present.iter().map(|file| file.size).sum()));
        let signature_summary = match signer {
            None => "It is not signed.".into(),
            Some(signer) if key.is_some() || options.previous.is_some() => {
                format!("It is signed by the expected key, {signer}.")
            }
            Some(signer) => {
                format!("It is signed by {signer}, the key in the release: pass --key to authenticate the signer.")
            }
        };
        let label = style("verified").green().bold();
        print_line(format_args!(
            "{}\n\n{label}: {release} is what MATRIX.json says ({file_count} files, {size}).\n{signature_summary}",
            super::output::format_row_table(&matrix)
        ));
        if !withheld.is_empty() {
            print_line(events::sanitize_text(&format!(
                "Not published, and so not checked:{}",
                events::format_list(&withheld)
            )));
        }
    } else {
        faults.iter().for_each(|fault| print_line(events::join_lines(&fault.to_string())));
        print_line(format_args!("\n{}: {release} does not pass verification.", style("failed").red().bold()));
    }
    Ok(get_exit_code(faults.is_empty()))
}
