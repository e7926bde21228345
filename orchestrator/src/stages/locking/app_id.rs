//! The app id names players' save directories. It is generated once, and afterwards recovered, never regenerated.

use crate::host::Git;
use crate::release_directory::{RELEASES_DIRECTORY, read_release_record};
use shipmatrix_cache::{Cache, memo};
use shipmatrix_model::plan::ReleasePlan;
use shipmatrix_model::recipe::RECIPE_FILE;
use shipmatrix_model::record::{MATRIX_FILE, ReleaseRecord};
use shipmatrix_model::{Error, ErrorCode, LOCK_FILE, Lock, Result, compute_cache_key};
use shipmatrix_recipes::read_optional_text;
use std::fs;
use std::path::{Path, PathBuf};

/// The `app-id` for a new lock of the project in `home`. `locked_id` is that of the lock that it replaces.
pub(super) fn choose_app_id(
    plan: &ReleasePlan,
    home: &Path,
    locked_id: Option<String>,
    cache: &Cache,
) -> Result<Option<String>> {
    let app = &plan.recipe.app;
    // Under the name too: a new game in the directory of a deleted one must not inherit its saves.
    let memo_path = cache.get_entry_path("app-ids-v1", compute_cache_key(&(home, &app.name)));
    let id = match (&app.id, &locked_id) {
        (Some(id), _) | (None, Some(id)) => id.clone(),
        (None, None) => {
            let recovered = find_recorded_id(home).or_else(|| memo::read_entry(&memo_path));
            recovered.map_or_else(|| generate_app_id(&app.name), Ok)?
        }
    };
    memo::write_entry(&memo_path, &id)?;
    // A locked id follows the recipe's, so that removing `[app] id` does not bring an older one back.
    Ok((app.id.is_none() || locked_id.is_some()).then_some(id))
}

/// The id that the project last had: in its files, else in its git history, else in its latest release.
fn find_recorded_id(home: &Path) -> Option<String> {
    let in_working_tree = read_effective_id(|name| read_optional_text(&home.join(name)).ok()?);
    in_working_tree.or_else(|| find_committed_id(home)).or_else(|| Some(find_latest_release(home)?.1.app_id))
}

/// The `[app] id` of a recipe that is no longer in `home`, as its last commit or the latest release has it.
pub fn find_removed_recipe_id(home: &Path) -> Option<String> {
    let committed = || read_recipe_id(&search_history(home, &[RECIPE_FILE], |read_file| read_file(RECIPE_FILE))?);
    committed().or_else(|| find_latest_release(home)?.1.recipe.app.id)
}

/// Refuses a locked id that is not that of the project's latest release. Only `[app] id` changes an id.
pub fn check_app_id_is_unchanged(plan: &ReleasePlan, lock: &Lock, home: &Path) -> Result<()> {
    let (None, Some(locked_id)) = (&plan.recipe.app.id, &lock.app_id) else { return Ok(()) };
    let released =
        find_latest_release(home).map(|(path, record)| (record.app_id, crate::events::format_relative_path(&path)));
    let Some((released_id, release)) = released.filter(|(id, _)| id != locked_id) else { return Ok(()) };
    let message = format!(
        "{LOCK_FILE} has the app id {locked_id}, but {release} has {released_id}; the id names players' save directories"
    );
    Err(Error::input(ErrorCode::AppIdChanged, message).with_hint(format!(
        "set `[app] id = \"{released_id}\"` to keep the saves, or `[app] id = \"{locked_id}\"` to change the id"
    )))
}

type FileReader<'a> = &'a dyn Fn(&str) -> Option<String>;

fn read_recipe_id(recipe: &str) -> Option<String> {
    Some(recipe.parse::<toml::Table>().ok()?.get("app")?.get("id")?.as_str()?.into())
}

fn read_effective_id(read_file: impl Fn(&str) -> Option<String>) -> Option<String> {
    let read_locked_id = || Some(read_file(LOCK_FILE)?.parse::<toml::Table>().ok()?.get("app-id")?.as_str()?.into());
    read_file(RECIPE_FILE).and_then(|recipe| read_recipe_id(&recipe)).or_else(read_locked_id)
}

fn find_committed_id(home: &Path) -> Option<String> {
    search_history(home, &[RECIPE_FILE, LOCK_FILE], |read_file| read_effective_id(read_file))
}

/// The first result of `inspect`, over the commits that changed the files `names` in `home`, newest first.
fn search_history(home: &Path, names: &[&str], inspect: impl Fn(FileReader) -> Option<String>) -> Option<String> {
    let git = Git::discover(home)?;
    let commits = git.read_line(&[&["rev-list", "HEAD", "--"], names].concat()).ok()?;
    commits
        .lines()
        .find_map(|commit| inspect(&|name| git.read_line(&["cat-file", "blob", &format!("{commit}:./{name}")]).ok()))
}

/// The most recently written release in the default output directory.
fn find_latest_release(home: &Path) -> Option<(PathBuf, ReleaseRecord)> {
    let paths = fs::read_dir(home.join(RELEASES_DIRECTORY)).ok()?.flatten().map(|entry| entry.path().join(MATRIX_FILE));
    let mut releases: Vec<_> = paths.filter_map(|path| Some((path.metadata().ok()?.modified().ok()?, path))).collect();
    releases.sort();
    releases.into_iter().rev().find_map(|(_, path)| read_release_record(&path).ok())
}

/// Random, since two games made from one template are alike in everything else.
fn generate_app_id(name: &str) -> Result<String> {
    let random =
        getrandom::u64().map_err(|cause| Error::failed(ErrorCode::Io, format!("cannot get random bytes: {cause}")))?;
    let name: String =
        name.chars().map(|character| if character.is_ascii_alphanumeric() { character } else { '-' }).collect();
    Ok(format!("shipmatrix.{name}-{random:016x}"))
}
