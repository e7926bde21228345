//! One row's export, from prebuilt programs to artifacts.

use crate::content::{Member, Scratch};
use crate::inspect::read_artifact;
use crate::package::{Output, PackageContext};
use crate::platform::get_exporter;
use crate::request::{Artifact, Export, check_file_name};
use shipmatrix_cache::Cache;
use shipmatrix_model::{ArtifactKind, Result};
use std::path::Path;
use std::sync::Mutex;

/// An export uses about 700 bytes of memory for each file. Exports with more files than this run one at a time.
const MAX_CONCURRENT_EXPORT_FILES: usize = 10_000;
static LARGE_EXPORT_LOCK: Mutex<()> = Mutex::new(());

/// Writes a row's artifacts into `output_directory`, all or none. Rows may export at once, from threads that are not
/// rayon's.
pub fn export_row(export: &Export, cache: &Cache, output_directory: &Path) -> Result<Vec<Artifact>> {
    export.app.validate_for_os(export.os)?;
    check_file_name("artifact name", export.stem)?;
    let _lock = (export.content.get_files().len() > MAX_CONCURRENT_EXPORT_FILES).then(|| LARGE_EXPORT_LOCK.lock());
    let scratch = Scratch::new(cache)?;
    let exporter = get_exporter(export.os);
    let mut programs = exporter.load_programs(export, &scratch)?;
    let (formats, engine, has_launcher) = (&exporter.formats, programs.engine.clone(), programs.launcher.is_some());
    let context = PackageContext { export, formats, cache, scratch: &scratch, engine, has_launcher };
    let mut output = Output::new(context, read_artifact, output_directory)?;
    (exporter.compose)(&mut output, &mut programs)?;
    if !programs.symbols.is_empty() {
        let members = programs.symbols.iter().map(|file| Member::from_file(&file.path, file)).collect();
        output.add_package(ArtifactKind::Symbols, members)?;
    }
    output.commit_artifacts()
}
