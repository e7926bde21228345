//! The window smoke test, on programs from Debian and Wine.

use crate::support::*;
use shipmatrix_containers::{Runner, SmokeCommand, WindowCheck, WindowEnvironment, WindowTestResult};
use std::fs::File;
use std::io::BufReader;
use std::path::Path;
use std::time::Duration;
use tempfile::tempdir;

fn create_check(directory: &Path) -> WindowCheck {
    WindowCheck {
        screenshot: directory.join("window.png"),
        min_uptime: Duration::ZERO,
        fail_on: to_strings(&["not found"]),
    }
}

/// Asserts that `argv` passes, and returns the size of its screenshot.
fn capture_window_size(environment: &WindowEnvironment, argv: &[&str], directory: &Path) -> (u32, u32) {
    let (smoke, check) = (create_smoke(argv, directory), create_check(directory));
    let result = environment.run_window_test(&smoke, &check).unwrap();
    assert_eq!(
        result,
        WindowTestResult::Passed,
        "{argv:?}\n{}\n{}",
        read_text(&smoke.stdout),
        read_text(&smoke.stderr)
    );
    png::Decoder::new(BufReader::new(File::open(&check.screenshot).unwrap())).read_info().unwrap().info().size()
}

fn list_native_packages() -> Vec<String> {
    to_strings(&["alsa-utils", "mesa-utils", "vulkan-tools"])
}

#[test]
fn opengl_and_vulkan_draw_and_sound_plays() {
    let directory = tempdir().unwrap();
    for runtime in list_runtimes() {
        let environment =
            open_store().create_window_environment(Runner::Native, &list_native_packages(), &runtime).unwrap();
        environment.check_availability().unwrap();
        let gears = "PATH=/opt/debian-11/usr/bin; aplay --samples 1000 /dev/zero && exec glxgears -geometry 320x200";
        assert_eq!(capture_window_size(&environment, &["sh", "-c", gears], directory.path()), (320, 200));
        assert_eq!(capture_window_size(&environment, &["/opt/debian-11/usr/bin/vkcube"], directory.path()), (500, 500));
    }
}

#[test]
fn each_failure_mode_has_a_distinct_reason() {
    let directory = tempdir().unwrap();
    let environment =
        open_store().create_window_environment(Runner::Native, &list_native_packages(), &select_sandbox()).unwrap();
    let get_failure_reason = |game: &str, seconds, min_uptime| {
        let smoke = SmokeCommand {
            timeout: Duration::from_secs(seconds),
            ..create_smoke(&["sh", "-c", game], directory.path())
        };
        let check = WindowCheck { min_uptime: Duration::from_secs(min_uptime), ..create_check(directory.path()) };
        match environment.run_window_test(&smoke, &check).unwrap() {
            WindowTestResult::Failed(reason) => reason,
            WindowTestResult::Passed => panic!("{game} passed"),
        }
    };
    assert_eq!(get_failure_reason("exit 0", 300, 0), "it exited with status 0 before it drew a frame");
    assert_eq!(get_failure_reason("echo hero.png not found >&2; xlogo", 300, 0), r#"it printed "hero.png not found""#);
    assert_eq!(get_failure_reason("sleep 1000", 5, 0), "it opened no window");
    // Waits until display.sh has captured two frames, independently of the machine's speed.
    let wait_for_frames =
        "for _ in 1 2 3; do rm -f display-frame; until [ -s display-frame ]; do sleep 0.1; done; done";
    assert_eq!(
        get_failure_reason(&format!("xlogo & {wait_for_frames}; exit 9"), 300, 200),
        "it drew a frame, and then exited with status 9"
    );
    // A white window on a black screen: only the window's own pixels count.
    assert_eq!(get_failure_reason("xlogo -fg white -bg white", 8, 0), "its window stayed blank");
}

#[test]
fn opengl_draws_under_qemu() {
    let directory = tempdir().unwrap();
    extract_arm64_program("mesa-utils", "glxgears", directory.path());
    let environment =
        open_store().create_window_environment(Runner::Qemu, &to_strings(&["mesa-utils"]), &select_sandbox()).unwrap();
    assert_eq!(capture_window_size(&environment, &["/src/glxgears"], directory.path()), (300, 300));
}

#[test]
fn a_windows_program_draws_under_wine() {
    let directory = tempdir().unwrap();
    let environment = open_store().create_window_environment(Runner::Wine, &[], &select_sandbox()).unwrap();
    let (width, height) = capture_window_size(&environment, &["winemine.exe"], directory.path());
    assert!(width < 400 && height < 400, "the screenshot is larger than the window");
}
