//! Rows distributed across Docker daemons that the test starts, each in separate network and mount namespaces.

use crate::shell::install_conda_package;
use crate::support::*;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::Duration;

struct Daemon {
    process: Child,
    socket: String,
}

impl Daemon {
    /// Starts a daemon that listens on a Unix socket, and with TLS on loopback in its network namespace.
    fn start_process(project: &Project, name: &str) -> Self {
        let directory = project.get_external_path(name);
        fs::create_dir(&directory).unwrap();
        let script = r#"ip link set lo up; echo {} >config
            exec dockerd --config-file config --data-root "$PWD/data" --exec-root "$PWD/run" --pidfile "$PWD/pid" \
                --containerd-namespace "shipmatrix-test-$$" --bridge none --iptables=false --shutdown-timeout 1 \
                --host "unix://$PWD/socket" --host tcp://127.0.0.1:2376 \
                --tlsverify --tlscacert ../keys/ca.pem --tlscert ../keys/cert.pem --tlskey ../keys/key.pem"#;
        let mut unshare = Command::new("unshare");
        unshare.args(["--net", "--mount", "sh", "-ec", script]).current_dir(&directory);
        let log = format!("{directory}/log");
        let process = unshare.stdout(Stdio::null()).stderr(File::create(&log).unwrap()).spawn().unwrap();
        let mut daemon = Self { process, socket: format!("{directory}/socket") };
        while daemon.send_request("_ping") != "OK" {
            assert!(daemon.process.try_wait().unwrap().is_none(), "{}", fs::read_to_string(&log).unwrap());
            thread::sleep(Duration::from_millis(100));
        }
        daemon
    }

    fn send_request(&self, path: &str) -> String {
        let options = ["--silent", "--noproxy", "*", "--unix-socket", &self.socket];
        run_command(Command::new("curl").args(options).arg(format!("http://localhost/{path}"))).stdout
    }

    fn get_address(&self) -> String {
        format!("unix://{}", self.socket)
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        if self.process.try_wait().unwrap().is_none() {
            run_command(Command::new("sh").args(["-c", &format!("kill {}", self.process.id())]));
            self.process.wait().unwrap();
        }
    }
}

/// Creates three rows that compile separately, each slowly enough to be interrupted.
fn create_three_row_project() -> Project {
    let project = Project::create_bare();
    project.write_file("build.rs", "fn main() { std::thread::sleep(std::time::Duration::from_secs(2)); }");
    project.configure_recipe(
        "[matrix]\nlayout = 'folder'\n[variants]\na.engine.env.EDITION = 'a'\nb.engine.env.EDITION = 'b'",
    );
    let key_script = r#"mkdir keys; cd keys
        request() { openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes "$@"; }
        request -subj /CN=Authority -keyout ca-key.pem -out ca.pem
        request -subj /CN=Engine -keyout key.pem -out cert.pem -CA ca.pem -CAkey ca-key.pem \
            -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"#;
    run_command(Command::new("sh").args(["-ec", key_script]).current_dir(project.get_external_path("")))
        .assert_exit_status(0);
    project
}

/// Commits a unique source change, to force a cache miss.
fn commit_unique_change(project: &Project, label: &str) {
    project.write_file("src/main.rs", format!("fn main() {{ println!({:?}); }}", project.get_external_path(label)));
    project.commit_all();
}

/// Returns a directory with an `ssh` wrapper that connects to `daemon` for any host name.
fn create_ssh_wrapper(daemon: &Daemon, project: &Project) -> PathBuf {
    let mut shell = Command::new("sh");
    shell.args(["-c", include_str!("scripts/ssh-to-engine.sh"), "sh"]).arg(install_conda_package("openssh"));
    run_command(shell.arg(daemon.get_address()).current_dir(project.get_external_path("keys"))).assert_exit_status(0);
    project.get_external_path("keys").into()
}

#[test]
fn rows_are_reassigned_when_a_host_stops_and_output_is_identical() {
    if which::which("dockerd").is_err()
        || run_command(Command::new("unshare").args(["--net", "--mount", "true"])).status != 0
    {
        return shipmatrix_containers::report_skipped_check("multiple Docker hosts: requires dockerd and root");
    }
    let project = create_three_row_project();
    let all_shipped = ["linux-x86_64 SHIPPED", "linux-x86_64+a SHIPPED", "linux-x86_64+b SHIPPED"];
    let (stable_daemon, failing_daemon) =
        (Daemon::start_process(&project, "stable"), Daemon::start_process(&project, "failing"));
    let build_and_stop = |addresses: &[String], daemon_to_stop: Daemon| {
        let mut command = project.create_command(&["build", "--docker-host", &addresses.join(",")]);
        thread::scope(|scope| {
            let build = scope.spawn(|| run_command(&mut command));
            while !daemon_to_stop.send_request("containers/json").contains("--offline") && !build.is_finished() {
                thread::sleep(Duration::from_millis(50));
            }
            drop(daemon_to_stop);
            build.join().unwrap()
        })
    };

    commit_unique_change(&project, "reassigned");
    let (both_addresses, stopped_address) =
        ([stable_daemon.get_address(), failing_daemon.get_address()], failing_daemon.get_address());
    build_and_stop(&both_addresses, failing_daemon)
        .assert_exit_status(0)
        .assert_output_contains(&[&format!("{stopped_address} is no longer reachable"), "is retried on another host"]);
    assert_eq!(list_row_statuses(&project.read_matrix()), all_shipped);
    project.run_shipmatrix(&["verify", "dist/release/1.0.0"]).assert_exit_status(0);
    project.run_shipmatrix(&["reproduce", "dist/release/1.0.0", "--smoke"]).assert_exit_status(0);

    // The TLS port is reachable only in the daemon's network namespace.
    commit_unique_change(&project, "remote");
    let remote_addresses = ["https://127.0.0.1:2376", "ssh://builder@engine.invalid"];
    let mut nsenter = Command::new("nsenter");
    nsenter
        .arg(format!("--net=/proc/{}/ns/net", stable_daemon.process.id()))
        .args([SHIPMATRIX, "build"])
        .current_dir(&project.directory);
    nsenter
        .env("SHIPMATRIX_DOCKER_HOSTS", format!("{},{stopped_address}", remote_addresses.join(",")))
        .env("DOCKER_CERT_PATH", project.get_external_path("keys"));
    nsenter.env("PATH", prepend_to_path(create_ssh_wrapper(&stable_daemon, &project).display()));
    run_command(&mut nsenter).assert_exit_status(0).assert_output_contains(&[
        &format!(": on {}", remote_addresses[0]),
        ": on ssh://engine.invalid",
        &format!("skipping {stopped_address}"),
    ]);
    assert_eq!(list_row_statuses(&project.read_matrix()), all_shipped);

    commit_unique_change(&project, "no-hosts");
    build_and_stop(&both_addresses, stable_daemon).assert_exit_status(1).assert_output_contains(&["has no host left"]);
    let row_statuses = list_row_statuses(&project.read_matrix());
    assert_eq!(row_statuses.len(), all_shipped.len());
    assert!(row_statuses.iter().all(|status| status.ends_with("NOT-SHIPPED build-failed")));
    assert!(Path::new(&project.directory).join("dist/release/1.0.0.previous").is_dir());
    project
        .run_shipmatrix(&["build", "--docker-host", &stopped_address])
        .assert_exit_status(1)
        .assert_output_contains(&["no-engine"]);
}
