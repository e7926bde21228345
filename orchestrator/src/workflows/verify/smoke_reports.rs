//! Compares the recorded self-test digests with the reports in `run/`, when the release has that directory.

use super::{Check, Fault};
use crate::release_directory::RUN_DIRECTORY;
use crate::stages::smoke::report_name;
use serde::Deserialize;
use serde_json::Value;
use shipmatrix_model::recipe::SmokeKind;
use shipmatrix_model::record::{MATRIX_FILE, ReleaseRecord};
use std::{fs::File, io::BufReader, path::Path};

#[derive(Deserialize)]
struct Report {
    #[serde(default)]
    digest: Value,
}

pub fn check_smoke_reports(directory: &Path, matrix: &ReleaseRecord) -> Vec<Fault> {
    let mut faults = Vec::new();
    for row in &matrix.rows {
        let Some(smoke) = row.smoke.as_ref().filter(|smoke| smoke.ok && smoke.kind == SmokeKind::SelfTest) else {
            continue;
        };
        let digests = match &smoke.scenarios[..] {
            [] => vec![&smoke.digest],
            scenarios => scenarios.iter().map(|scenario| &scenario.digest).collect(),
        };
        for (index, recorded) in digests.into_iter().enumerate() {
            let name = format!("{RUN_DIRECTORY}/{}/{}", row.id, report_name(index));
            let Some(Report { digest }) = read_report(&directory.join(&name)) else { continue };
            if digest.as_str().map(String::from).or(digest.as_number().map(ToString::to_string)) != *recorded {
                faults.push(
                    Check::Claims.create_fault(name, format!("contradicts `rows[].smoke.digest` in {MATRIX_FILE}")),
                );
            }
        }
    }
    faults
}

fn read_report(path: &Path) -> Option<Report> {
    serde_json::from_reader(BufReader::new(path.is_file().then(|| File::open(path))?.ok()?)).ok()
}
