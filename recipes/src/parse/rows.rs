//! Expands a recipe into its rows, each with the overrides of its variant and platform applied.

use super::platform::PlatformSpec;
use super::text::suggest_spelling;
use shipmatrix_model::recipe::{Engine, Recipe, SmokeKind, apply_overrides, written};
use shipmatrix_model::{Error, ErrorCode, Os, Package, Result, Row, RowId};
use std::iter;

/// The plain rows in the recipe's order, then those of each variant. Applies no validation rule, so that a
/// rule added later cannot reject a recorded recipe.
pub fn expand_rows(recipe: &Recipe) -> Result<Vec<Row>> {
    let variants = recipe.variants.iter().map(|(name, variant)| (format!("+{name}"), apply_overrides(recipe, variant)));
    let mut rows = Vec::new();
    for (suffix, variant_recipe) in iter::once((String::new(), recipe.clone())).chain(variants) {
        for id in &variant_recipe.matrix.rows {
            rows.push(create_row(&variant_recipe, &find_platform(recipe, id)?, RowId(format!("{id}{suffix}")))?);
        }
    }
    Ok(rows)
}

/// How a cook step's tool or a component is built: for the build image's own platform, or for `target`.
pub fn create_step_row(recipe: &Recipe, id: String, engine: Engine, target: Option<&str>) -> Result<Row> {
    let row = Row { engine, ..create_row(recipe, &find_platform(recipe, "linux-x86_64")?, RowId(id))? };
    Ok(target.into_iter().fold(row, |row, target| Row { targets: vec![target.into()], zig: true, ..row }))
}

fn find_platform(recipe: &Recipe, id: &str) -> Result<PlatformSpec> {
    match (PlatformSpec::find_built_in(id), recipe.rows.get(id).and_then(|row| row.targets.as_ref())) {
        (Some(built_in), _) => Ok(built_in.clone()),
        (None, Some(targets)) if !id.contains('+') => PlatformSpec::from_targets(id, targets),
        _ => Err(create_unknown_row_error(
            id,
            "[matrix] rows",
            PlatformSpec::list_built_in().iter().map(|platform| platform.id.as_str()),
        )),
    }
}

fn create_row(recipe: &Recipe, platform: &PlatformSpec, id: RowId) -> Result<Row> {
    let platform_overrides = apply_overrides(&written::Row::default(), &recipe.rows.get(&platform.id));
    let overrides = apply_overrides(&platform_overrides, &recipe.rows.get(id.as_str()));
    let mut targets = platform.targets.clone();
    if let Some(selected) = &overrides.targets {
        if selected.is_empty() || !selected.iter().all(|target| targets.contains(target)) {
            let message = format!("the targets of row `{id}` must be one or more of: {}", targets.join(", "));
            return Err(Error::input(ErrorCode::BadRecipe, message));
        }
        targets.retain(|target| selected.contains(target));
    }
    let mut packages = recipe.matrix.packages.clone();
    if platform.os != Os::Linux && packages.iter().any(|package| *package != Package::Archive) {
        // The other packages exist on Linux alone.
        packages = vec![Package::Archive];
    }
    let mut smoke = apply_overrides(&recipe.smoke, &overrides.smoke);
    if platform.os == Os::Web && smoke.kind == SmokeKind::Command {
        // A page has no command line: only its window can be tested.
        (smoke.kind, smoke.stdout) = (SmokeKind::Window, None);
    }
    Ok(Row {
        id,
        os: platform.os,
        targets,
        zig: platform.zig,
        base: overrides.base.clone().or_else(|| recipe.toolchain.base.clone()),
        apple_sdk: platform.os == Os::Macos && recipe.toolchain.macos_sdk == Some(written::MacosSdk::Folder),
        product: platform.product,
        runner: platform.runner,
        no_runner_reason: platform.no_runner_reason.clone(),
        engine: apply_overrides(&recipe.engine, &overrides),
        launch: recipe.launch.clone(),
        payload: recipe.payload.clone(),
        layout: recipe.matrix.layout,
        packages,
        smoke,
        gates: recipe.gates.clone(),
        web: if platform.os == Os::Web { recipe.web.clone() } else { written::Web::default() },
        native: overrides.native.unwrap_or_default(),
        appimage_runtime: overrides.appimage_runtime,
    })
}

/// Refuses an id that names none of `rows`; `location` is the flag or key that has it.
pub fn check_row_exists<'a>(id: &str, location: &str, rows: impl IntoIterator<Item = &'a Row>) -> Result<()> {
    let row_ids: Vec<_> = rows.into_iter().map(|row| row.id.as_str()).collect();
    if row_ids.contains(&id) { Ok(()) } else { Err(create_unknown_row_error(id, location, row_ids.into_iter())) }
}

fn create_unknown_row_error<'a>(id: &str, location: &str, row_ids: impl Iterator<Item = &'a str>) -> Error {
    let row_ids: Vec<_> = row_ids.collect();
    let listing = format!("the rows are {}", row_ids.join(", "));
    Error::input(ErrorCode::UnknownRow, format!("{location} names `{id}`, which is not a row")).with_hint(
        match suggest_spelling(id, row_ids) {
            Some(suggestion) => format!("{suggestion} ({listing})"),
            None => listing,
        },
    )
}
