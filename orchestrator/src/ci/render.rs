//! Renders a pipeline template. Every value is printed as JSON, which is valid YAML, unless it is marked `safe`.

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, UndefinedBehavior};
use serde_json::{Value, json};
use shipmatrix_model::recipe::{Engine, Recipe};
use shipmatrix_model::text::normalize_text;
use shipmatrix_model::{Os, Row, Runner};

pub fn render_pipeline(
    template: &str,
    recipe: &Recipe,
    rows: &[Row],
    directory: &str,
    install_command: &str,
) -> String {
    let create_build_job = |row: &Row| json!({"row": row.id, "sign": recipe.sign.find_hook(row.os).is_some()});
    let context = json!({
        "project_directory": directory,
        "install_command": install_command,
        "secrets": Vec::from_iter(recipe.sign.env.iter().flatten()),
        "build_jobs": Vec::from_iter(rows.iter().map(create_build_job)),
        "native_jobs": Vec::from_iter(rows.iter().filter_map(create_native_job)),
    });
    // GitHub's own expressions use `{{`.
    let mut syntax = SyntaxConfig::builder();
    syntax.variable_delimiters("<<", ">>").block_delimiters("<%", "%>").comment_delimiters("<#", "#>");
    let mut environment = Environment::new();
    environment.set_syntax(syntax.trim_blocks(true).keep_trailing_newline(true).build().expect("distinct delimiters"));
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_auto_escape_callback(|_| AutoEscape::Custom("json".into()));
    environment.set_formatter(|output, _, value| {
        Ok(if value.is_safe() { write!(output, "{value}") } else { write!(output, "{}", json!(value)) }?)
    });
    environment.render_str(&normalize_text(template), Serde(context)).expect("the built-in template is valid")
}

/// The smoke test job of a row that a container on x86-64 Linux cannot run natively.
fn create_native_job(row: &Row) -> Option<Value> {
    let machine = match row.os {
        Os::Linux => (row.runner != Some(Runner::Native)).then_some("LinuxArm")?,
        Os::Windows => "Windows",
        Os::Macos if row.targets.iter().any(|target| target.starts_with("aarch64")) => "MacArm",
        Os::Macos => "MacIntel",
        Os::Ios | Os::Web => return None,
    };
    let packages = row.engine.system_packages.iter().map(String::as_str);
    let packages: Vec<_> = packages.filter(|name| row.os == Os::Linux && !Engine::is_build_tool(name)).collect();
    row.has_native_smoke_test().then(|| json!({"row": row.id, "machine": machine, "packages": packages.join(" ")}))
}
