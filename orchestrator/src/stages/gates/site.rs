//! The size gates of a web row.

use shipmatrix_export_core::WebFile;
use shipmatrix_model::Size;
use shipmatrix_model::recipe::Gates;
use shipmatrix_model::record::Gate;
use std::cmp::Reverse;

const MAX_NAMED_FILE_COUNT: usize = 5;

/// Empty for any other row.
pub fn evaluate_site_gates(site: &[WebFile], limits: &Gates) -> Vec<Gate> {
    if site.is_empty() {
        return Vec::new();
    }
    let first_download = site.iter().filter(|file| file.first_download).map(|file| (file.gzip_size, &*file.path));
    let all_files = site.iter().map(|file| (file.size, &*file.path));
    vec![
        evaluate_size_gate("first-download", " gzipped", first_download.collect(), limits.first_download),
        evaluate_size_gate("web-size", "", all_files.collect(), limits.web_size),
    ]
}

fn evaluate_size_gate(name: &str, qualifier: &str, mut files: Vec<(u64, &str)>, limit: Size) -> Gate {
    let total = files.iter().fold(0u64, |total, (size, _)| total.saturating_add(*size));
    files.sort_by_key(|(size, _)| Reverse(*size));
    let largest: Vec<_> =
        files.iter().take(MAX_NAMED_FILE_COUNT).map(|(size, path)| format!("{path} ({})", Size(*size))).collect();
    let violation = format!(
        "{}{qualifier} is over the limit of {limit}; the largest files are {}",
        Size(total),
        largest.join(", ")
    );
    Gate::new(name, total, limit.0, &Vec::from_iter((total > limit.0).then_some(violation)))
}
