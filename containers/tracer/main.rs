//! Runs Cargo in the build container and records what each compilation unit learns about the source.
//!
//! The build image's own rustc compiles this program, so it has no dependencies and supports Rust 1.65.

#[clippy::msrv = "1.65"]
mod format;
#[clippy::msrv = "1.65"]
mod ptrace;
#[clippy::msrv = "1.65"]
mod recorder;
#[clippy::msrv = "1.65"]
mod resolver;
#[clippy::msrv = "1.65"]
mod syscalls;

use std::os::unix::process::CommandExt;
use std::process::{self, Command};

fn main() {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let exec_cargo = || {
        let error = Command::new(&arguments[0]).args(&arguments[1..]).exec();
        eprintln!("error: cannot run {}: {error}", arguments[0].to_string_lossy());
        127
    };
    process::exit(if ptrace::is_supported() {
        ptrace::trace_process_tree(exec_cargo, &mut recorder::Recorder::new())
    } else {
        recorder::mark_incomplete();
        exec_cargo()
    });
}
