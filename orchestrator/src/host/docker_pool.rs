//! Several Docker hosts for one build. Each takes one row at a time, and a lost host's row is retried on another.

use super::ContainerHost;
use crate::events::Progress;
use shipmatrix_model::credentials::redact_url;
use shipmatrix_model::{Error, ErrorCode, Result, RowId};
use std::sync::{Condvar, Mutex};

pub struct DockerHostPool {
    /// Each with its redacted address.
    workers: Vec<(String, ContainerHost)>,
    state: Mutex<PoolState>,
    worker_released: Condvar,
    progress: Progress,
}

struct PoolState {
    idle_indexes: Vec<usize>,
    /// Idle or busy.
    reachable_count: usize,
}

impl DockerHostPool {
    /// Connects to each of `addresses` that is reachable. Returns `None` if no address was given.
    pub fn connect_hosts(addresses: &[String], local: &ContainerHost, progress: &Progress) -> Result<Option<Self>> {
        if addresses.iter().all(String::is_empty) {
            return Ok(None);
        }
        let mut workers = Vec::new();
        for (index, address) in addresses.iter().map(|address| address.trim()).enumerate() {
            let (name, host) = (redact_url(address), local.with_docker_address(address, index));
            match host.get_runtime() {
                Ok(_) => workers.push((name, host)),
                Err(error) => progress.report_warning(&format!("skipping {name}: {error}")),
            }
        }
        if workers.is_empty() {
            return Err(Error::failed(ErrorCode::NoEngine, "none of the Docker hosts is reachable")
                .with_hint("an address is unix://PATH, ssh://USER@HOST, or https://HOST:PORT with DOCKER_CERT_PATH"));
        }
        let state =
            PoolState { idle_indexes: (0..workers.len()).rev().collect(), reachable_count: workers.len() }.into();
        Ok(Some(Self { workers, state, worker_released: Condvar::new(), progress: progress.clone() }))
    }

    pub fn get_first_host(&self) -> &ContainerHost {
        &self.workers[0].1
    }

    /// Runs `work` on the next idle host, and again on another if it failed and that host has become unreachable.
    pub fn run_row<T>(&self, row: &RowId, work: impl Fn(&ContainerHost) -> T, has_failed: impl Fn(&T) -> bool) -> T {
        let mut last_outcome = None;
        while let Some(index) = self.acquire_worker() {
            let (name, host) = &self.workers[index];
            self.progress.report_info(&format!("{row}: on {name}"));
            let outcome = work(host);
            let is_lost = has_failed(&outcome) && !host.is_reachable();
            let mut state = self.state.lock().expect("the lock is not poisoned");
            state.reachable_count -= usize::from(is_lost);
            state.idle_indexes.extend((!is_lost).then_some(index));
            self.worker_released.notify_all();
            if !is_lost {
                return outcome;
            }
            let consequence = if state.reachable_count > 0 { "is retried on another host" } else { "has no host left" };
            self.progress.report_warning(&format!("{name} is no longer reachable; {row} {consequence}"));
            last_outcome = Some(outcome);
        }
        last_outcome.unwrap_or_else(|| work(self.get_first_host()))
    }

    fn acquire_worker(&self) -> Option<usize> {
        let state = self.state.lock().expect("the lock is not poisoned");
        let are_all_busy = |state: &mut PoolState| state.idle_indexes.is_empty() && state.reachable_count > 0;
        self.worker_released.wait_while(state, are_all_busy).expect("the lock is not poisoned").idle_indexes.pop()
    }
}
