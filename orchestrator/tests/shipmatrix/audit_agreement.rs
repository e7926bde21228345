//! `audit` reports the same values as readelf and llvm-objdump.

use crate::external_tools::{TestDirectory, run_script_with_tools};
use serde_json::{Value, json};
use shipmatrix_containers::Tools;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::Read;

/// Values parsed from a reference tool's output, keyed by JSON pointer into the audit report.
type ExpectedFields = Vec<(&'static str, Value)>;

/// Returns the text after `marker` on each line that contains it.
fn find_values_after<'a>(text: &'a str, marker: &'a str) -> impl Iterator<Item = &'a str> {
    text.lines().filter_map(move |line| Some(line.split_once(marker)?.1.trim()))
}

fn get_first_word(text: &str) -> &str {
    text.split_whitespace().next().unwrap_or_default()
}

fn find_highest_version<'a>(versions: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let parse_version = |version: &str| version.split('.').map(|part| part.parse().ok()).collect::<Option<Vec<u32>>>();
    let versions = versions.map(|version| if version == "ABI_DT_RELR" { "2.36" } else { version });
    versions.filter(|version| parse_version(version).is_some()).max_by_key(|version| parse_version(version))
}

fn parse_version_floors(version_requirements: &str) -> ExpectedFields {
    let find_floor =
        |prefix| json!(find_highest_version(find_values_after(version_requirements, prefix).map(get_first_word)));
    vec![("/glibc", find_floor(" GLIBC_")), ("/glibcxx", find_floor(" GLIBCXX_")), ("/cxxabi", find_floor(" CXXABI_"))]
}

fn parse_readelf(text: &str) -> ExpectedFields {
    let find_bracketed_values =
        |marker| find_values_after(text, marker).map(|name| name.trim_end_matches(']')).collect::<Vec<_>>();
    let rpaths = [find_bracketed_values("Library rpath: ["), find_bracketed_values("Library runpath: [")].concat();
    let sections = text.lines().filter_map(|line| {
        let columns: Vec<_> = line.strip_prefix("  [")?.split_once("] ")?.1.split_whitespace().collect();
        let size = u64::from_str_radix(columns.get(4)?, 16).ok()?;
        (size > 0 && columns[1] != "NOBITS").then(|| json!({"name": columns[0], "size": size}))
    });
    let mut expected_fields = parse_version_floors(
        text.split_once("Version needs section").map_or("", |(_, version_requirements)| version_requirements),
    );
    let suffix = format!("@GLIBC_{}", expected_fields[0].1.as_str().unwrap_or_default());
    let symbols: BTreeSet<_> = text
        .split_whitespace()
        .filter_map(|token| token.strip_suffix(&suffix))
        .filter(|symbol| !symbol.ends_with('@'))
        .collect();
    if !expected_fields[0].1.is_null() {
        expected_fields.push(("/floors/0/setBy", json!(symbols)));
    }
    expected_fields.extend([
        ("/libraries", json!(find_bracketed_values("Shared library: ["))),
        ("/rpaths", json!(rpaths.iter().flat_map(|list| list.split(':')).collect::<Vec<_>>())),
        ("/interpreter", json!(find_bracketed_values("program interpreter: ").first())),
        ("/sections", sections.collect()),
        ("/hardening/pie", json!(text.contains("Elf file type is DYN"))),
        ("/hardening/relro", json!(text.contains("\n  GNU_RELRO "))),
        ("/hardening/nx", json!(find_values_after(text, "  GNU_STACK ").any(|segment| !segment.contains('E')))),
        (
            "/hardening/bindNow",
            json!(
                text.contains("BIND_NOW") || find_values_after(text, "(FLAGS_1)").any(|flags| flags.contains(" NOW"))
            ),
        ),
    ]);
    expected_fields
}

fn parse_objdump_elf(text: &str) -> ExpectedFields {
    let mut expected_fields = parse_version_floors(
        text.split_once("Version References:")
            .map_or("", |(_, version_requirements)| version_requirements.split("\n\n").next().unwrap()),
    );
    expected_fields.push(("/libraries", find_values_after(text, "  NEEDED ").collect()));
    expected_fields
}

fn parse_objdump_pe(text: &str) -> ExpectedFields {
    let flags = u32::from_str_radix(find_values_after(text, "DllCharacteristics").next().unwrap(), 16).unwrap();
    let table = text.split_once("\nIdx Name").unwrap().1.lines().skip(1).take_while(|line| !line.is_empty());
    let stored_sections =
        table.filter(|line| !line.ends_with("BSS")).map(|line| line.split_whitespace().collect::<Vec<_>>());
    vec![
        ("/libraries", find_values_after(text, "    DLL Name: ").collect()),
        ("/kind", json!(if text.contains("\n\tDLL\n") { "library" } else { "executable" })),
        ("/hardening/highEntropyAslr", json!(flags & 0x20 != 0)),
        ("/hardening/aslr", json!(flags & 0x40 != 0)),
        ("/hardening/nx", json!(flags & 0x100 != 0)),
        (
            "/sectionNames",
            json!(
                stored_sections
                    .filter(|columns| columns[2] != "00000000")
                    .map(|columns| columns[1])
                    .collect::<BTreeSet<_>>()
            ),
        ),
    ]
}

