//! The location of a game's data on a player's machine. The launcher and the guest library must agree on it.

use std::{env, path::PathBuf};

/// The directory of the game with this id: under `$SHIPMATRIX_HOME`, else under the user's data directory. It contains
/// saves, so it is never a cache directory. `None` when the user has no home.
pub fn get_game_home(id: &str) -> Option<PathBuf> {
    let home = match env::var_os("SHIPMATRIX_HOME").filter(|home| !home.is_empty()) {
        Some(home) => std::path::absolute(home).ok()?,
        None => get_data_directory()?.join("shipmatrix"),
    };
    Some(home.join(id))
}

fn get_data_directory() -> Option<PathBuf> {
    let absolute = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    if cfg!(windows) {
        absolute("LOCALAPPDATA").or_else(|| Some(env::home_dir()?.join(r"AppData\Local")))
    } else if cfg!(target_os = "macos") {
        Some(env::home_dir()?.join("Library/Application Support"))
    } else {
        absolute("XDG_DATA_HOME").or_else(|| Some(env::home_dir()?.join(".local/share")))
    }
}
