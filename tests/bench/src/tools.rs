//! The baseline tools, each installed on first use.

use crate::{error::Result, measure::run_command};
use fs_err as fs;
use shipmatrix_cache::files;
use std::{env, path::Path, process::Command};

/// The same Rust and zig as in the default images.
const GORELEASER_PACKAGES: [&str; 7] = [
    "goreleaser=2.11",
    "rust=1.94.0",
    "rust-std-aarch64-unknown-linux-gnu=1.94.0",
    "rust-std-aarch64-apple-darwin=1.94.0",
    "rust-std-x86_64-apple-darwin=1.94.0",
    "python=3.12",
    "pip",
];
const PIP_PACKAGES: [&str; 2] = ["cargo-zigbuild", "ziglang==0.15.2"];

pub fn create_goreleaser_command(work_directory: &Path) -> Result<Command> {
    let mut command = prepare_tool(work_directory, "goreleaser", &GORELEASER_PACKAGES, |prefix| {
        run_command(Command::new(prefix.join("bin/python")).args(["-m", "pip", "install"]).args(PIP_PACKAGES))?;
        // GoReleaser runs `rustup target add` for each target, but all targets are already installed.
        files::write_atomically(&prefix.join("bin/rustup"), "#!/bin/sh\n")?;
        Ok(files::set_mode(&prefix.join("bin/rustup"), 0o755)?)
    })?;
    command.args(["release", "--snapshot", "--clean"]).env_remove("CARGO").env_remove("CARGO_TARGET_DIR");
    Ok(command)
}

pub fn create_diffoscope_command(work_directory: &Path) -> Result<Command> {
    prepare_tool(work_directory, "diffoscope", &["diffoscope"], |_| Ok(()))
}

/// Installs `packages` into `parent/name` if they are missing, and returns a command for the program `name`.
fn prepare_tool(parent: &Path, name: &str, packages: &[&str], configure: fn(&Path) -> Result<()>) -> Result<Command> {
    let prefix = parent.join(name);
    let marker = prefix.join("installed");
    if fs::read_to_string(&marker).ok() != Some(packages.join(" ")) {
        eprintln!("installing {}", packages[0]);
        let create = ["create", "--yes", "--override-channels", "--channel=conda-forge", "--prefix"];
        run_command(Command::new("micromamba").args(create).arg(&prefix).args(packages))?;
        configure(&prefix)?;
        fs::write(&marker, packages.join(" "))?;
    }
    let mut command = Command::new(prefix.join("bin").join(name));
    command.env("PATH", format!("{}/bin:{}", prefix.display(), env::var("PATH").unwrap_or_default()));
    command.env_remove("LD_LIBRARY_PATH");
    Ok(command)
}
