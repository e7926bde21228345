use super::CommandLine;
use super::output::print_line;
use clap::CommandFactory;
use clap_complete::Shell;
use shipmatrix_model::Result;
use std::process::ExitCode;

/// Print the completions for a shell
#[derive(clap::Args)]
pub struct Arguments {
    shell: Shell,
}

pub fn run_command(Arguments { shell }: Arguments, _: bool) -> Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut CommandLine::command(), "shipmatrix", &mut script);
    print_line(String::from_utf8_lossy(&script).trim());
    Ok(ExitCode::SUCCESS)
}
