use crate::support::*;
use shipmatrix_containers::{Job, Mount, Outcome, Runtime, RuntimeChoice, Settings};
use shipmatrix_model::ErrorCode;
use std::fs::{self, File};
use std::net::TcpListener;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::time::Duration;
use tempfile::tempdir;

/// Holds a lock on `/out/lockfile` while it or its child is running.
const LOCK_SCRIPT: &str = "exec 9>/out/lockfile; flock 9; setsid sleep 1000 & echo locked >&2; sleep 1000";

#[test]
fn jobs_are_isolated() {
    list_runtimes().iter().for_each(check_isolation);
}

#[test]
fn jobs_report_output_and_exit_status() {
    list_runtimes().iter().for_each(check_reporting);
}

#[test]
fn mounts_are_readable_and_writable() {
    list_runtimes().iter().for_each(check_mounts);
}

pub fn check_isolation(runtime: &Runtime) {
    let (image, logs) = (assemble_shell_image(), tempdir().unwrap());
    let mut env = create_job(&image, &["env"], logs.path());
    env.env.insert("ODD".into(), "a 'b' $c".into());
    assert_eq!(runtime.run_job(&env).unwrap(), Outcome::Exited(0));
    assert_eq!(read_text(&env.stdout), "ODD=a 'b' $c\nPATH=/usr/bin:/bin\n");

    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    // "Refused" shows both that loopback is up, and that it is not the host's.
    let script = format!(
        r#"uname -n; umask; grep -E '^(CapPrm|CapEff|NoNewPrivs)' /proc/self/status
        awk 'NR > 1 {{ routes++ }} END {{ print routes + 0 }}' /proc/net/route
        {{ : </dev/tcp/127.0.0.1/{port}; }} 2>&1 | grep -om1 refused
        touch /new /usr/bin/env /out/new 2>&1 | grep -c Read-only
        ls -A /tmp; cp /bin/true /tmp && /tmp/true; cat"#
    );
    let expected =
        "shipmatrix\n0022\nCapPrm:\t0000000000000000\nCapEff:\t0000000000000000\nNoNewPrivs:\t1\n0\nrefused\n3\n";
    assert_eq!(run_script(runtime, &image, &script, &[]), expected, "{}", runtime.get_name());
}

pub fn check_reporting(runtime: &Runtime) {
    let (image, logs) = (assemble_shell_image(), tempdir().unwrap());
    let received_lines = Mutex::new(Vec::new());
    let listener = |line: &str| received_lines.lock().unwrap().push(line.to_owned());
    let output_job = create_job(&image, &["sh", "-c", r"printf '\0\377'; printf 'one\ntwo' >&2; exit 3"], logs.path());
    let output_job = Job { on_stderr_line: Some(&listener), ..output_job };
    assert_eq!(runtime.run_job(&output_job).unwrap(), Outcome::Exited(3));
    assert_eq!(fs::read(&output_job.stdout).unwrap(), [0, 255]);
    assert_eq!(read_text(&output_job.stderr), "one\ntwo");
    assert_eq!(*received_lines.lock().unwrap(), ["one", "two"]);

    let run_argv = |argv: &[&str]| runtime.run_job(&create_job(&image, argv, logs.path()));
    assert_eq!(run_argv(&["sh", "-c", "kill -ABRT $$"]).unwrap(), Outcome::Exited(134));
    assert_eq!(run_argv(&["no-such-program"]).unwrap(), Outcome::Exited(127));
    assert_eq!(run_argv(&["A=b"]).unwrap_err().code, ErrorCode::BadJob);
    let timed =
        Job { timeout: Some(Duration::from_millis(300)), ..create_job(&image, &["sleep", "1000"], logs.path()) };
    assert_eq!(runtime.run_job(&timed).unwrap(), Outcome::TimedOut);
    // A container that cannot start is an error, not a program that failed.
    assert!(
        runtime.run_job(&Job { workdir: "/bin/true".into(), ..create_job(&image, &["true"], logs.path()) }).is_err()
    );
}

pub fn check_mounts(runtime: &Runtime) {
    let directory = tempdir().unwrap();
    let (source, out, unmounted) =
        (directory.path().join("a, b:c"), directory.path().join("out"), directory.path().join("other"));
    for created in [source.join("nested"), out.join("swapped"), unmounted.clone()] {
        fs::create_dir_all(created).unwrap();
    }
    for file in
        [source.join("input"), out.join("old"), out.join("kept"), out.join("swapped/file"), unmounted.join("file")]
    {
        fs::write(file, "original").unwrap();
    }
    let script = format!(
        "cd /src/nested; touch /src/new 2>&1 | grep -q Read-only
        mkdir created; cp ../input created/copy; ln created/copy created/hardlink; rm -r old swapped; ln -s {} swapped",
        unmounted.display()
    );
    run_script(
        runtime,
        &assemble_shell_image(),
        &script,
        &[Mount::new_writable(&out, "/src/nested"), Mount::new_read_only(&source, "/src")],
    );

    assert_eq!(
        [read_text(out.join("created/hardlink")), read_text(out.join("kept")), read_text(unmounted.join("file"))],
        ["original"; 3]
    );
    assert!(!out.join("old").exists() && out.join("swapped").is_symlink());
    let (created, expected) =
        (fs::metadata(out.join("created/copy")).unwrap(), fs::metadata(directory.path()).unwrap());
    assert_eq!((created.uid(), created.gid()), (expected.uid(), expected.gid()));
}

