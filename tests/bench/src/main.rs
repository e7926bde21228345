//! Benchmarks shipmatrix against other tools, and prints a Markdown table. docs/performance.md gives the method.

mod assets;
mod cases;
mod context;
mod error;
mod game;
mod measure;
mod options;
mod table;
mod tools;

use clap::{Parser, ValueEnum};
use fs_err as fs;
use options::{Case, Options};
use shipmatrix_cache::files;
use std::process::{Command, ExitCode};
use std::{path::Path, thread};

fn main() -> ExitCode {
    let Err(error) = run_benchmark(Options::parse()) else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}

fn run_benchmark(options: Options) -> error::Result<()> {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("the manifest is in tests/bench");
    let target = workspace.join("target");
    let shipmatrix = match &options.shipmatrix {
        Some(path) => fs::canonicalize(path)?,
        None => {
            let build = ["build", "--release", "--bin=shipmatrix", "--target-dir=target"];
            measure::run_command(Command::new(env!("CARGO")).args(build).current_dir(workspace))?;
            target.join("release/shipmatrix")
        }
    };
    let work_directory = std::path::absolute(options.work.clone().unwrap_or(target.join("bench")))?;
    let games_directory = work_directory.join("shipmatrix-games");
    files::remove_directory(&games_directory)?;
    fs::create_dir_all(&games_directory)?;

    let core_count = thread::available_parallelism().map_or(1, usize::from);
    let cpu_info = fs::read_to_string("/proc/cpuinfo")?;
    let model = cpu_info.lines().find_map(|line| line.strip_prefix("model name\t: ")).unwrap_or("unknown");
    println!("{core_count} cores ({model}), {} MB of assets, medians of {}\n", options.size, options.repetitions);
    println!("| Case | shipmatrix | Beside | Result | By CPU time | Goal |\n|---|---|---|---|---|---|");
    let (game, is_baseline_warm) = Default::default();
    let bench = context::Bench { options, shipmatrix, work_directory, games_directory, game, is_baseline_warm };
    for case in if bench.options.cases.is_empty() { Case::value_variants() } else { &bench.options.cases } {
        cases::run_case(&bench, *case)?.iter().for_each(|row| println!("{row}"));
    }
    if bench.options.keep { Ok(()) } else { Ok(files::remove_directory(&bench.games_directory)?) }
}
