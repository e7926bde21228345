//! Creates, starts and waits for one container.

use super::owner::CleanupGuard;
use super::{Engine, PLATFORM};
use crate::image::HOSTNAME;
use crate::runtime::job::{ContainerSpec, Mount, Outcome, SIGKILL_STATUS};
use crate::runtime::output::Output;
use bollard::container::LogOutput;
use bollard::errors::Error as ApiError;
use bollard::models::{self, ContainerCreateBody, HostConfig, HostConfigLogConfig, MountType};
use bollard::query_parameters::{AttachContainerOptions, CreateContainerOptions};
use futures_util::{Stream, StreamExt};
use shipmatrix_model::Result;
use std::io::Write;
use std::time::Duration;

/// The default of 64 MB is too little for a browser or a software renderer. It is a limit, not a reservation.
const SHARED_MEMORY_SIZE: i64 = 4 << 30;

enum Termination {
    Exited,
    KilledByListener,
    TimedOut,
}

impl Engine {
    pub fn run_container(&self, image: &str, spec: &ContainerSpec, output: Output) -> Result<Outcome> {
        let mut cleanup = CleanupGuard::new(self);
        let mut mounts = Vec::new();
        let mut copies = Vec::new();
        for mount in &spec.mounts {
            if self.is_directory_shared(image, mount)? {
                mounts.push(create_bind_mount(mount));
            } else {
                let copy = self.copy_to_volume(image, mount, &mut cleanup)?;
                mounts.push(copy.to_mount(&mount.container_path, mount.is_writable));
                copies.extend(mount.is_writable.then_some(copy));
            }
        }
        let outcome = self.run_with_mounts(image, spec, mounts, output)?;
        copies.iter().try_for_each(|copy| self.copy_from_volume(copy))?;
        Ok(outcome)
    }

    pub(super) fn run_with_mounts(
        &self,
        image: &str,
        spec: &ContainerSpec,
        mounts: Vec<models::Mount>,
        mut output: Output,
    ) -> Result<Outcome> {
        let mut cleanup = CleanupGuard::new(self);
        let name = self.create_container(self.build_config(image, spec, mounts), &mut cleanup)?;
        let options =
            AttachContainerOptions { stream: true, stdin: true, stdout: true, stderr: true, ..Default::default() };
        // scripts/entry.sh kills the container when its stdin closes, so keep it open until this returns.
        let mut attached =
            self.call_api("attach to a container", self.docker.attach_container(&name, Some(options)))?;
        self.call_api("start a container", self.docker.start_container(&name, None))?;

        let termination = self.tokio.block_on(async {
            let timeout = spec.timeout.unwrap_or(Duration::MAX);
            let result = tokio::time::timeout(timeout, self.relay_output(&mut attached.output, &mut output)).await;
            result.unwrap_or(Ok(Termination::TimedOut))
        })?;
        let outcome = match termination {
            Termination::Exited => Outcome::Exited(self.wait_for_exit(&name)?),
            Termination::KilledByListener => Outcome::Exited(SIGKILL_STATUS),
            Termination::TimedOut => Outcome::TimedOut,
        };
        if !matches!(termination, Termination::Exited) {
            // Podman's forced removal alone would first wait ten seconds. The kill fails if the container has exited.
            let _ = self.tokio.block_on(self.docker.kill_container(&name, None));
        }
        output.close_logs(outcome == Outcome::TimedOut)?;
        Ok(outcome)
    }

    pub(super) fn create_container(&self, body: ContainerCreateBody, cleanup: &mut CleanupGuard) -> Result<String> {
        let name = self.owner.generate_name();
        cleanup.containers.push(name.clone());
        let options = CreateContainerOptions { name: Some(name.clone()), platform: PLATFORM.into() };
        let (user, group) = self.user;
        let host_config = HostConfig {
            userns_mode: self.remaps_users.then(|| "host".into()),
            ..body.host_config.unwrap_or_default()
        };
        let body = ContainerCreateBody {
            labels: Some(self.owner.get_labels()),
            user: Some(format!("{user}:{group}")),
            host_config: Some(host_config),
            ..body
        };
        self.call_api("create a container", self.docker.create_container(Some(options), body))?;
        Ok(name)
    }

    fn build_config(&self, image: &str, spec: &ContainerSpec, mounts: Vec<models::Mount>) -> ContainerCreateBody {
        // Older runc versions give the mount the mode of the image's own /tmp, so the user must own it. Podman rejects `uid`.
        let (user, group) = self.user;
        let owner = if self.is_podman { String::new() } else { format!(",uid={user},gid={group}") };
        let tmpfs = [("/tmp".into(), format!("rw,exec,nosuid,nodev,mode=1777{owner}"))];
        let host_config = HostConfig {
            mounts: Some(mounts),
            tmpfs: spec.needs_tmp().then(|| tmpfs.into()),
            readonly_rootfs: Some(true),
            // A package client reaches its mirror as the host does, through a proxy on loopback too.
            network_mode: Some(if spec.has_network { "host" } else { "none" }.into()),
            cap_drop: Some(vec!["ALL".into()]),
            // Under SELinux, the other way to read the user's files is to relabel them permanently.
            security_opt: Some(vec!["no-new-privileges".into(), "label=disable".into()]),
            shm_size: Some(SHARED_MEMORY_SIZE),
            log_config: Some(HostConfigLogConfig { typ: Some("none".into()), config: None }),
            ..Default::default()
        };
        ContainerCreateBody {
            image: Some(image.into()),
            entrypoint: Some(spec.command[..1].into()),
            cmd: Some(spec.command[1..].into()),
            working_dir: Some(spec.workdir.clone()),
            hostname: (!spec.has_network).then(|| HOSTNAME.into()),
            attach_stdin: Some(true),
            attach_stdout: Some(true),
            attach_stderr: Some(true),
            open_stdin: Some(true),
            stdin_once: Some(true),
            host_config: Some(host_config),
            ..Default::default()
        }
    }

    async fn relay_output(
        &self,
        mut stream: impl Stream<Item = Result<LogOutput, ApiError>> + Unpin,
        output: &mut Output<'_>,
    ) -> Result<Termination> {
        while let Some(chunk) = stream.next().await {
            match chunk.map_err(|cause| self.create_error("stream a container's output", cause))? {
                LogOutput::StdErr { message } => {
                    if output.write_stderr(&message)?.is_break() {
                        return Ok(Termination::KilledByListener);
                    }
                }
                other => output.stdout.write_all(other.as_ref())?,
            }
        }
        Ok(Termination::Exited)
    }

    fn wait_for_exit(&self, name: &str) -> Result<i32> {
        let action = "report a container's exit status";
        match self.tokio.block_on(self.docker.wait_container(name, None).next()) {
            Some(Ok(response)) if response.status_code >= 0 => Ok(response.status_code as i32),
            Some(Err(ApiError::DockerContainerWaitError { code, .. })) => Ok(code as i32),
            Some(Err(cause)) => Err(self.create_error(action, cause)),
            _ => Err(self.create_error(action, "the response has no status")),
        }
    }
}

/// Unlike the older `Binds`, this fails when the daemon has no such directory, instead of creating an empty one.
pub fn create_bind_mount(mount: &Mount) -> models::Mount {
    models::Mount {
        typ: Some(MountType::BIND),
        source: Some(mount.host_path.to_string_lossy().into()),
        target: Some(mount.container_path.clone()),
        read_only: Some(!mount.is_writable),
        ..Default::default()
    }
}
