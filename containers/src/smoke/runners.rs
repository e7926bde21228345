//! The image contents of each runner. Linux programs get a minimal root with glibc 2.31.

use crate::definitions::create_request;
use crate::image::Overlay;
use shipmatrix_model::{LayerRequest, Runner};

pub const WINE_PREFIX_MOUNT: &str = "/opt/wine-prefix";

pub fn list_layers(runner: Runner, system_packages: &[String]) -> Vec<LayerRequest> {
    let shell = create_request("shell", &[]);
    match runner {
        Runner::Native => vec![create_request("run-amd64", system_packages), shell],
        Runner::Qemu => {
            vec![
                create_request("run-amd64", &[]),
                shell,
                create_request("qemu", &[]),
                create_request("run-arm64", system_packages),
            ]
        }
        Runner::Wine => vec![create_request("wine", &[])],
        Runner::Chromium => vec![create_request("browser", &[])],
    }
}

/// `bin` is the directory of the shell, and must not be a symlink.
pub fn create_overlay(runner: Runner, bin: &str) -> Overlay {
    let mut overlay = Overlay::default();
    match runner {
        Runner::Native | Runner::Chromium => {}
        Runner::Qemu => overlay.add_file(&format!("{bin}/sh"), include_str!("../../scripts/qemu-sh.sh"), true),
        Runner::Wine => overlay.add_directory(WINE_PREFIX_MOUNT),
    }
    overlay
}

/// A command that the runner's image always has, and a substring of its output.
pub fn get_probe_command(runner: Runner) -> (&'static [&'static str], &'static str) {
    match runner {
        Runner::Native => (&["/lib/x86_64-linux-gnu/libc.so.6"], "GNU C Library"),
        Runner::Qemu => (&["/lib/aarch64-linux-gnu/libc.so.6"], "GNU C Library"),
        Runner::Wine => (&["cmd.exe", "/c", "ver"], "Windows"),
        Runner::Chromium => (&["--version"], "Chrome"),
    }
}
