//! What a workflow reports while it runs. `cli` decides how to show it.

pub mod failure;
mod summary;
mod text;

pub use summary::{SUMMARY_HEADINGS, list_summary_cells, render_markdown_summary};
pub use text::{format_json, format_list, format_relative_path, join_lines, sanitize_text};

use serde_json::{Value, json};
use shipmatrix_model::RowId;
use shipmatrix_model::record::RowRecord;
use std::sync::{Arc, Mutex};
use std::time::Instant;

pub enum Event<'a> {
    Started {
        name: &'a str,
        version: &'a str,
        rows: &'a [RowId],
        runtime: &'a str,
    },
    Info(&'a str),
    Warning(&'a str),
    /// The formatted description of a row's failure.
    Failure(&'a str),
    Step {
        row: &'a RowId,
        step: &'a str,
    },
    /// A line of a tool's output, during the row's current step.
    Output {
        row: &'a RowId,
        line: &'a str,
    },
    /// The row's work has ended. Its status is not final until the rows have been compared.
    RowEnded {
        row: &'a RowId,
        has_failed: bool,
    },
    RowFinalized(&'a RowRecord),
}

/// The receiver of events, shared by all threads.
#[derive(Clone)]
pub struct Progress(Arc<dyn Fn(Event) + Send + Sync>);

/// Reports one row's steps, and times them.
pub struct RowProgress {
    progress: Progress,
    row: RowId,
    step_starts: Mutex<Vec<(String, Instant)>>,
}

impl Progress {
    pub fn from_handler(handle_event: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self(Arc::new(handle_event))
    }

    pub fn emit_event(&self, event: Event) {
        self.0(event);
    }

    pub fn report_failure(&self, text: &str) {
        self.emit_event(Event::Failure(text));
    }

    pub fn report_info(&self, text: &str) {
        self.emit_event(Event::Info(text));
    }

    pub fn report_warning(&self, text: &str) {
        self.emit_event(Event::Warning(text));
    }

    pub fn start_row(&self, row: &RowId) -> RowProgress {
        RowProgress { progress: self.clone(), row: row.clone(), step_starts: Mutex::default() }
    }
}

impl RowProgress {
    pub fn start_step(&self, step: impl Into<String>) {
        let step = step.into();
        self.progress.emit_event(Event::Step { row: &self.row, step: &step });
        self.step_starts.lock().expect("the lock is not poisoned").push((step, Instant::now()));
    }

    pub fn report_output(&self, line: &str) {
        self.progress.emit_event(Event::Output { row: &self.row, line });
    }

    /// Returns the duration of each step.
    pub fn finish_row(self, has_failed: bool) -> Value {
        self.progress.emit_event(Event::RowEnded { row: &self.row, has_failed });
        let starts = self.step_starts.into_inner().expect("the lock is not poisoned");
        let ends = starts.iter().skip(1).map(|(_, start)| *start).chain([Instant::now()]);
        starts
            .iter()
            .zip(ends)
            .map(|((step, start), end)| json!({"step": step, "seconds": (end - *start).as_secs_f64()}))
            .collect()
    }
}
