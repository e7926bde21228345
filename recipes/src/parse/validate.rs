//! The rules of a recipe that its types do not express.

use super::platform::PlatformSpec;
use super::rows::{check_row_exists, expand_rows};
use shipmatrix_model::credentials::redact_url;
use shipmatrix_model::recipe::{Components, Cook, Recipe, SmokeKind};
use shipmatrix_model::{Error, ErrorCode, Result, Row};
use std::collections::BTreeSet;

fn require_condition(condition: bool, message: impl FnOnce() -> String) -> Result<()> {
    if condition { Ok(()) } else { Err(Error::input(ErrorCode::BadRecipe, message())) }
}

/// Letters, digits and `extra`, starting with a letter or digit: such a word is never read as an option or a path.
fn require_identifier(key: &str, word: &str, extra: &str) -> Result<()> {
    let is_identifier = word.starts_with(|c: char| c.is_alphanumeric() || c == '_')
        && word.chars().all(|c| c.is_alphanumeric() || extra.contains(c));
    require_condition(is_identifier, || {
        format!("{key} is `{word}`, but may hold only letters, digits and any of `{extra}`")
    })
}

fn require_project_path(key: &str, path: &str) -> Result<()> {
    require_condition(!path.contains('\\'), || format!("{key} has `{path}`; write paths with `/` on every system"))?;
    let is_inside = !path.is_empty() && !path.starts_with('/') && path.split('/').all(|component| component != "..");
    require_condition(is_inside, || format!("{key} has `{path}`, which is not a path inside the project"))
}

/// The recipe's rows, once every rule holds.
pub fn validate_recipe(recipe: &Recipe) -> Result<Vec<Row>> {
    require_identifier("[app] name", &recipe.app.name, "-_. ")?;
    require_condition(!recipe.app.title.trim().is_empty(), || "[app] title is empty".into())?;
    recipe.app.id.iter().try_for_each(|id| require_identifier("[app] id", id, "-_."))?;
    recipe.app.icon.iter().try_for_each(|icon| require_project_path("[app] icon", icon))?;
    recipe.variants.keys().try_for_each(|name| require_identifier("a variant's name", name, "-_"))?;
    recipe.rows.keys().try_for_each(|id| require_identifier("a row's name", id, "-_+"))?;
    super::toolchain::validate_toolchain(&recipe.toolchain)?;
    for (key, hook) in [("windows", &recipe.sign.windows), ("macos", &recipe.sign.macos)] {
        let has_file_argument =
            hook.as_ref().is_none_or(|hook| hook.iter().skip(1).any(|word| word.contains("{file}")));
        require_condition(has_file_argument, || {
            format!("[sign] {key} must be a program and its arguments, one with `{{file}}`")
        })?;
    }

    validate_cook_steps(&recipe.cook, recipe.components.as_ref())?;

    let rows = expand_rows(recipe)?;
    require_condition(!rows.is_empty(), || "[matrix] rows is empty".into())?;
    let mut row_ids = BTreeSet::new();
    for row in &rows {
        require_condition(row_ids.insert(&row.id), || format!("[matrix] rows lists `{}` twice", row.id))?;
        validate_row(row)?;
    }
    // Overrides may stay for a platform that is not in the matrix.
    let mut overridden = recipe.rows.keys().filter(|id| PlatformSpec::find_built_in(id).is_none());
    overridden.try_for_each(|id| check_row_exists(id, "[rows]", &rows))?;
    recipe.matrix.require.iter().try_for_each(|id| check_row_exists(id, "[matrix] require", &rows))?;
    Ok(rows)
}