fn parse_objdump_macho(text: &str) -> ExpectedFields {
    let collect_names = |marker| {
        json!(
            find_values_after(text, marker)
                .map(get_first_word)
                .filter(|name| *name != "/usr/lib/dyld")
                .collect::<BTreeSet<_>>()
        )
    };
    vec![
        ("/libraries", collect_names("   name ")),
        ("/rpaths", collect_names("   path ")),
        ("/minimumMacos", json!(find_highest_version(find_values_after(text, " minos ")))),
    ]
}

/// Compares every file in the directory `all`, and returns the file count per format.
fn assert_audit_matches_tools(test_directory: &TestDirectory) -> BTreeMap<String, usize> {
    let report = test_directory.run_shipmatrix("audit --json all").parse_json();
    assert_eq!(report["unreadable"], json!([]));
    let run_on_each_file = |command: &str| {
        let output = test_directory
            .run_script(&format!("for file in all/*; do echo \"=== $file\"; {command} \"$file\" || true; done"));
        let outputs = output.split("=== all/").filter_map(|output| output.split_once('\n'));
        outputs.map(|(name, text)| (format!("all/{name}"), text.to_owned())).collect::<BTreeMap<_, _>>()
    };
    let (readelf_outputs, objdump_outputs) =
        (run_on_each_file("readelf -W -S -l -d --dyn-syms -V"), run_on_each_file("llvm-objdump --arch=all -p -h"));
    let files = report["files"].as_array().unwrap();
    assert_eq!(files.len(), objdump_outputs.len());
    let (mut counts, mut mismatches) = (BTreeMap::new(), Vec::new());
    for mut file in files.iter().cloned() {
        let (path, format) = (file["path"].as_str().unwrap().to_owned(), file["format"].as_str().unwrap().to_owned());
        file["sectionNames"] = json!(
            file["sections"]
                .as_array()
                .unwrap()
                .iter()
                .map(|section| section["name"].as_str())
                .collect::<BTreeSet<_>>()
        );
        let expected_fields = match &format[..] {
            "elf" => [parse_readelf(&readelf_outputs[&path]), parse_objdump_elf(&objdump_outputs[&path])].concat(),
            "pe" => parse_objdump_pe(&objdump_outputs[&path]),
            _ => parse_objdump_macho(&test_directory.run_script(&format!("llvm-objdump --macho --arch=all -p {path}"))),
        };
        for (pointer, mut expected) in expected_fields {
            if pointer == "/sections" {
                expected.as_array_mut().unwrap().sort_by_key(|section| std::cmp::Reverse(section["size"].as_u64()));
            }
            let actual = file.pointer(pointer).unwrap_or(&Value::Null);
            mismatches.extend(
                (*actual != expected).then(|| format!("{path}{pointer}\n  actual   {actual}\n  expected {expected}")),
            );
        }
        *counts.entry(format).or_default() += 1;
    }
    assert!(
        mismatches.is_empty(),
        "{} mismatches:\n{}",
        mismatches.len(),
        mismatches[..mismatches.len().min(20)].join("\n")
    );
    counts
}

#[test]
fn audit_matches_binutils_on_samples() {
    let test_directory = TestDirectory::new();
    test_directory.link_samples("all", "");
    test_directory.run_script("rm all/game.wasm; cp /usr/bin/ls /usr/bin/tar /usr/bin/readelf /usr/bin/llvm-mc /usr/lib/*/libm.so.6 /usr/lib/*/libgcc_s.so.1 all");
    assert_eq!(json!(assert_audit_matches_tools(&test_directory)), json!({"elf": 11, "mach-o": 2, "pe": 1}));
}

#[test]
#[ignore = "copies and reads some 2,000 binaries"]
fn audit_matches_binutils_on_usr_bin_and_wine() {
    let test_directory = TestDirectory::new();
    let wine = Tools::install_packages(&["libwine"]).unwrap();
    run_script_with_tools(&wine, test_directory.get_path(), "mkdir all; cp /usr/lib/*/wine/x86_64-windows/*.dll all");
    for entry in fs::read_dir("/usr/bin").unwrap().flatten().filter(|entry| entry.file_type().unwrap().is_file()) {
        let mut magic = [0; 4];
        if File::open(entry.path()).and_then(|mut file| file.read_exact(&mut magic)).is_ok() && magic == *b"\x7fELF" {
            fs::write(test_directory.get_path().join("all").join(entry.file_name()), fs::read(entry.path()).unwrap())
                .unwrap();
        }
    }
    let counts = assert_audit_matches_tools(&test_directory);
    println!("{counts:?}");
    assert!(counts["elf"] > 100 && counts["pe"] > 100);
}
