//! Podman, and engines that do not share the host's file system. A test re-executes itself in the environment it needs.

use crate::runtimes::{check_isolation, check_mounts, check_reporting};
use crate::support::*;
use shipmatrix_cache::files::set_mode;
use shipmatrix_containers::{Job, Mount, Runtime, RuntimeChoice, Settings};
use shipmatrix_model::ErrorCode;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::Duration;
use std::{env, fs, thread};
use tempfile::{TempDir, tempdir};

const RERUN_VARIABLE: &str = "SHIPMATRIX_TEST_INNER";
const NOBODY: u32 = 65534;

/// crun refuses a machine with both versions of cgroups, and Podman's default limits may be above ours.
const CONFIGURATION: &str = r#"
    containers = { default_ulimits = ["nofile=1024:1024", "nproc=4096:4096"] }
    engine = { runtime = "runc", cgroup_manager = "cgroupfs", events_logger = "file" }
"#;

/// Podman's API service, with isolated storage.
struct Podman {
    service: Child,
    directory: TempDir,
}

impl Podman {
    fn is_installed() -> bool {
        which::which("podman")
            .and(which::which("runc"))
            .inspect_err(|_| report_skipped_check("podman or runc is not installed"))
            .is_ok()
    }

    fn create_command(directory: &Path) -> Command {
        let mut podman = Command::new("podman");
        podman.env("XDG_RUNTIME_DIR", directory).env("XDG_CONFIG_HOME", directory).env_remove("CONTAINER_HOST");
        for option in ["root", "runroot", "tmpdir", "network-config-dir"] {
            podman.arg(format!("--{option}")).arg(directory.join(option));
        }
        podman.arg("--storage-driver=vfs").env("CONTAINERS_CONF", directory.join("containers.conf"));
        podman
    }

    fn start_service() -> Self {
        let directory = tempdir().unwrap();
        fs::write(directory.path().join("containers.conf"), CONFIGURATION).unwrap();
        let socket = directory.path().join("api.sock");
        let mut service = Self::create_command(directory.path());
        service.args(["system", "service", "--time=300", &format!("unix://{}", socket.display())]);
        // Rootless, it is two processes.
        let mut podman = Self { service: service.process_group(0).spawn().unwrap(), directory };
        while UnixStream::connect(&socket).is_err() {
            assert_eq!(podman.service.try_wait().unwrap(), None, "podman's service does not start");
            thread::sleep(Duration::from_millis(50));
        }
        podman
    }

    /// The address does not identify Podman, as when it serves the Docker socket.
    fn get_address(&self) -> String {
        format!("unix://{}/api.sock", self.directory.path().display())
    }

    fn run_checks(&self) {
        let store = open_store()
            .with_settings(Settings { engine_address: Some(self.get_address()), ..Settings::from_environment() });
        let runtime = Runtime::from_choice(RuntimeChoice::Auto, &store).unwrap();
        assert_eq!(runtime.get_name(), "podman");
        check_runtime(&runtime);
        self.assert_no_resources_remain();
        self.check_engine_termination(&runtime);
    }

    /// An engine that terminates during a job is an error, never an exit status.
    fn check_engine_termination(&self, runtime: &Runtime) {
        let (image, service) = (assemble_shell_image(), self.service.id());
        let kill = |_: &str| kill_group(service);
        let long_job = create_job(&image, &["sh", "-c", "echo running >&2; sleep 60"], self.directory.path());
        assert_eq!(
            runtime.run_job(&Job { on_stderr_line: Some(&kill), ..long_job }).unwrap_err().code,
            ErrorCode::EngineFailed
        );
    }

    fn assert_no_resources_remain(&self) {
        for listing in [["ps", "--all"], ["volume", "ls"]] {
            let listed = Self::create_command(self.directory.path()).args(listing).arg("--quiet").output().unwrap();
            assert!(listed.status.success() && listed.stdout.is_empty(), "{listed:?}");
        }
    }
}

