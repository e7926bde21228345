//! THIRD-PARTY-NOTICES.txt: the licenses of the code that any row links, and credits for assets.

mod components;
mod credits;

pub use components::{Component, list_launcher_components, list_project_components};
pub use credits::{AssetCredit, collect_asset_credits};

use crate::source::Source;
use components::{get_spdx_texts, is_license_file, read_normalized_text};
use shipmatrix_model::paths::{get_file_name, get_parent_path};
use shipmatrix_model::{Os, Row};
use std::collections::{BTreeMap, BTreeSet};

const ALL_SYSTEMS: &[Os] = &[Os::Linux, Os::Windows, Os::Macos, Os::Ios, Os::Web];

/// Runtime code that the toolchains link: name, license, copyright holder and operating systems.
const TOOLCHAIN_CODE: [(&str, &str, &str, &[Os]); 4] = [
    ("The Rust standard library", "MIT OR Apache-2.0", "The Rust Project Contributors", ALL_SYSTEMS),
    ("LLVM's compiler-rt, libunwind and libc++", "Apache-2.0 WITH LLVM-exception", "the LLVM Project", ALL_SYSTEMS),
    ("Zig's compiler runtime", "MIT", "Zig contributors", &[Os::Linux, Os::Windows, Os::Macos]),
    ("mingw-w64's start-up code", "ZPL-2.1", "the mingw-w64 project", &[Os::Windows]),
];

/// The name, license and copyright holder of the runtime code that is linked into any of `rows`.
pub fn list_toolchain_runtimes(rows: &[Row]) -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    let in_use = TOOLCHAIN_CODE.iter().filter(|(.., systems)| rows.iter().any(|row| systems.contains(&row.os)));
    in_use.map(|&(name, license, owner, _)| (name, license, owner))
}

/// Numbers license texts in order of first use, so that each is printed once.
#[derive(Default)]
struct LicenseTexts {
    numbers: BTreeMap<String, usize>,
    rendered: String,
}

impl LicenseTexts {
    fn cite_texts(&mut self, texts: &[String]) -> String {
        let assign_number = |text: &String| {
            let next = self.numbers.len() + 1;
            let number = *self.numbers.entry(text.split_whitespace().collect()).or_insert(next);
            if number == next {
                self.rendered += &format!("\n[{number}] {}\n\n{text}\n", "-".repeat(72));
            }
            number
        };
        let numbers: BTreeSet<_> = texts.iter().map(assign_number).collect();
        numbers.iter().map(|number| format!(" [{number}]")).collect()
    }
}

fn render_section(title: &str, body: &str) -> String {
    if body.is_empty() { String::new() } else { format!("\n{title}\n{}\n{body}", "=".repeat(title.len())) }
}

pub fn render_notices(
    title: &str,
    rows: &[Row],
    source: &Source,
    crates: &BTreeSet<Component>,
    assets: &[AssetCredit],
) -> String {
    let mut texts = LicenseTexts::default();
    let mut project_licenses = String::new();
    for path in find_project_licenses(source) {
        let citations = texts.cite_texts(&[read_normalized_text(&source.get_disk_path(path))]);
        project_licenses += &format!("{}{citations}\n", get_file_name(path));
    }

    let mut groups: BTreeMap<_, Vec<&str>> = BTreeMap::new();
    for asset in assets {
        if let Some(license) = &asset.license {
            groups.entry((license, &asset.author, &asset.source)).or_default().push(&asset.path);
        }
    }
    let mut asset_lines = String::new();
    for ((license, author, origin), paths) in groups {
        let attribution = author.as_ref().map(|author| format!(", by {author}")).unwrap_or_default();
        let provenance = origin.as_ref().map(|origin| format!(", from {origin}")).unwrap_or_default();
        let citations = texts.cite_texts(&get_spdx_texts(license));
        asset_lines += &format!("{license}{citations}{attribution}{provenance}\n  {}\n", paths.join("\n  "));
    }

    let mut crate_lines = String::new();
    for Component { name, version, license, authors, texts: license_texts } in crates {
        let license = license.as_deref().unwrap_or("no licence stated");
        let attribution = if authors.is_empty() { String::new() } else { format!(", by {}", authors.join(", ")) };
        crate_lines += &format!("{name} {version}: {license}{}{attribution}\n", texts.cite_texts(license_texts));
    }
    let mut toolchain = String::new();
    for (name, license, owner) in list_toolchain_runtimes(rows) {
        let citations = texts.cite_texts(&get_spdx_texts(license));
        toolchain += &format!("{name}: {license}{citations}, copyright (c) {owner}\n");
    }

    let sections = [
        render_section("This program's own licence", &project_licenses),
        render_section("Assets", &asset_lines),
        render_section("Rust crates", &crate_lines),
        render_section("Linked in by the toolchain, where a platform needs it", &toolchain),
        render_section("Licence texts", &texts.rendered),
    ];
    format!("Notices for {title}\nA number in brackets refers to a licence text at the end.\n{}", sections.concat())
}

/// The license files of the recipe's directory, or else of its nearest ancestor that has any.
fn find_project_licenses(source: &Source) -> impl Iterator<Item = &String> {
    let candidates: Vec<_> = source
        .files
        .keys()
        .filter(|path| is_license_file(get_file_name(path)) && source.get_file_metadata(path).is_ok())
        .collect();
    let mut directory = source.project.as_str();
    while !directory.is_empty() && !candidates.iter().any(|path| get_parent_path(path) == directory) {
        directory = get_parent_path(directory);
    }
    candidates.into_iter().filter(move |path| get_parent_path(path) == directory)
}
