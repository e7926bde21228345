#[path = "/src/probe.rs"]
mod probe;

use std::{env, fs};

fn main() {
    // The engine's script declares incomplete inputs, and the dependency's declares none.
    let package = env::var("CARGO_PKG_NAME").unwrap();
    if package == "tiny" {
        println!("cargo::rerun-if-changed=build.rs");
    }
    // Like many scripts, it keeps an output that already exists.
    let output = env::var("OUT_DIR").unwrap() + "/probes.txt";
    if !fs::exists(&output).unwrap() {
        fs::write(output, probe::run_probes(&package)).unwrap();
    }
}
