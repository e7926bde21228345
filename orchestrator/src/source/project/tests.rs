//! Planning, with the real tables of platforms, layers and packagers, and no Cargo or container.

use super::workspace::plan_with_tables;
use cargo_metadata::Metadata;
use serde_json::json;
use shipmatrix_model::plan::{Product, ReleasePlan, RowPlan, SmokeTestCase, StepAction};
use shipmatrix_model::record::ReasonCode;
use shipmatrix_model::{DEFAULT_RUST, ErrorCode, Result, RowId, Runner};
use shipmatrix_recipes::resolve_recipe_without_cargo;
use std::path::Path;

/// Plans the package `engine` 1.2.0-rc.1, whose `macos` row also compiles `coreaudio-sys` if `has_coreaudio`.
fn plan_recipe(recipe: &str, has_coreaudio: bool) -> Result<ReleasePlan> {
    let create_package = |name: &str| {
        json!({
            "name": name, "version": "1.2.0-rc.1", "id": name, "dependencies": [], "features": {},
            "manifest_path": "/game/Cargo.toml",
            "targets": [{"name": name, "kind": ["bin"], "src_path": "/game/src/main.rs"}],
        })
    };
    let metadata: Metadata = serde_json::from_value(json!({
        "packages": [create_package("engine"), create_package("coreaudio-sys")], "workspace_members": ["engine"],
        "workspace_root": "/game", "target_directory": "/game/target", "version": 1,
    }))
    .unwrap();
    let recipe =
        resolve_recipe_without_cargo(&toml::from_str(recipe).unwrap(), Path::new("/game"), "game", DEFAULT_RUST);
    let built_packages =
        has_coreaudio.then(|| (RowId("macos".into()), vec![&metadata.packages[1]])).into_iter().collect();
    plan_with_tables(recipe, &metadata, &built_packages)
}

fn find_row<'a>(plan: &'a ReleasePlan, id: &str) -> &'a RowPlan {
    plan.rows.iter().find(|plan| plan.row.id.as_str() == id).unwrap()
}

#[test]
fn each_row_has_its_units_artifacts_and_runner() {
    let recipe =
        "[matrix]\nrows = ['linux-x86_64', 'macos', 'ios']\nlayout = 'single'\npackages = ['archive', 'prefix']";
    let plan = plan_recipe(recipe, false).unwrap();
    assert!(plan.is_prerelease);
    let linux = find_row(&plan, "linux-x86_64");
    let mut paths: Vec<_> = linux.artifacts.iter().map(|artifact| &artifact.path).collect();
    paths.sort();
    assert_eq!(
        paths,
        ["", "-prefix.tar.gz", ".tar.gz"].map(|suffix| format!("game-1.2.0-rc.1-linux-x86_64{suffix}")).each_ref()
    );
    assert_eq!((&linux.smoke_runner, &linux.smoke_tests[..]), (&Ok(Runner::Native), &[SmokeTestCase::Command][..]));

    let macos = find_row(&plan, "macos");
    let targets: Vec<_> = macos.compile_units.iter().map(|unit| unit.target.as_str()).collect();
    assert_eq!(targets, ["aarch64-apple-darwin", "x86_64-apple-darwin"]);
    assert_eq!(macos.smoke_runner.as_ref().unwrap_err().code, ReasonCode::NeedsMac);
    assert!(macos.smoke_tests.is_empty());
    assert_eq!(find_row(&plan, "ios").compile_units[0].product, Product::StaticLibrary);
}

#[test]
fn libraries_reach_only_the_linux_engine_image() {
    let plan = plan_recipe("engine.system-packages = ['libasound2-dev']", false).unwrap();
    for row in &plan.rows {
        let has_library =
            |layers: &[shipmatrix_model::LayerRequest]| layers.iter().any(|layer| layer.name.starts_with("system-"));
        assert_eq!(has_library(&row.image_layers), row.row.id.as_str().starts_with("linux"), "{}", row.row.id);
        assert!(!has_library(&row.launcher_image_layers));
    }
    assert!(plan.collect_layer_requests().iter().any(|layer| layer.name.starts_with("system-arm64")));
}

#[test]
fn a_web_self_test_also_checks_the_window() {
    let plan =
        plan_recipe("matrix.rows = ['web']\nsmoke = { kind = 'self-test', scenario = ['a', 'b'] }", false).unwrap();
    let [first, second] =
        [("a", 0), ("b", 1)].map(|(name, index)| SmokeTestCase::Scenario { name: name.into(), index });
    assert_eq!(plan.rows[0].smoke_tests, [SmokeTestCase::Window, first, second]);
}

#[test]
fn disabled_smoke_tests_do_not_hide_that_ios_needs_a_mac() {
    let plan = plan_recipe("matrix.rows = ['macos', 'ios']\nsmoke.kind = 'none'", false).unwrap();
    let codes: Vec<_> = plan.rows.iter().map(|row| row.smoke_runner.as_ref().unwrap_err().code).collect();
    assert_eq!(codes, [ReasonCode::SmokeOff, ReasonCode::NeedsMac]);
}

#[test]
fn apple_headers_block_a_row_unless_it_has_an_sdk() {
    let get_blocker =
        |recipe| find_row(&plan_recipe(recipe, true).unwrap(), "macos").blocker.as_ref().map(|reason| reason.code);
    assert_eq!(get_blocker(""), Some(ReasonCode::NeedsSdk));
    assert_eq!(get_blocker("toolchain.macos-sdk = 'folder'"), None);
}

#[test]
fn a_cook_step_compiles_only_a_binary_of_the_workspace() {
    let plan_step =
        |bin: &str| plan_recipe(&format!("[[cook]]\nname = 'atlas'\nbin = '{bin}'\noutputs = ['out']"), false);
    let StepAction::Cook { tool: Some(unit), .. } = &plan_step("engine").unwrap().steps[0].action else {
        panic!("no tool")
    };
    assert_eq!(unit.target, "x86_64-unknown-linux-gnu");
    assert_eq!(plan_step("coreaudio-sys").err().unwrap().code, ErrorCode::NoBinary);
}
