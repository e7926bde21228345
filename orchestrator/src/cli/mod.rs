//! The command line. Each command is one module, with its `Arguments` and a `run_command`.

use crate::events;
use crate::source::project;
use clap::Parser;
use output::{print_error, print_line};
use shipmatrix_containers::RuntimeChoice;
use shipmatrix_model::Result;
use shipmatrix_model::credentials::has_credential;
use std::{path::PathBuf, process::ExitCode};

macro_rules! commands {
    ($($variant:ident => $module:ident,)*) => {
        #[derive(clap::Subcommand)]
        enum Command { $($variant($module::Arguments),)* }

        impl Command {
            fn run_command(self, as_json: bool) -> Result<ExitCode> {
                match self { $(Self::$variant(arguments) => $module::run_command(arguments, as_json),)* }
            }
        }
    };
}

mod assets;
mod audit;
mod bins;
mod build;
mod bump;
mod cache;
mod ci;
mod completions;
mod diff;
mod doctor;
mod export;
mod init;
mod inspect;
mod keygen;
mod lock;
mod man;
mod merge;
mod notes;
mod output;
mod plan;
mod progress;
mod publish;
mod reproduce;
mod schema;
mod sign;
mod smoke;
mod vendor;
mod verify;

// In the order of `--help`.
commands! {
    Init => init,
    Lock => lock,
    Plan => plan,
    Build => build,
    Export => export,
    Inspect => inspect,
    Reproduce => reproduce,
    Vendor => vendor,
    Audit => audit,
    Verify => verify,
    Diff => diff,
    Bump => bump,
    Notes => notes,
    Smoke => smoke,
    Merge => merge,
    Keygen => keygen,
    Sign => sign,
    Publish => publish,
    Ci => ci,
    Assets => assets,
    Bins => bins,
    Cache => cache,
    Doctor => doctor,
    Schema => schema,
    Completions => completions,
    Man => man,
}

/// Builds a Rust game for every platform in pinned containers, runs it, and records what shipped in MATRIX.json.
#[derive(Parser)]
#[command(
    name = "shipmatrix",
    version,
    after_help = "Exit status: 0 success, 1 the release or a check failed, 2 bad usage or input."
)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
    /// Print nothing but JSON on standard output
    #[arg(long, global = true)]
    json: bool,
}

pub fn main() -> ExitCode {
    let CommandLine { command, json } = CommandLine::try_parse().unwrap_or_else(|error| exit_with_usage(&error));
    command.run_command(json).unwrap_or_else(|error| {
        print_error(&error, json);
        error.exit_status().into()
    })
}

/// clap repeats arguments in its errors, and the values of environment variables in its help.
fn exit_with_usage(error: &clap::Error) -> ! {
    let text = error.to_string();
    if !has_credential(&text) {
        error.exit();
    }
    if error.use_stderr() {
        eprint!("{}", events::sanitize_text(&text))
    } else {
        print_line(text.trim_end())
    }
    std::process::exit(error.exit_code())
}

#[derive(clap::Args)]
struct ProjectArgument {
    /// The directory of the Cargo project
    #[arg(default_value = ".")]
    dir: PathBuf,
}

impl ProjectArgument {
    fn find_directory(&self) -> Result<PathBuf> {
        project::find_project_directory(&self.dir)
    }
}

#[derive(clap::Args)]
struct RuntimeFlag {
    /// What runs the containers
    #[arg(long, value_enum, default_value = "auto", env = "SHIPMATRIX_RUNTIME")]
    runtime: RuntimeName,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum RuntimeName {
    /// Docker or Podman if reachable, else the sandbox
    Auto,
    /// Docker or Podman
    Docker,
    /// bubblewrap, which needs no daemon
    Sandbox,
}

impl RuntimeFlag {
    fn get_choice(&self) -> RuntimeChoice {
        match self.runtime {
            RuntimeName::Auto => RuntimeChoice::Auto,
            RuntimeName::Docker => RuntimeChoice::Docker,
            RuntimeName::Sandbox => RuntimeChoice::Sandbox,
        }
    }
}
