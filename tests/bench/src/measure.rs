//! Runs commands and measures their time and memory.

use crate::error::Result;
use std::process::{Command, Stdio};
use std::{thread, time::Duration, time::Instant};

/// In seconds. Excludes the CPU time of containers that a daemon runs.
#[derive(Clone, Copy)]
pub struct Usage {
    pub wall: f64,
    pub cpu: f64,
}

pub fn run_command(command: &mut Command) -> Result<()> {
    run_with_statuses(command, &[0])
}

pub fn run_with_statuses(command: &mut Command, statuses: &[i32]) -> Result<()> {
    command.stdin(Stdio::null()).stdout(Stdio::null());
    let output = command.output().map_err(|error| format!("{command:?}: {error}"))?;
    if output.status.code().is_some_and(|status| statuses.contains(&status)) {
        return Ok(());
    }
    Err(format!("{command:?}: {}\n{}", output.status, String::from_utf8_lossy(&output.stderr)).into())
}

pub fn measure_usage(operation: impl FnOnce() -> Result<()>) -> Result<Usage> {
    // Flushes the previous run's dirty pages, so that their writeback is not measured.
    run_command(&mut Command::new("sync"))?;
    let (cpu, start) = (read_child_cpu_time()?, Instant::now());
    operation()?;
    Ok(Usage { wall: start.elapsed().as_secs_f64(), cpu: read_child_cpu_time()? - cpu })
}

fn read_child_cpu_time() -> Result<f64> {
    let stat = fs_err::read_to_string("/proc/self/stat")?;
    // cutime and cstime, in hundredths of a second.
    let fields = stat.rsplit(") ").next().unwrap_or_default().split(' ').skip(13).take(2);
    Ok(fields.filter_map(|ticks| ticks.parse::<f64>().ok()).sum::<f64>() / 100.0)
}

/// Returns the process's peak resident size in bytes. `ru_maxrss` would include the compiler.
pub fn measure_peak_memory(command: &mut Command) -> Result<u64> {
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let mut child = command.spawn().map_err(|error| format!("{command:?}: {error}"))?;
    let mut peak = 0;
    loop {
        let status = fs_err::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
        peak = kibibytes.and_then(|number| number.trim().parse().ok()).unwrap_or(peak);
        match child.try_wait()? {
            Some(status) if status.success() => return Ok(peak * 1024),
            Some(status) => return Err(format!("{command:?}: {status}").into()),
            None => thread::sleep(Duration::from_millis(5)),
        }
    }
}

pub fn compute_median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}

pub fn format_seconds(time: f64) -> String {
    if time < 0.1 { format!("{:.2} ms", time * 1000.0) } else { format!("{time:.2} s") }
}
