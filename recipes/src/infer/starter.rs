//! The short, commented recipe that `init` writes.

use serde::Serialize;
use shipmatrix_model::recipe::{Recipe, SmokeKind};

/// Renders one assignment. If `value` is empty, renders `example` commented out.
fn render_key(name: &str, value: &impl Serialize, example: &str, comment: &str) -> String {
    let value = toml::Value::try_from(value).ok().filter(|value| value.as_array().is_none_or(|list| !list.is_empty()));
    let assignment = match value {
        Some(value) => format!("{name} = {value}"),
        None if example.is_empty() => return String::new(),
        None => format!("# {name} = {example}"),
    };
    if comment.is_empty() { format!("{assignment}\n") } else { format!("{assignment:<35} # {comment}\n") }
}

/// Renders the most commonly changed keys with their inferred values.
pub fn render_starter_recipe(recipe: &Recipe) -> String {
    let Recipe { app, engine, payload, matrix, smoke, .. } = recipe;
    let pass_condition = match smoke.kind {
        SmokeKind::SelfTest => "passes when `--recipe-test` does",
        SmokeKind::Window => "passes when the game keeps running and renders a frame",
        SmokeKind::Command | SmokeKind::None => "passes when the program exits with status 0",
    };
    let mut text = String::from("# The release recipe. Every key is optional; `shipmatrix plan` shows them all.\n");
    text += "\n[app]\n";
    text += &render_key("name", &app.name, "", "used in file names");
    text += &render_key("title", &app.title, "", "shown to players");
    text += &render_key("icon", &app.icon, "\"art/icon.png\"", "a square PNG");
    text += "\n[engine]\n";
    text += &render_key("package", &engine.package, "", "");
    text += &render_key("bin", &engine.bin, "", "");
    text += &render_key("features", &engine.features, "[]", "");
    text += &render_key("system-packages", &engine.system_packages, "", "from Debian 11");
    text += "\n[payload]\n";
    text += &render_key("include", &payload.include, "[\"assets\"]", "directories, files or globs to ship");
    text += "\n[matrix]\n";
    text += &render_key("rows", &matrix.rows, "", "");
    text += &render_key("layout", &matrix.layout, "", "\"single\": one file; \"folder\": engine and content files");
    text += "\n[smoke]\n";
    text += &render_key("kind", &smoke.kind, "", pass_condition);
    text += &render_key("args", &smoke.args, "", "");
    text += &render_key("fail-on", &smoke.fail_on, "", "output text that fails the smoke test");
    for (id, row) in &recipe.rows {
        text += &format!("\n[rows.{id}]\n");
        text += &render_key("targets", &row.targets, "", "this Rust version lacks the row's other targets");
    }
    text
}
