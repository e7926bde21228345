//! Self-test input and output on platforms with a file system.

use super::report::Capture;
use crate::platform::home::TEST_SAVES_DIRECTORY;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

const REPORT_VARIABLE: &str = "SHIPMATRIX_SELF_TEST_OUT";

pub fn get_arguments() -> Vec<String> {
    env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned()).collect()
}

/// `None` if `scenario` is a plain name.
pub fn read_scenario_file(scenario: &str) -> Option<io::Result<Vec<u8>>> {
    let path = Path::new(scenario);
    (path.is_file() || path.components().count() > 1).then(|| fs::read(path))
}

/// Captures are written next to the report: `report.json` gets `report.<name>.ppm`.
pub fn write_report(json: &str, captures: &[Capture]) -> Result<(), String> {
    let Some(report) = env::var_os(REPORT_VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from) else {
        return Ok(());
    };
    let write_file = |path: &Path, bytes: &[u8]| {
        let result = fs::create_dir_all(path.with_file_name("")).and_then(|()| fs::write(path, bytes));
        result.map_err(|error| format!("cannot write {}: {error}", path.display()))
    };
    for Capture { name, frame, .. } in captures {
        let mut image = format!("P6\n{} {}\n255\n", frame.width, frame.height).into_bytes();
        image.extend(frame.rgba.chunks(4).flat_map(|pixel| &pixel[..3]));
        write_file(&report.with_extension(format!("{name}.ppm")), &image)?;
    }
    write_file(&report, json.as_bytes())
}

pub fn print_result_line(line: &str) {
    println!("{line}");
}

/// Runs `test` with saves redirected to a temporary directory.
pub fn with_temporary_saves<T>(test: impl FnOnce() -> T) -> T {
    let random_id = RandomState::new().hash_one(());
    let directory = env::temp_dir().join(format!("shipmatrix-self-test-{random_id:016x}"));
    let set_override = |path| *TEST_SAVES_DIRECTORY.lock().expect("the mutex is not poisoned") = path;
    set_override(Some(directory.clone()));
    let result = test();
    set_override(None);
    // The directory exists only if the game accessed its saves.
    let _ = fs::remove_dir_all(directory);
    result
}
