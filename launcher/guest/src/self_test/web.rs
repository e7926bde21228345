//! Self-test input and output on the web: arguments come from the URL, and results go to the page.

use super::report::Capture;
use crate::platform::host::{call_host, request_lines};
use std::io;

pub fn get_arguments() -> Vec<String> {
    request_lines("arguments").unwrap_or_default()
}

pub fn read_scenario_file(_scenario: &str) -> Option<io::Result<Vec<u8>>> {
    None
}

/// The report contains each capture's hash; the images are discarded.
pub fn write_report(json: &str, _captures: &[Capture]) -> Result<(), String> {
    call_host("report", "", json.as_bytes()).map(drop).map_err(|error| error.to_string())
}

pub fn print_result_line(line: &str) {
    let _ = call_host("finish", "", line.as_bytes());
}

/// During a self-test the page already keeps saves in memory.
pub fn with_temporary_saves<T>(test: impl FnOnce() -> T) -> T {
    test()
}