fn validate_row(row: &Row) -> Result<()> {
    let Row { engine, payload, smoke, gates, .. } = row;
    require_identifier("[engine] package", &engine.package, "-_")?;
    require_identifier("[engine] bin", &engine.bin, "-_")?;
    require_identifier("[engine] profile", &engine.profile, "-_")?;
    engine.features.iter().try_for_each(|feature| require_identifier("a feature", feature, "-_+./"))?;
    engine.system_packages.iter().try_for_each(|name| require_identifier("a system package", name, "-+."))?;
    let mut variables =
        engine.env.keys().chain(engine.downloads.keys()).chain(row.launch.env.keys()).chain([&smoke.report_variable]);
    variables.try_for_each(|name| require_identifier("a variable's name", name, "_-."))?;
    payload.include.iter().try_for_each(|path| require_project_path("[payload] include", path))?;
    payload.exclude.iter().try_for_each(|path| require_project_path("[payload] exclude", path))?;
    payload.allow_ignored.iter().try_for_each(|path| require_project_path("[payload] allow-ignored", path))?;
    row.base.iter().try_for_each(|image| reject_credentials(image))?;
    row.native.iter().try_for_each(|path| require_project_path("native", path))?;
    row.appimage_runtime.iter().try_for_each(|runtime| require_project_path("appimage-runtime", &runtime.path))?;
    require_condition(!row.packages.is_empty(), || "[matrix] packages is empty".into())?;
    row.web.page.iter().try_for_each(|path| require_project_path("[web] page", path))?;
    row.web.preload.iter().flatten().try_for_each(|path| require_project_path("[web] preload", path))?;
    require_condition(!smoke.scenario.list_names().is_empty(), || "[smoke] scenario is an empty list".into())?;
    require_condition(smoke.timeout > 0, || "[smoke] timeout must be at least 1 second".into())?;
    require_condition(smoke.stdout.is_none() || matches!(smoke.kind, SmokeKind::Command | SmokeKind::None), || {
        format!("[smoke] stdout is checked by kind \"command\" alone, and the kind is \"{}\"", smoke.kind)
    })?;
    require_condition(is_dotted_version(&gates.glibc), || {
        format!("[gates] glibc is `{}`; write a version such as \"2.31\"", gates.glibc)
    })?;
    let mut texts = smoke.fail_on.iter().chain(&gates.require_markers).chain(&gates.forbid_markers);
    require_condition(texts.all(|text| !text.is_empty()), || {
        "an empty text in `fail-on` or a marker matches everything".into()
    })
}

/// An image reference is copied into the lock. Its only `@` precedes a digest.
fn reject_credentials(image: &str) -> Result<()> {
    let name = image.split("@sha256:").next().unwrap_or_default();
    if !name.contains(['@', '?']) {
        return Ok(());
    }
    let redacted = redact_url(name.rsplit('@').next().unwrap_or_default());
    Err(Error::input(ErrorCode::BadBaseImage, format!("the base image reference `{redacted}` contains a credential"))
        .with_hint("remove the credential from `base`, and run `docker login` for that registry"))
}

/// Such as `2.31`.
pub fn is_dotted_version(text: &str) -> bool {
    text.contains('.') && text.split('.').all(|component| component.parse::<u16>().is_ok())
}

fn validate_cook_steps(steps: &[Cook], components: Option<&Components>) -> Result<()> {
    let mut names = BTreeSet::new();
    for step @ Cook { name, .. } in steps {
        require_identifier("a cook step's name", name, "-_")?;
        require_condition(names.insert(name), || format!("two cook steps are named `{name}`"))?;
        require_condition(step.command.is_empty() == step.bin.is_some(), || {
            format!("cook step `{name}` needs one of `command` and `bin`")
        })?;
        require_condition(!step.outputs.is_empty(), || format!("cook step `{name}` has no outputs"))?;
        step.inputs.iter().chain(&step.outputs).try_for_each(|path| require_project_path("[[cook]]", path))?;
        step.system_packages.iter().try_for_each(|package| require_identifier("a system package", package, "-+."))?;
        step.env.keys().try_for_each(|variable| require_identifier("a variable's name", variable, "_-."))?;
    }
    let Some(components) = components else { return Ok(()) };
    require_project_path("[components] folder", &components.folder)?;
    require_identifier("[components] profile", &components.profile, "-_")?;
    require_identifier("[components] target", &components.target, "-_")?;
    require_condition(components.target.starts_with("wasm32-"), || "[components] target must be a wasm32 target".into())
}
