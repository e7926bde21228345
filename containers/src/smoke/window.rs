//! The window smoke test, for games without a self-test: the game must keep running and draw a non-blank frame.

use super::frame::Frame;
use super::{PAGE_ERROR_PREFIX, SmokeCommand, SmokeEnvironment, create_unavailable_error, runners};
use crate::definitions::create_request;
use crate::fetch::Store;
use crate::runtime::{Job, Outcome, Runtime, build_script_argv};
use base64::prelude::{BASE64_STANDARD, Engine as _};
use shipmatrix_cache::files;
use shipmatrix_model::{LayerRequest, Result, Runner};
use std::io::Read;
use std::ops::{ControlFlow, Deref};
use std::path::PathBuf;
use std::time::{Duration, Instant};

const DISPLAY_SCRIPT: &str = include_str!("../../scripts/display.sh");
/// An ALSA device that discards all samples.
const ALSA_CONFIG: &str = "pcm.!default { type null }\n";
/// Bounds the memory used per frame; several times the size of the screen.
const MAX_FRAME_SIZE: usize = 64 << 20;

#[derive(Debug, Clone)]
pub struct WindowCheck {
    /// The PNG path for the last captured frame. Not written if no window appeared.
    pub screenshot: PathBuf,
    /// How long the game must keep running after its first non-blank frame.
    pub min_uptime: Duration,
    /// Substrings that fail the test if the game's output contains them.
    pub fail_on: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum WindowTestResult {
    Passed,
    /// With the reason, as a clause: "it opened no window".
    Failed(String),
}

/// A smoke environment with a display, software OpenGL and Vulkan, and a null audio device.
pub struct WindowEnvironment(SmokeEnvironment);

impl Store {
    pub fn create_window_environment(
        &self,
        runner: Runner,
        system_packages: &[String],
        runtime: &Runtime,
    ) -> Result<WindowEnvironment> {
        let graphics = create_request("graphics", &[]);
        let with_platform = |platform: &str, layer| LayerRequest { platform: platform.into(), ..layer };
        let mut overlay = runners::create_overlay(runner, "usr/bin");
        overlay.add_file("etc/asound.conf", ALSA_CONFIG, false);
        let mut layers = vec![create_request("display", &[])];
        layers.extend(match runner {
            Runner::Native => vec![graphics],
            Runner::Qemu => vec![
                create_request("qemu", &[]),
                with_platform("trixie/arm64", create_request("run-arm64", &graphics.wants)),
            ],
            Runner::Wine => vec![graphics, create_request("wine", &[])],
            // Headless Chromium needs no display server.
            Runner::Chromium => return self.create_smoke_environment(runner, &[], runtime).map(WindowEnvironment),
        });
        let linked = match runner {
            Runner::Native => Some(("bullseye/amd64", "x86_64-linux-gnu")),
            Runner::Qemu => Some(("bullseye/arm64", "aarch64-linux-gnu")),
            Runner::Wine | Runner::Chromium => None,
        };
        let linked = linked.filter(|_| !system_packages.is_empty());
        layers.extend(linked.map(|(platform, _)| with_platform(platform, create_request("linked", system_packages))));
        let mut environment = SmokeEnvironment::new(self, runner, &layers, overlay, runtime)?;
        // Debian 13's libraries come first, since its Mesa needs them.
        let directories = ["/usr/lib", "/opt/debian-11/usr/lib", "/opt/debian-11/lib"];
        environment.library_path = linked.map(|(_, triple)| directories.map(|lib| format!("{lib}/{triple}")).join(":"));
        Ok(WindowEnvironment(environment))
    }
}

impl Deref for WindowEnvironment {
    type Target = SmokeEnvironment;

    fn deref(&self) -> &SmokeEnvironment {
        &self.0
    }
}

impl WindowEnvironment {
    /// Whether the runner and the display both start. An `Err` has the code `smoke-unavailable`.
    pub fn check_availability(&self) -> Result<()> {
        self.0.check_availability()?;
        if self.runner == Runner::Chromium {
            return Ok(());
        }
        self.run_probe(Ok(Job::new_tool(&self.image, build_script_argv(DISPLAY_SCRIPT, ["xwininfo", "-root"]))), "")
    }

