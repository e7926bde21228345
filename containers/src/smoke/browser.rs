//! Headless Chromium. `scripts/browser.py` maps the console to standard output, and captures the canvas.

use crate::runtime::Job;

/// The prefix of the line in which the driver reports a console error or a failed request.
pub const PAGE_ERROR_PREFIX: &str = "page fault: ";

pub fn wrap_job(job: Job) -> Job {
    let driver = ["python3", "-I", "-c", include_str!("../../scripts/browser.py")].map(String::from);
    Job { argv: driver.into_iter().chain(job.argv).collect(), ..job }
}
