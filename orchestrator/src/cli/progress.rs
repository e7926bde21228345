//! Shows events: a live line for each row on a terminal, plain lines elsewhere, and JSON lines under `--json`.

use super::output::print_line;
use crate::events::{Event, Progress, sanitize_text};
use console::style;
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use serde_json::json;
use shipmatrix_model::RowId;
use shipmatrix_model::credentials::redact_text;
use std::collections::BTreeMap;
use std::io::{self, IsTerminal};
use std::sync::Mutex;
use std::time::{Duration, Instant};

struct Display {
    bars: Option<MultiProgress>,
    /// Each row's bar and its current step.
    rows: Mutex<BTreeMap<RowId, (ProgressBar, String)>>,
    start_time: Instant,
}

pub fn create_progress(prints_json: bool) -> Progress {
    let is_live = io::stderr().is_terminal() && !prints_json && std::env::var_os("CI").is_none();
    let display =
        Display { bars: is_live.then(MultiProgress::new), rows: Mutex::default(), start_time: Instant::now() };
    Progress::from_handler(move |event| {
        if prints_json {
            print_json_event(&event);
        }
        display.show_event(&event);
    })
}

fn print_json_event(event: &Event) {
    print_line(match event {
        Event::Started { name, version, rows, runtime } => {
            json!({"event": "start", "name": name, "version": version, "rows": rows, "runtime": runtime})
        }
        Event::Warning(message) => json!({"event": "warning", "message": message}),
        Event::Step { row, step } => json!({"event": "step", "row": row, "step": step}),
        Event::RowFinalized(row) => json!({"event": "row", "row": row.id, "status": row.status, "reason": row.reason}),
        Event::Info(_) | Event::Failure(_) | Event::Output { .. } | Event::RowEnded { .. } => return,
    });
}

impl Display {
    fn show_event(&self, event: &Event) {
        let mut rows = self.rows.lock().expect("the lock is not poisoned");
        match (event, &self.bars) {
            (Event::Started { name, version, runtime, .. }, _) => {
                self.print_info(&format!("building {name} {version} with {runtime}"));
            }
            (Event::Info(text), _) => self.print_info(text),
            (Event::Warning(text), _) => {
                self.print_text(&format!("{}: {}", style("warning").yellow().bold().for_stderr(), sanitize_text(text)));
            }
            (Event::Failure(text), _) => self.print_text(text),
            (Event::Step { row, step }, None) => self.print_info(&format!("{row}: {step}")),
            (Event::Step { row, step }, Some(bars)) => {
                let active = rows.remove(row).map(|(bar, _)| bar).filter(|bar| !bar.is_finished());
                let bar = active.unwrap_or_else(|| add_spinner(bars, row));
                bar.set_message(step.to_string());
                rows.insert((*row).clone(), (bar, step.to_string()));
            }
            (Event::Output { row, line }, _) => {
                if let Some((bar, step)) = rows.get(row) {
                    bar.set_message(format!("{step}  {}", style(sanitize_text(line).trim()).dim().for_stderr()));
                }
            }
            (Event::RowEnded { row, has_failed }, _) => {
                rows.get(row).inspect(|(bar, _)| bar.finish_with_message(if *has_failed { "failed" } else { "done" }));
            }
            (Event::RowFinalized(_), _) => rows.values().for_each(|(bar, _)| bar.finish_and_clear()),
        }
    }

    fn print_info(&self, text: &str) {
        let elapsed = format!("{:>5.0}s", self.start_time.elapsed().as_secs_f32());
        self.print_text(&format!("{} {}", style(elapsed).dim().for_stderr(), sanitize_text(text)));
    }

    fn print_text(&self, text: &str) {
        let text = redact_text(text);
        match &self.bars {
            Some(bars) => bars.suspend(|| eprintln!("{text}")),
            None => eprintln!("{text}"),
        }
    }
}

fn add_spinner(bars: &MultiProgress, row: &RowId) -> ProgressBar {
    let template = "{spinner:.cyan} {prefix:18.bold} {elapsed:>4.dim} {wide_msg}";
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    let bar = bars.add(ProgressBar::new_spinner().with_style(style).with_prefix(row.to_string()));
    bar.enable_steady_tick(Duration::from_millis(120));
    bar
}