    /// Kills the game as soon as it passes. Its stdout and stderr go to `smoke.stdout`, and the display server's
    /// errors to `smoke.stderr`.
    pub fn run_window_test(&self, smoke: &SmokeCommand, check: &WindowCheck) -> Result<WindowTestResult> {
        let temp_directory = self.store.cache.create_temp_directory()?;
        let mut job = self.create_smoke_job(smoke)?;
        job.env.entry("XDG_RUNTIME_DIR".into()).or_insert_with(|| "/tmp".into());
        let argv = if self.runner == Runner::Chromium { job.argv } else { build_script_argv(DISPLAY_SCRIPT, job.argv) };
        let job = Job { argv, stderr: temp_directory.path().join("frames"), ..job };
        let mut monitor = FrameMonitor { min_uptime: check.min_uptime, ..Default::default() };
        let outcome = self.runtime.run_with_listener(&job, &mut |line| monitor.process_line(line))?;

        files::write_atomically(&smoke.stderr, &monitor.error_log)?;
        if !monitor.is_display_ready {
            return Err(create_unavailable_error(&monitor.error_log));
        }
        if let Some(frame) = &monitor.frame {
            frame.write_png(&check.screenshot)?;
        }
        let log = files::read_lossy(&smoke.stdout)?;
        let forbidden_line = log.lines().find(|line| check.fail_on.iter().any(|text| line.contains(text)));
        if let Some(message) = log.lines().find_map(|line| line.strip_prefix(PAGE_ERROR_PREFIX)) {
            return Ok(WindowTestResult::Failed(message.trim().into()));
        }
        Ok(WindowTestResult::Failed(match (forbidden_line, outcome) {
            (Some(line), _) => format!("it printed {:?}", line.trim()),
            _ if monitor.has_passed => return Ok(WindowTestResult::Passed),
            (_, Outcome::Exited(status)) if monitor.first_frame_time.is_some() => {
                format!("it drew a frame, and then exited with status {status}")
            }
            (_, Outcome::Exited(status)) => format!("it exited with status {status} before it drew a frame"),
            _ if monitor.first_frame_time.is_some() => "it drew a frame, but was not drawing at the timeout".into(),
            _ if monitor.frame.is_some() => "its window stayed blank".into(),
            _ => "it opened no window".into(),
        }))
    }
}

/// Parses the frame stream of `scripts/display.sh` or `scripts/browser.py`.
#[derive(Default)]
struct FrameMonitor {
    min_uptime: Duration,
    is_display_ready: bool,
    error_log: String,
    /// The compressed bytes of a partially received frame.
    partial_frame: Option<Vec<u8>>,
    frame: Option<Frame>,
    first_frame_time: Option<Instant>,
    has_passed: bool,
}

impl FrameMonitor {
    fn process_line(&mut self, line: &str) -> ControlFlow<()> {
        match (line, &mut self.partial_frame) {
            _ if self.has_passed => {}
            ("shipmatrix-display-ready", _) => self.is_display_ready = true,
            ("shipmatrix-frame-begin", _) => self.partial_frame = Some(Vec::new()),
            ("shipmatrix-frame-end", _) => self.evaluate_frame(),
            (_, Some(frame)) if frame.len() < MAX_FRAME_SIZE => {
                frame.extend(BASE64_STANDARD.decode(line).unwrap_or_default())
            }
            (_, None) if self.error_log.len() < MAX_FRAME_SIZE => self.error_log.extend([line, "\n"]),
            _ => {}
        }
        if self.has_passed { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn evaluate_frame(&mut self) {
        let compressed = self.partial_frame.take().unwrap_or_default();
        let mut xwd = Vec::new();
        let decoded = shipmatrix_decompress::decode_gzip(Box::new(&compressed[..]))
            .take(MAX_FRAME_SIZE as u64)
            .read_to_end(&mut xwd);
        let Some(frame) = decoded.ok().and_then(|_| Frame::from_xwd(&xwd)).or_else(|| Frame::from_png(&compressed))
        else {
            return;
        };
        if !frame.is_blank() {
            self.has_passed = self.first_frame_time.get_or_insert_with(Instant::now).elapsed() >= self.min_uptime;
        }
        self.frame = Some(frame);
    }
}
