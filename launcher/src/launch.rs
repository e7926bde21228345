//! Handles the launcher's flags, prepares the files and runs the engine.

use crate::engine::{EngineLocation, build_command};
use crate::error::{LaunchError, PathContext, Result};
use crate::file_operations::copy_and_hash;
use crate::home::{ModifiedFiles, Scope, prepare_copy};
use crate::{log, os, parallel};
use shipmatrix_payload::{Layout, NOTICES, Package};
use std::io::{self, Write};
use std::{env, path::Path, process};

/// The status that `env` and `timeout` use, so that scripts can distinguish a launch error from the engine's.
const LAUNCH_ERROR_STATUS: u8 = 125;

/// Returns the exit code, unless the engine ran.
pub fn run_launcher() -> u8 {
    let console = os::Console::attach_to_parent();
    let mut app = None;
    let result = os::get_launcher_path().with_path(Path::new("the launcher")).and_then(|launcher| {
        let package = Package::from_executable(&launcher)?;
        app = Some(package.get_head().app.clone());
        launch_game(&launcher, &package, &console)
    });
    let Err(error) = result else { return 0 };
    error.report_to_player(app.as_ref());
    LAUNCH_ERROR_STATUS
}

/// Returns only for the launcher's own flags, or when the engine cannot start.
fn launch_game(launcher: &Path, package: &Package, console: &os::Console) -> Result<()> {
    let head = package.get_head();
    let scope = if head.in_place { Scope::Programs } else { Scope::AllFiles };
    let print_directory = |location: EngineLocation| {
        print_bytes(&[location.content_directory.as_os_str().as_encoded_bytes(), b"\n"].concat())
    };
    let mut arguments = env::args_os().skip(1).peekable();
    match arguments.peek().and_then(|first| first.to_str()) {
        Some("--info") => return print_bytes((head.to_json(Some(&package.load_index()?.files)) + "\n").as_bytes()),
        Some("--notices") => return print_bytes(&read_notices(package)?),
        Some("--print-dir" | "--extract-only") => {
            return print_directory(prepare_files(package, Scope::AllFiles, ModifiedFiles::Keep)?);
        }
        Some("--repair") => return print_directory(prepare_files(package, scope, ModifiedFiles::Restore)?),
        Some("--") => drop(arguments.next()),
        _ => {}
    }
    let location = prepare_files(package, scope, ModifiedFiles::Keep)?;
    let (mut command, redirections) = build_command(launcher, package, &location, arguments);
    log::log_discarded_output(&mut command, &head.app);
    let result = os::run_engine(command, location.copy_lock.as_ref(), !redirections.is_empty(), console);
    let is_delivered = redirections.deliver_outputs();
    match result.map_err(|error| LaunchError::from_spawn_error(&location.engine, &error))? {
        status if status.success() && !is_delivered => process::exit(LAUNCH_ERROR_STATUS.into()),
        status => os::exit_with_status(status),
    }
}

/// Ensures that the engine and, within `scope`, the content are plain files, and returns their location.
fn prepare_files(package: &Package, scope: Scope, modified: ModifiedFiles) -> Result<EngineLocation> {
    let head = package.get_head();
    if head.layout == Layout::Depot {
        parallel::run_in_parallel(&package.load_index()?.files, |file, _| {
            Ok(package.check_present(file).map(drop)?)
        })?;
    }
    let needs_copy = match head.layout {
        Layout::Single => true,
        Layout::Depot => scope == Scope::AllFiles,
        // A write inside the bundle would invalidate its signature, and the next update would discard it.
        Layout::App => head.project_files,
        Layout::Folder => false,
    };
    if needs_copy {
        return prepare_copy(package, scope, modified);
    }
    if modified == ModifiedFiles::Restore {
        // These files are the only instance, so damage can be reported but not repaired.
        parallel::run_in_parallel(&package.load_index()?.files, |file, buffer| {
            let digest = copy_and_hash(&mut package.open(file)?, &mut io::sink(), buffer);
            Ok(file.verify_digest(digest.with_path(Path::new(&file.path))?)?)
        })?;
    }
    let content_directory = package.get_root().join(head.layout.get_resource_directory()).components().collect();
    Ok(EngineLocation {
        engine: package.get_root().join(head.get_engine_location()),
        content_directory,
        copy_lock: None,
    })
}

fn read_notices(package: &Package) -> Result<Vec<u8>> {
    let hint = "Request the file from the game's developer.";
    let create_error = || LaunchError::new("no-notices", format!("this export has no {NOTICES}"), hint);
    Ok(package.read_entry(package.load_index()?.find_entry(NOTICES).ok_or_else(create_error)?)?)
}

fn print_bytes(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.with_path(Path::new("standard output")),
    }
}
