//! `wasm-bindgen --target web`, without the test runner and the servers that make the real command slow to build.

use std::{env, process};
use wasm_bindgen_cli_support::Bindgen;

fn main() {
    let [_, input, name, folder] = <[String; 4]>::try_from(Vec::from_iter(env::args())).expect("three arguments");
    let mut bindgen = Bindgen::new();
    bindgen.input_path(input).out_name(&name).typescript(false).remove_name_section(true);
    if let Err(error) = bindgen.web(true).and_then(|bindgen| bindgen.generate(folder)) {
        eprintln!("error: {error:#}");
        process::exit(1);
    }
}
