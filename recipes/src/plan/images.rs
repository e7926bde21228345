//! The build images that a row needs.

use crate::parse::platform::PlatformSpec;
use crate::parse::toolchain::uses_rustup;
use cargo_metadata::semver::Version;
use shipmatrix_model::recipe::written::WindowsSdk;
use shipmatrix_model::recipe::{Engine, Recipe};
use shipmatrix_model::{BuildSpec, DEFAULT_RUST, Os, Row, Sdk};

pub fn create_engine_spec(recipe: &Recipe, row: &Row) -> BuildSpec {
    let is_needed = |name: &&String| row.os == Os::Linux || Engine::is_build_tool(name);
    BuildSpec {
        system_packages: row.engine.system_packages.iter().filter(is_needed).cloned().collect(),
        sdk: select_sdk(recipe, row),
        binaryen: row.web.wasm_opt.is_some(),
        ..create_base_spec(recipe, row, &recipe.toolchain.rust)
    }
}

/// It has no system packages and no SDK, so that projects share launchers; and a Rust known to be new enough.
pub fn create_launcher_spec(recipe: &Recipe, row: &Row) -> BuildSpec {
    let parse = |rust: &str| Version::parse(rust).or_else(|_| Version::parse(&format!("{rust}.0"))).ok();
    let rust = &recipe.toolchain.rust;
    let mut spec = create_base_spec(recipe, row, if parse(rust) < parse(DEFAULT_RUST) { DEFAULT_RUST } else { rust });
    // The linker of a target that is not built in is among the system packages.
    if row.os == Os::Windows && !row.targets.iter().all(PlatformSpec::is_built_in_target) {
        spec.system_packages = create_engine_spec(recipe, row).system_packages;
    }
    spec
}

fn create_base_spec(recipe: &Recipe, row: &Row, rust: &str) -> BuildSpec {
    BuildSpec {
        base: row.base.as_deref().unwrap_or(BuildSpec::DEFAULT_BASE).into(),
        rust: rust.into(),
        rustup: uses_rustup(&recipe.toolchain, rust, row),
        targets: row.targets.clone(),
        zig: row.zig,
        ..BuildSpec::default()
    }
}

fn select_sdk(recipe: &Recipe, row: &Row) -> Option<Sdk> {
    let is_msvc = row.targets.iter().any(|target| target.ends_with("-msvc"));
    match recipe.toolchain.windows_sdk {
        Some(WindowsSdk::Xwin) if is_msvc => Some(Sdk::Msvc),
        Some(WindowsSdk::Folder) if is_msvc => Some(Sdk::MsvcDirectory),
        _ => row.apple_sdk.then_some(Sdk::MacosDirectory),
    }
}
