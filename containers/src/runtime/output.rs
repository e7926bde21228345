//! Streams a container's output to log files, and its standard error to a listener, line by line.

use super::job::Outcome;
use fs_err::File;
use shipmatrix_cache::{Cache, files};
use shipmatrix_model::{Error, ErrorCode, Result};
use std::io::Write;
use std::ops::ControlFlow;
use std::path::Path;

/// `scripts/entry.sh` prints this first. Output without it is an error message of the runtime.
const START_MARKER: &[u8] = b"shipmatrix-container-started\n";
/// A longer line reaches the listener in several parts.
const MAX_LINE_LENGTH: usize = 1 << 20;

/// Receives each line of standard error. `Break` kills the container.
pub type Listener<'a> = &'a mut (dyn FnMut(&str) -> ControlFlow<()> + Send);

#[derive(Debug, Clone)]
pub struct ToolOutput {
    pub outcome: Outcome,
    pub stdout: String,
    pub stderr: String,
}

impl ToolOutput {
    pub fn is_success(&self) -> bool {
        self.outcome == Outcome::Exited(0)
    }
}

/// Calls `run` with temporary log files, and returns their contents.
pub fn capture_output(cache: &Cache, run: impl FnOnce(Output) -> Result<Outcome>) -> Result<ToolOutput> {
    let log_directory = cache.create_temp_directory()?;
    let (stdout, stderr) = (log_directory.path().join("stdout"), log_directory.path().join("stderr"));
    let outcome = run(Output::new(&stdout, &stderr, &mut |_| ControlFlow::Continue(()))?)?;
    Ok(ToolOutput { outcome, stdout: files::read_lossy(&stdout)?, stderr: files::read_lossy(&stderr)? })
}

pub struct Output<'a> {
    pub stdout: File,
    stderr: File,
    listener: Listener<'a>,
    line: Vec<u8>,
    has_started: bool,
}

impl<'a> Output<'a> {
    pub fn new(stdout: &Path, stderr: &Path, listener: Listener<'a>) -> Result<Self> {
        // Append mode lets both streams share one file.
        let create_log = |path| File::create(path).and_then(|_| File::options().append(true).open(path));
        Ok(Self {
            stdout: create_log(stdout)?,
            stderr: create_log(stderr)?,
            listener,
            line: vec![],
            has_started: false,
        })
    }

    pub fn write_stderr(&mut self, bytes: &[u8]) -> Result<ControlFlow<()>> {
        let mut flow = ControlFlow::Continue(());
        for chunk in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.line.extend(chunk);
            if !self.has_started {
                self.has_started = self.line.ends_with(START_MARKER);
                if self.has_started || self.line.len() > MAX_LINE_LENGTH {
                    self.line.clear();
                }
            } else if (chunk.ends_with(b"\n") || self.line.len() > MAX_LINE_LENGTH) && self.flush_line()?.is_break() {
                flow = ControlFlow::Break(());
            }
        }
        Ok(flow)
    }

    fn flush_line(&mut self) -> Result<ControlFlow<()>> {
        self.stderr.write_all(&self.line)?;
        let flow = (self.listener)(String::from_utf8_lossy(&self.line).trim_end_matches(['\r', '\n']));
        self.line.clear();
        Ok(flow)
    }

    /// Flushes the last line. Fails if the container exited before its program started.
    pub fn close_logs(mut self, timed_out: bool) -> Result<()> {
        if !self.has_started && !timed_out {
            let message = format!("the container did not start: {}", String::from_utf8_lossy(&self.line).trim());
            return Err(Error::failed(ErrorCode::ContainerFailed, message));
        }
        if self.line.is_empty() { Ok(()) } else { self.flush_line().map(drop) }
    }
}
