//! Reads the format and the architecture of prebuilt programs.

use shipmatrix_export_core::audit::{FileMetadata, Format};
use shipmatrix_export_core::map_file;
use shipmatrix_model::plan::Product;
use shipmatrix_model::{Error, ErrorCode, Result, Row};
use shipmatrix_payload::Package;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// The id of the built-in row that an engine is for.
pub fn detect_platform(engine: &Path) -> Result<String> {
    if map_file(engine)?.starts_with(b"!<arch>\n") {
        return Ok("ios".into());
    }
    let binary = FileMetadata::from_file(engine)?;
    Ok(match binary.format {
        Format::MachO => "macos".into(),
        Format::Wasm => "web".into(),
        Format::Pe => format!("windows-{}", binary.archs.concat()),
        _ => format!("linux-{}", binary.archs.concat()),
    })
}

/// Refuses programs that could not start together on the row's machines.
pub fn check_programs(row: &Row, engine: &[PathBuf], launcher: &[PathBuf]) -> Result<()> {
    let reject = |message: String| Err(Error::input(ErrorCode::BadBinary, message));
    if let Some(path) = engine.iter().chain(launcher).find(|path| Package::open_single(path).is_ok()) {
        return reject(format!("{} is an export already", path.display()));
    }
    if row.product == Product::StaticLibrary {
        return Ok(());
    }
    let (engine, launcher) = (read_archs(engine)?, read_archs(launcher)?);
    if let Some(arch) = engine.iter().find(|arch| !row.targets.iter().any(|target| target.starts_with(*arch))) {
        return reject(format!("the engine is for {arch}, which the row {} is not", row.id));
    }
    match engine.difference(&launcher).next() {
        Some(arch) if !launcher.is_empty() => reject(format!("the engine is for {arch}, and the launcher is not")),
        _ => Ok(()),
    }
}

fn read_archs(programs: &[PathBuf]) -> Result<BTreeSet<String>> {
    let binaries = programs.iter().map(|path| FileMetadata::from_file(path)).collect::<Result<Vec<_>>>()?;
    Ok(binaries.into_iter().flat_map(|binary| binary.archs).collect())
}
