//! The import rule of docs/architecture.md, for every crate of the workspace. It needs no container.

use proc_macro2::{TokenStream, TokenTree};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

type ModulePath = Vec<String>;
/// For each module, the pairs of its children of which the first imports the second.
type SiblingImports = BTreeMap<ModulePath, BTreeSet<(String, String)>>;

fn get_repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The `src` directory of each workspace member that has one, relative to the repository.
fn list_source_directories() -> Vec<String> {
    let manifest: toml::Table = fs::read_to_string(get_repository().join("Cargo.toml")).unwrap().parse().unwrap();
    let members = manifest["workspace"]["members"].as_array().unwrap().iter();
    let directories = members.map(|member| format!("{}/src", member.as_str().unwrap()));
    directories.filter(|directory| get_repository().join(directory).is_dir()).collect()
}

fn read_modules(directory: &str) -> BTreeMap<ModulePath, String> {
    let root = get_repository().join(directory);
    let mut modules = BTreeMap::<_, String>::new();
    for path in WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path()) {
        if path.extension().is_some_and(|extension| extension == "rs") {
            let relative: PathBuf = path.strip_prefix(&root).unwrap().with_extension("");
            let names = relative.iter().map(|name| name.display().to_string());
            let module = names.filter(|name| !["mod", "lib", "main"].contains(&name.as_str())).collect();
            modules.entry(module).or_default().push_str(&fs::read_to_string(path).unwrap());
        }
    }
    modules
}

/// Appends every `a::b` path in `tokens`, with the braces of a `use` expanded.
fn collect_paths(tokens: TokenStream, prefix: &[String], paths: &mut Vec<ModulePath>) {
    let (mut current, mut colon_count) = (prefix.to_vec(), 0);
    for token in tokens {
        if colon_count != 2 && !matches!(&token, TokenTree::Punct(punct) if punct.as_char() == ':') {
            paths.push(std::mem::replace(&mut current, prefix.to_vec()));
        }
        match token {
            TokenTree::Punct(punct) if punct.as_char() == ':' => {
                colon_count += 1;
                continue;
            }
            TokenTree::Ident(name) => current.push(name.to_string()),
            TokenTree::Group(group) => collect_paths(group.stream(), &current, paths),
            TokenTree::Punct(_) | TokenTree::Literal(_) => {}
        }
        colon_count = 0;
    }
    paths.push(current);
}

fn list_paths(source: &str) -> Vec<ModulePath> {
    let mut paths = Vec::new();
    collect_paths(source.parse().unwrap(), &[], &mut paths);
    paths.retain(|path| path.len() > 1);
    paths
}

fn find_sibling_imports(modules: &BTreeMap<ModulePath, String>) -> SiblingImports {
    let paths: BTreeMap<_, _> = modules.iter().map(|(module, source)| (module, list_paths(source))).collect();
    let mut imports = SiblingImports::new();
    for (module, path) in paths.iter().flat_map(|(module, paths)| paths.iter().map(move |path| (*module, path))) {
        let super_count = path.iter().take_while(|name| *name == "super").count();
        let mut target = match path[0].as_str() {
            "crate" => path[1..].to_vec(),
            "super" => [&module[..module.len().saturating_sub(super_count)], &path[super_count..]].concat(),
            _ => continue,
        };
        let depth = module.iter().zip(&target).take_while(|(first, second)| first == second).count();
        let (parent, is_module) = (module[..depth].to_vec(), |path: &[String]| modules.contains_key(path));
        if depth == module.len() || depth == target.len() {
            continue;
        }
        // An item that the parent re-exports belongs to the child that defines it.
        if !is_module(&target[..=depth]) {
            let is_child = |path: &&ModulePath| is_module(&[&parent[..], &path[..1]].concat());
            let is_export = |path: &&ModulePath| path.last() == Some(&target[depth]);
            let exports = modules[&parent].split(';').filter(|statement| statement.contains("pub use "));
            let exported: Vec<_> =
                exports.flat_map(|text| list_paths(&text[text.rfind("pub use ").unwrap()..])).collect();
            let Some(export) = exported.iter().filter(is_child).find(is_export) else { continue };
            target[depth] = export[0].clone();
        }
        if module[depth] != target[depth] {
            imports.entry(parent).or_default().insert((module[depth].clone(), target[depth].clone()));
        }
    }
    imports
}

