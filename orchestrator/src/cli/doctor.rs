use super::output::{format_columns, get_exit_code, print_json, print_line};
use super::progress::create_progress;
use crate::events;
use crate::workflows::doctor::check_host;
use crate::workflows::services::Services;
use console::style;
use serde_json::json;
use shipmatrix_containers::{HostCheck, RuntimeChoice};
use shipmatrix_model::Result;
use std::process::ExitCode;

/// Check that this machine can fetch packages and run containers
#[derive(clap::Args)]
pub struct Arguments {}

pub fn run_command(_: Arguments, as_json: bool) -> Result<ExitCode> {
    let checks = check_host(&Services::new(create_progress(false), RuntimeChoice::Auto)?);
    let is_success = checks.iter().all(|check| check.is_ok);
    if as_json {
        let to_json = |check: &HostCheck| json!({"name": check.name, "ok": check.is_ok, "detail": check.detail, "hint": check.hint});
        print_json(&json!({"ok": is_success, "checks": checks.iter().map(to_json).collect::<Vec<_>>()}));
        return Ok(get_exit_code(is_success));
    }
    let mut lines = Vec::new();
    for HostCheck { name, is_ok: ok, detail, hint } in checks {
        let status = match (ok, &hint) {
            (true, None) => style("ok").green(),
            (true, Some(_)) => style("not needed").yellow(),
            (false, _) => style("FAILED").red(),
        };
        lines.push(vec![name.into(), status.to_string(), events::join_lines(&detail)]);
        lines.extend(hint.map(|hint| vec![String::new(), String::new(), format!("hint: {hint}")]));
    }
    print_line(format_columns(&lines));
    Ok(get_exit_code(is_success))
}