#[test]
fn timeout_kills_all_processes() {
    let image = open_store().assemble_debian_image("bullseye", &["bash", "util-linux"]).unwrap();
    for runtime in list_runtimes() {
        let directory = tempdir().unwrap();
        let mounts = vec![Mount::new_writable(directory.path(), "/out")];
        let timeout = Some(Duration::from_secs(2));
        let lock_job = Job { mounts, timeout, ..create_job(&image, &["bash", "-c", LOCK_SCRIPT], directory.path()) };
        assert_eq!(runtime.run_job(&lock_job).unwrap(), Outcome::TimedOut);
        wait_for_exit(directory.path());
    }
}

#[test]
fn killed_owner_leaves_no_container() {
    const DIRECTORY_VARIABLE: &str = "SHIPMATRIX_TEST_CHILD_DIRECTORY";
    const RUNTIME_VARIABLE: &str = "SHIPMATRIX_TEST_CHILD_RUNTIME";
    let image = open_store().assemble_debian_image("bullseye", &["bash", "util-linux"]).unwrap();
    // This test runs itself as the process to kill.
    if let Some(directory) = std::env::var_os(DIRECTORY_VARIABLE) {
        let is_sandbox = std::env::var(RUNTIME_VARIABLE).unwrap() == "sandbox";
        let runtime = if is_sandbox { select_sandbox() } else { connect_engine(&open_store()).unwrap() };
        let mounts = vec![Mount::new_writable(&directory, "/out")];
        panic!(
            "{:?}",
            runtime.run_job(&Job { mounts, ..create_job(&image, &["bash", "-c", LOCK_SCRIPT], Path::new(&directory)) })
        );
    }
    for runtime in list_runtimes() {
        let directory = tempdir().unwrap();
        // An engine's shared directories are detected by their contents.
        fs::write(directory.path().join("stderr"), "").unwrap();
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.args(["--exact", "runtimes::killed_owner_leaves_no_container"]).stdout(Stdio::null());
        let mut child =
            child.env(DIRECTORY_VARIABLE, directory.path()).env(RUNTIME_VARIABLE, runtime.get_name()).spawn().unwrap();
        while !read_text(directory.path().join("stderr")).contains("locked") {
            assert_eq!(child.try_wait().unwrap(), None);
            std::thread::sleep(Duration::from_millis(50));
        }
        assert!(File::open(directory.path().join("lockfile")).unwrap().try_lock().is_err());
        assert!(runtime.get_name() == "sandbox" || count_containers_mounting(directory.path()) == 1);
        child.kill().unwrap();
        child.wait().unwrap();
        wait_for_exit(directory.path());
        if runtime.get_name() != "sandbox" {
            connect_engine(&open_store());
            assert_eq!(count_containers_mounting(directory.path()), 0);
        }
    }
}

/// Returns once no process holds the lock that `LOCK_SCRIPT` takes.
fn wait_for_exit(directory: &Path) {
    let lockfile = File::options().create(true).append(true).open(directory.join("lockfile")).unwrap();
    let has_exited = (0..1200).any(|_| {
        std::thread::sleep(Duration::from_millis(50));
        lockfile.try_lock().is_ok()
    });
    assert!(has_exited, "a process of the container is still running");
}

fn count_containers_mounting(directory: &Path) -> usize {
    let tokio = tokio::runtime::Runtime::new().unwrap();
    let containers = tokio.block_on(async {
        let docker = bollard::Docker::connect_with_defaults().unwrap().negotiate_version().await.unwrap();
        let all = bollard::query_parameters::ListContainersOptions { all: true, ..Default::default() };
        docker.list_containers(Some(all)).await.unwrap()
    });
    let mounts = containers.into_iter().flat_map(|container| container.mounts.unwrap_or_default());
    mounts.filter(|mount| mount.source.as_deref() == directory.to_str()).count()
}

#[test]
fn auto_selects_the_sandbox_without_an_engine() {
    let directory = tempdir().unwrap();
    let engine = Some(format!("unix://{}/no.sock", directory.path().display()));
    let store = open_store().with_settings(Settings { engine_address: engine, ..Settings::from_environment() });
    assert_eq!(Runtime::from_choice(RuntimeChoice::Auto, &store).unwrap().get_name(), "sandbox");
    assert_eq!(Runtime::from_choice(RuntimeChoice::Docker, &store).err().unwrap().code, ErrorCode::NoEngine);

    let checks = store.check_host();
    assert!(checks.iter().all(|check| check.is_ok), "{checks:?}");
    let hinted: Vec<_> = checks.iter().filter(|check| check.hint.is_some()).map(|check| check.name).collect();
    assert_eq!(hinted, ["engine"]);
}
