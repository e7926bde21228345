use super::output::{print_json, print_line};
use crate::events;
use crate::release_directory::signature::PASSWORD_VARIABLE;
use crate::workflows::sign::sign_release;
use serde_json::json;
use shipmatrix_model::{Error, ErrorCode, Result};
use std::io::{self, IsTerminal};
use std::{env, path::PathBuf, process::ExitCode};

/// Verify a release, then sign its MATRIX.json and SHA256SUMS with minisign
#[derive(clap::Args)]
pub struct Arguments {
    /// A release directory, or its MATRIX.json
    release: PathBuf,
    /// The secret key's file [default: the key's text in SHIPMATRIX_SECRET_KEY]. Its password is prompted for, or read
    /// from SHIPMATRIX_KEY_PASSWORD
    #[arg(long, value_name = "SECRET_KEY")]
    key: Option<PathBuf>,
}

pub fn run_command(Arguments { release, key }: Arguments, as_json: bool) -> Result<ExitCode> {
    let prompt_once = || read_password(&["Password of the key: "], "");
    let (directory, matrix, public_key) = sign_release(&release, key.as_deref(), prompt_once)?;
    if as_json {
        print_json(&json!({"release": directory.to_string_lossy(), "signedBy": public_key.to_string()}));
    } else {
        let release = events::join_lines(&format!("{} {}", matrix.name, matrix.version));
        print_line(format_args!("{release} is signed. Check it with: shipmatrix verify RELEASE --key {public_key}"));
    }
    Ok(ExitCode::SUCCESS)
}

/// Reads `PASSWORD_VARIABLE`, else prompts at the terminal. Every prompt must get the same answer.
pub fn read_password(prompts: &[&str], hint_suffix: &str) -> Result<String> {
    let create_error = |message: &str| {
        Error::input(ErrorCode::NoPassword, message).with_hint(format!("set {PASSWORD_VARIABLE}{hint_suffix}"))
    };
    if let Some(password) = env::var(PASSWORD_VARIABLE).ok().filter(|password| !password.is_empty()) {
        return Ok(password);
    }
    if !io::stdin().is_terminal() {
        return Err(create_error("the key needs a password, and standard input is not a terminal"));
    }
    let answers = prompts.iter().map(rpassword::prompt_password).collect::<io::Result<Vec<_>>>();
    match &answers.map_err(|cause| create_error(&format!("cannot read the password: {cause}")))?[..] {
        [first, others @ ..] if !first.is_empty() && others.iter().all(|other| other == first) => Ok(first.clone()),
        _ => Err(create_error("the password is empty, or the two entries differ")),
    }
}
