//! The engine's arguments, environment and working directory.

use crate::arguments::resolve_arguments;
use crate::file_operations::make_absolute;
use crate::redirections::Redirections;
use shipmatrix_payload::{PAYLOAD_VARIABLE, Package};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs::File, process::Command};

/// Variables that name a path, which must mean the same after the working directory changes.
const PATH_VARIABLES: [&str; 2] = ["SHIPMATRIX_HOME", "SHIPMATRIX_SELF_TEST_OUT"];

pub struct EngineLocation {
    pub engine: PathBuf,
    /// Also the working directory, if the payload has project files.
    pub content_directory: PathBuf,
    /// Marks an unpacked copy as in use while it is open.
    pub copy_lock: Option<File>,
}

pub fn build_command<'a>(
    launcher: &Path,
    package: &'a Package,
    location: &EngineLocation,
    arguments: impl Iterator<Item = OsString>,
) -> (Command, Redirections<'a>) {
    let (head, directory) = (package.get_head(), &location.content_directory);
    let (mut command, mut redirections) = (Command::new(&location.engine), Redirections::new(&head.app, directory));
    command.args(&head.launch.args);
    let arguments: Vec<_> = arguments.collect();
    let changes_directory = || Path::new(".").canonicalize().ok() != directory.canonicalize().ok();
    if head.project_files && !arguments.is_empty() && changes_directory() {
        command.args(resolve_arguments(arguments.into_iter(), package, &mut redirections));
    } else {
        command.args(arguments);
    }
    if head.project_files {
        command.current_dir(directory);
        for name in PATH_VARIABLES {
            command.envs(env::var_os(name).map(|value| (name, make_absolute(&value))));
        }
    }
    command.env(PAYLOAD_VARIABLE, launcher).env("BEVY_ASSET_ROOT", directory).env_remove("CARGO_MANIFEST_DIR");
    command.envs(head.launch.env.iter().filter(|(name, _)| env::var_os(name).is_none()));
    // Windows searches the executable's directory by default.
    if let Some(engine_directory) = location.engine.parent().filter(|_| head.native_files && cfg!(unix)) {
        let name = if cfg!(target_os = "macos") { "DYLD_LIBRARY_PATH" } else { "LD_LIBRARY_PATH" };
        let mut search_path = OsString::from(engine_directory);
        if let Some(inherited) = env::var_os(name).filter(|inherited| !inherited.is_empty()) {
            search_path.extend([":".into(), inherited]);
        }
        command.env(name, search_path);
    }
    (command, redirections)
}
