//! A prebuilt engine, which an export rewrites: it splits off debug information, adds resources, or signs.

#![no_main]

use shipmatrix_cache::Cache;
use shipmatrix_export_core::audit::Format;
use shipmatrix_export_core::{App, Content, Export, Layout, Os, export_row};
use shipmatrix_fuzz::write_temporary_file;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (directory, path) = write_temporary_file("engine", bytes);
    let os = match Format::detect_native(bytes) {
        Some(Format::Elf) => Os::Linux,
        Some(Format::Pe) => Os::Windows,
        Some(Format::MachO) => Os::Macos,
        _ => return,
    };
    let [name, title, id, version] = ["game", "Game", "com.example.game", "1.0.0"].map(String::from);
    let (app, content, engine) =
        (App { name, title, id, version, ..App::default() }, Content::new(Vec::new()).unwrap(), [path]);
    let request = Export { layout: Layout::Folder, ..Export::new(&app, "game", os, &engine, &content) };
    drop(export_row(&request, &Cache::open(&directory.path().join("cache")).unwrap(), &directory.path().join("out")));
});