impl Drop for Podman {
    fn drop(&mut self) {
        kill_group(self.service.id());
        let _ = self.service.wait();
        let _ = Self::create_command(self.directory.path()).args(["rm", "--all", "--force", "--time=0"]).output();
        // This stops the process that holds a rootless Podman's namespace.
        let _ = Self::create_command(self.directory.path()).args(["system", "migrate"]).output();
    }
}

fn kill_group(leader: u32) {
    let _ = Command::new("bash").args(["-c", &format!("kill -KILL -- -{leader}")]).output();
}

fn check_runtime(runtime: &Runtime) {
    check_isolation(runtime);
    check_reporting(runtime);
    check_mounts(runtime);
}

fn is_root() -> bool {
    fs::metadata("/proc/self").unwrap().uid() == 0
}

/// Runs `command` with arguments that select the current test.
fn rerun_test(command: &mut Command) {
    let test = thread::current().name().unwrap().to_owned();
    let output = command.args(["--exact", &test]).env(RERUN_VARIABLE, "1").output().unwrap();
    let stdout = String::from_utf8_lossy(&output.stdout);
    assert!(stdout.contains("ok. 1 passed"), "{stdout}\n{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn podman_as_root() {
    if !is_root() {
        report_skipped_check("rootful Podman requires root");
    } else if Podman::is_installed() {
        Podman::start_service().run_checks();
    }
}

#[test]
fn podman_as_unprivileged_user() {
    if !Podman::is_installed() {
        return;
    }
    if !is_root() {
        return Podman::start_service().run_checks();
    }
    let home = tempdir().unwrap();
    let copy = home.path().join("tests");
    fs::copy(env::current_exe().unwrap(), &copy).unwrap();
    set_mode(&copy, 0o755).unwrap();
    std::os::unix::fs::chown(&home, Some(NOBODY), Some(NOBODY)).unwrap();
    let mut command = Command::new(copy);
    command.uid(NOBODY).gid(NOBODY).current_dir(&home).env_clear().env("PATH", "/usr/bin:/bin:/usr/sbin");
    rerun_test(command.env("HOME", home.path()).envs(env::vars().filter(|(name, _)| name.ends_with("_MIRROR"))));
    for entry in walkdir::WalkDir::new(home.path().join(".cache")) {
        assert_eq!(entry.unwrap().metadata().unwrap().uid(), NOBODY);
    }
}

/// Reruns the test with its cache and temporary files on a private tmpfs, as in a container.
fn rerun_in_mount_namespace(engine: Option<String>) {
    let directory = tempdir().unwrap();
    // The daemon has a directory at the same path, with different contents.
    fs::create_dir(directory.path().join("project")).unwrap();
    fs::write(directory.path().join("project/version"), "stale").unwrap();
    let mut command = Command::new("unshare");
    command.args((!is_root()).then_some("--map-root-user"));
    command.args(["--mount", "sh", "-c", r#"mount -t tmpfs private "$TMPDIR" && exec "$0" "$@""#]);
    command.env("TMPDIR", directory.path()).env("SHIPMATRIX_CACHE", directory.path().join("cache"));
    rerun_test(command.envs(engine.map(|address| ("DOCKER_HOST", address))).arg(env::current_exe().unwrap()));
}

fn check_copying() {
    let runtime = connect_engine(&open_store()).unwrap();
    check_mounts(&runtime);
    let project: PathBuf = env::temp_dir().join("project");
    fs::create_dir(&project).unwrap();
    fs::write(project.join("version"), "current").unwrap();
    assert_eq!(
        run_script(&runtime, &assemble_shell_image(), "cat /src/version", &[Mount::new_read_only(project, "/src")]),
        "current"
    );
}

#[test]
fn docker_without_a_shared_file_system() {
    if env::var_os(RERUN_VARIABLE).is_some() {
        check_copying();
    } else if connect_engine(&open_store()).is_some() {
        rerun_in_mount_namespace(None);
    }
}

#[test]
fn podman_without_a_shared_file_system() {
    if env::var_os(RERUN_VARIABLE).is_some() {
        check_copying();
    } else if Podman::is_installed() {
        let podman = Podman::start_service();
        rerun_in_mount_namespace(Some(podman.get_address()));
        podman.assert_no_resources_remain();
    }
}