/// The edges that remain after repeatedly removing each edge that starts at a source or ends at a sink.
fn find_cyclic_edges(mut edges: BTreeSet<(String, String)>) -> BTreeSet<(String, String)> {
    loop {
        let (importers, imported): (BTreeSet<_>, BTreeSet<_>) = edges.iter().cloned().unzip();
        let edge_count = edges.len();
        edges.retain(|(from, to)| imported.contains(from) && importers.contains(to));
        if edges.len() == edge_count {
            return edges;
        }
    }
}

#[test]
fn a_cycle_is_found_through_groups_and_reexports() {
    let modules = BTreeMap::from([
        (vec![], "mod a; mod b; pub use b::{First, Second};".into()),
        (vec!["a".into()], "use crate::{Second};".into()),
        (vec!["b".into()], "fn call() { println!(\"{}\", super::a::VALUE) }".into()),
    ]);
    assert_eq!(find_cyclic_edges(find_sibling_imports(&modules).remove(&vec![]).unwrap()).len(), 2);
}

#[test]
fn no_modules_import_each_other() {
    let mut cycles = Vec::new();
    for directory in list_source_directories() {
        for (parent, edges) in find_sibling_imports(&read_modules(&directory)) {
            cycles.extend(
                find_cyclic_edges(edges).iter().map(|edge| format!("{directory}/{}: {edge:?}", parent.join("/"))),
            );
        }
    }
    assert_eq!(cycles, [""; 0]);
}

#[test]
fn imports_follow_the_documented_layers() {
    let page = fs::read_to_string(get_repository().join("docs/architecture.md")).unwrap();
    let table_rows = page.lines().filter(|line| line.starts_with("| `") && line.contains('→'));
    let (mut violations, mut crate_count) = (Vec::new(), 0);
    for (directory, layers) in table_rows.map(|line| (line.split('`').nth(1).unwrap(), line.split('|').nth(2).unwrap()))
    {
        let find_layer = |name: &str| layers.split('→').position(|layer| layer.contains(&format!("`{name}`")));
        let modules = read_modules(directory);
        let unlisted = modules.keys().filter_map(|module| module.first()).filter(|name| find_layer(name).is_none());
        violations.extend(unlisted.map(|name| format!("{directory}: {name} is not listed")));
        let upward = find_sibling_imports(&modules).remove(&vec![]).unwrap().into_iter();
        let upward = upward.filter(|(from, to)| find_layer(from) > find_layer(to));
        violations.extend(upward.map(|(from, to)| format!("{directory}: {from} imports {to}")));
        crate_count += 1;
    }
    assert_eq!((violations, crate_count), (Vec::<String>::new(), 4));
}

#[test]
fn only_the_cli_prints_and_only_the_orchestrator_joins_the_crates() {
    let mut violations = Vec::new();
    for directory in
        list_source_directories().iter().filter(|path| !path.starts_with("launcher") && !path.starts_with("tests"))
    {
        let mut forbidden = vec!["clap::", "println!", "print!", "io::stdout()"];
        if directory != "orchestrator/src" {
            forbidden.extend(["shipmatrix_containers::", "shipmatrix_export_core::", "shipmatrix_recipes::"]);
        }
        if directory == "recipes/model/src" {
            forbidden.extend(["std::fs", "fs_err::", "std::env", "std::process", "TcpStream"]);
        }
        // `bindgen` has the source of a program that runs in a container.
        let may_print = |module: &ModulePath| module.iter().any(|name| name == "cli" || name == "bindgen");
        for (module, source) in read_modules(directory).iter().filter(|(module, _)| !may_print(module)) {
            violations.extend(
                forbidden
                    .iter()
                    .filter(|text| source.contains(*text))
                    .map(|text| format!("{directory} {module:?}: {text}")),
            );
        }
    }
    assert_eq!(violations, [""; 0]);
}
