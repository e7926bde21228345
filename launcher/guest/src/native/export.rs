//! Finds the export that this engine belongs to.

use crate::validation::to_io_error;
use shipmatrix_payload::{Error, PAYLOAD_VARIABLE, Package};
use std::path::Path;
use std::{env, io};

/// `None` for an engine that was not exported, as under `cargo run`.
pub fn find_package() -> io::Result<Option<Package>> {
    let engine = env::current_exe()?;
    if let Some(launcher) = env::var_os(PAYLOAD_VARIABLE) {
        let package = Package::from_executable(Path::new(&launcher)).map_err(to_io_error)?;
        // The variable is inherited, so it may come from another game that started this one.
        let names =
            [package.get_head().get_engine_name(), &package.get_head().get_engine_location()].map(str::to_owned);
        if names.iter().any(|name| engine.ends_with(name)) {
            return Ok(Some(package));
        }
    }
    match Package::from_executable(&engine) {
        Err(Error::NoPayload) => Ok(None),
        result => result.map(Some).map_err(to_io_error),
    }
}
