//! Resolves the lock that pins the image layers of a plan.

mod app_id;

pub use app_id::{check_app_id_is_unchanged, find_removed_recipe_id};

use shipmatrix_cache::Cache;
use shipmatrix_containers::Store;
use shipmatrix_model::plan::ReleasePlan;
use shipmatrix_model::{Error, ErrorCode, LOCK_FILE, LayerPins, LayerRequest, Lock, Result};
use shipmatrix_recipes::{check_lock_matches, uses_rustup};
use std::path::Path;

pub fn check_lock(plan: &ReleasePlan, lock: &Lock) -> Result<()> {
    check_lock_matches(lock, &plan.collect_layer_requests())?;
    if plan.recipe.app.id.is_none() && lock.app_id.is_none() {
        return Err(Error::input(
            ErrorCode::StaleLock,
            format!("neither the recipe nor {LOCK_FILE} gives the app an id"),
        )
        .with_hint("set `[app] id`, to the old one if the game has shipped; or run `shipmatrix lock`"));
    }
    Ok(())
}

/// Keeps the app id of `previous` and, unless `update`, its pins. `home` is the user's directory of the project.
pub fn resolve_lock(
    plan: &ReleasePlan,
    home: &Path,
    previous: Option<&Lock>,
    update: bool,
    store: &Store,
    cache: &Cache,
) -> Result<Lock> {
    let requests = plan.collect_layer_requests();
    let find_existing_pins = |request| previous.and_then(|lock| lock.find_pins(request)).filter(|_| !update);
    let mut layers: Vec<LayerPins> = requests.iter().filter_map(find_existing_pins).cloned().collect();
    let mut missing_targets = Vec::new();
    for request in requests.iter().filter(|request| find_existing_pins(request).is_none()) {
        match store.resolve_layer_with_siblings(request, update, &layers) {
            Ok(pins) => layers.push(pins),
            Err(error) => match get_std_target(request).filter(|_| error.code == ErrorCode::NotPublished) {
                Some(target) => missing_targets.push(target),
                None => return Err(add_row_context(error, plan, request)),
            },
        }
    }
    if !missing_targets.is_empty() {
        return Err(create_missing_targets_error(plan, &missing_targets));
    }
    let app_id = app_id::choose_app_id(plan, home, previous.and_then(|lock| lock.app_id.clone()), cache)?;
    Ok(Lock::new(app_id, layers))
}

/// The targets for which the project's Rust has no standard library.
pub fn list_missing_targets(plan: &ReleasePlan, store: &Store) -> Vec<String> {
    let is_missing = |request: &&LayerRequest| {
        store.resolve_layer(request, false).is_err_and(|error| error.code == ErrorCode::NotPublished)
    };
    let requests = plan.collect_layer_requests();
    requests
        .iter()
        .filter(|request| get_std_target(request).is_some())
        .filter(is_missing)
        .filter_map(get_std_target)
        .map(Into::into)
        .collect()
}

/// The target whose standard library a layer holds.
fn get_std_target(request: &LayerRequest) -> Option<&str> {
    request.wants.first()?.strip_prefix("rust-std")?.get(1..)?.split('=').next()
}

/// Names every target at once, with the lines that narrow the matrix to the others.
fn create_missing_targets_error(plan: &ReleasePlan, missing_targets: &[&str]) -> Error {
    let (mut details, mut rows, mut overrides) = (Vec::new(), Vec::new(), String::new());
    for row in plan.list_rows() {
        let (missing, available): (Vec<_>, Vec<_>) =
            row.targets.iter().partition(|target| missing_targets.contains(&target.as_str()));
        details.extend(missing.iter().map(|target| format!("\n  {target} (row {})", row.id)));
        if !available.is_empty() && row.id.get_variant().is_none() {
            rows.push(row.id.as_str());
            overrides
                .extend((!missing.is_empty()).then(|| format!("\n  [rows.{}]\n  targets = {available:?}", row.id)));
        }
    }
    let toolchain = &plan.recipe.toolchain;
    let mut hint = String::from("choose another `[toolchain] rust`");
    if plan.list_rows().any(|row| !uses_rustup(toolchain, &toolchain.rust, row)) {
        hint += ", or take this one from rustup with `[toolchain] rust-source = \"rustup\"`";
    }
    if !rows.is_empty() {
        hint += &format!("; or narrow the matrix:\n  [matrix]\n  rows = {rows:?}{overrides}");
    }
    let message = format!("Rust {} has no standard library here for:{}", toolchain.rust, details.concat());
    Error::failed(ErrorCode::NotPublished, message).with_hint(hint)
}

fn add_row_context(mut error: Error, plan: &ReleasePlan, request: &LayerRequest) -> Error {
    let dependents = plan.rows.iter().filter(|row_plan| row_plan.list_layer_requests().any(|needed| needed == request));
    let rows: Vec<_> = dependents.map(|row_plan| row_plan.row.id.as_str()).collect();
    error.message = format!("cannot pin {} for {}: {}", request.wants.join(", "), rows.join(", "), error.message);
    error
        .hint
        .get_or_insert_with(|| "change `[toolchain] rust` or `system-packages`, or narrow `[matrix] rows`".into());
    error
}
