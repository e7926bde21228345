use super::output::{print_json, print_line};
use super::sign::read_password;
use crate::workflows::sign::create_key_files;
use serde_json::json;
use shipmatrix_model::Result;
use std::{path::PathBuf, process::ExitCode};

/// Generate a minisign key pair for `sign`
#[derive(clap::Args)]
pub struct Arguments {
    /// The secret key's file, outside any project. The public key gets the same path with the extension .pub
    #[arg(value_name = "SECRET_KEY")]
    file: PathBuf,
    /// Leave the secret key unencrypted, as for a CI secret. Otherwise the password is prompted for, or read from
    /// SHIPMATRIX_KEY_PASSWORD
    #[arg(long)]
    no_password: bool,
}

pub fn run_command(Arguments { file, no_password }: Arguments, as_json: bool) -> Result<ExitCode> {
    let prompt_twice = || read_password(&["Password for the new key: ", "Repeat it: "], ", or pass --no-password");
    let (key, public_path) = create_key_files(&file, || (!no_password).then(prompt_twice).transpose())?;
    let (secret_path, public_path) = (file.to_string_lossy(), public_path.to_string_lossy());
    if as_json {
        print_json(&json!({"secretKeyFile": secret_path, "publicKeyFile": public_path, "publicKey": key.to_string()}));
    } else {
        print_line(format_args!(
            "secret key  {secret_path} (back it up, and keep it private)\npublic key  {public_path}\n            {key}"
        ));
    }
    Ok(ExitCode::SUCCESS)
}
