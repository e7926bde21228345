//! The executable that a player starts: it unpacks the game's files and runs the engine.
#![cfg_attr(all(target_os = "linux", target_env = "gnu", panic = "abort"), no_main)]

mod arguments;
mod engine;
#[cfg(all(target_os = "linux", target_env = "gnu", panic = "abort"))]
#[path = "os/entry_point.rs"]
mod entry_point;
mod error;
mod file_operations;
mod home;
mod launch;
mod log;
#[cfg(all(target_os = "linux", target_env = "gnu", panic = "abort"))]
#[path = "os/no_unwinder.rs"]
mod no_unwinder;
#[cfg_attr(unix, path = "os/unix.rs")]
#[cfg_attr(windows, path = "os/windows.rs")]
mod os;
mod parallel;
mod redirections;

#[cfg(not(all(target_os = "linux", target_env = "gnu", panic = "abort")))]
fn main() -> std::process::ExitCode {
    launch::run_launcher().into()
}
