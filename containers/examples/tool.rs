//! Runs a program from Debian 13 in the sandbox, with the current directory as its working directory. Nothing is
//! installed, and it needs no root.
//!
//! `cargo run -p shipmatrix-containers --example tool -- osslsigncode,icoutils wrestool --list game.exe`

use shipmatrix_containers::{Outcome, Tools};
use std::process::ExitCode;

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let [packages, argv @ ..] = &arguments[..] else {
        return Err("usage: tool PACKAGE,... PROGRAM [ARGUMENT]...".into());
    };

    let tools = Tools::install_packages(&packages.split(',').collect::<Vec<_>>())?;
    let output = tools.run_command(&std::env::current_dir()?, argv)?;
    print!("{}", output.stdout);
    eprint!("{}", output.stderr);
    Ok(match output.outcome {
        Outcome::Exited(status) => ExitCode::from(status as u8),
        Outcome::TimedOut => ExitCode::FAILURE,
    })
}
