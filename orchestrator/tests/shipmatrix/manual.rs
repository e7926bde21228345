//! The manual's links resolve, and it lists every error code and recipe key.

use crate::support::*;
use std::{fs, path::PathBuf};
use walkdir::WalkDir;

fn read_files_with_extension(extension: &str) -> Vec<(PathBuf, String)> {
    let entries = WalkDir::new(get_repository_root())
        .into_iter()
        .filter_entry(|entry| !["target", "dist", ".git"].iter().any(|name| entry.file_name() == *name));
    let paths = entries
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.extension().is_some_and(|actual| actual == extension));
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn format_anchor(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase();
    words.chars().filter(|c| c.is_alphanumeric() || " -_".contains(*c)).collect::<String>().replace(' ', "-")
}

#[test]
fn every_link_resolves() {
    let mut broken = Vec::new();
    for (page, text) in read_files_with_extension("md") {
        for link in
            text.split("](").skip(1).filter_map(|rest| rest.split(')').next()).filter(|link| !link.contains("://"))
        {
            let (file, section) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_section = || {
                fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && format_anchor(line) == section)
            };
            if !target.exists() || !section.is_empty() && !has_section() {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}

#[test]
fn every_error_code_is_listed() {
    let page = fs::read_to_string(get_repository_root().join("docs/errors.md")).unwrap();
    assert!(page.ends_with(&shipmatrix_model::ErrorCode::render_reference()), "run dist/generate.sh");
}

#[test]
fn every_recipe_key_is_described() {
    let manual: String = read_files_with_extension("md").into_iter().map(|(_, text)| text).collect();
    let schema = run_command(&mut create_shipmatrix_command(["schema", "recipe"])).assert_exit_status(0).parse_json();
    let tables = schema["$defs"].as_object().unwrap().values().filter_map(|table| table["properties"].as_object());
    // A key must be a whole word, so that `args` is not found in `rustc-args`.
    let is_described = |key: &&String| {
        let is_word_start =
            |(index, _): (usize, _)| !manual[..index].ends_with(|c: char| c.is_alphanumeric() || c == '-');
        let forms = [format!("{key}`"), format!("{key} = "), format!("{key}]")];
        forms.iter().any(|form| manual.match_indices(form.as_str()).any(is_word_start))
    };
    let keys: Vec<_> = tables.flat_map(|table| table.keys()).collect();
    assert!(keys.len() > 50);
    assert_eq!(keys.into_iter().filter(|key| !is_described(key)).collect::<Vec<_>>(), [""; 0]);
}
