//! Command-line options.

use std::path::PathBuf;

/// Benchmarks shipmatrix against GoReleaser and other tools, on a generated game. Needs Linux, git and micromamba.
#[derive(clap::Parser)]
pub struct Options {
    /// The cases to run [default: all]
    #[arg(value_enum)]
    pub cases: Vec<Case>,
    /// Megabytes of assets
    #[arg(long, default_value_t = 256)]
    pub size: usize,
    /// Asset files per megabyte
    #[arg(long, default_value_t = 9)]
    pub files_per_megabyte: usize,
    /// Megabytes of assets for memory-large; it needs five times as much disk
    #[arg(long, default_value_t = 10_000)]
    pub large_size: usize,
    /// Paired runs of each case
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u16).range(1..))]
    pub repetitions: u16,
    /// Skip GoReleaser, and measure only shipmatrix
    #[arg(long)]
    pub alone: bool,
    /// The executable to measure [default: a release build of this workspace]
    #[arg(long, value_name = "FILE")]
    pub shipmatrix: Option<PathBuf>,
    /// Directory for the other tools, the games and, unless SHIPMATRIX_CACHE is set, the cache [default: target/bench]
    #[arg(long, value_name = "DIR")]
    pub work: Option<PathBuf>,
    /// Keep the generated games, for profiling
    #[arg(long)]
    pub keep: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Case {
    AllAssets,
    OneAsset,
    Nothing,
    Engine,
    Clean,
    ArchiveSize,
    MemoryFiles,
    MemoryLarge,
    WarmLaunch,
    FirstLaunch,
    Verify,
    Audit,
    Diff,
    Commands,
}
