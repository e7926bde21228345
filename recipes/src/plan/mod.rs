//! Decides all that a release will do. Nothing here does I/O.

mod components;
mod images;
mod steps;

use crate::infer::known_crates::match_known_crates;
use crate::parse::validate::validate_recipe;
use cargo_metadata::semver::{Prerelease, Version};
use cargo_metadata::{Metadata, Package};
use shipmatrix_model::plan::{CompileUnit, PlannedArtifact, Product, ReleasePlan, RowPlan, SmokeTestCase};
use shipmatrix_model::recipe::{Recipe, Smoke, SmokeKind};
use shipmatrix_model::record::{Reason, ReasonCode};
use shipmatrix_model::{ArtifactKind, BuildSpec, Error, ErrorCode, LayerRequest, Os, Result, Row, RowId, Runner};
use std::collections::BTreeMap;

pub const APPLE_SDK_HINT: &str = "upgrade or disable the crate that needs them (`[rows.macos] default-features = false` \
    and `features`), build with your own SDK (`[toolchain] macos-sdk = \"folder\"`), \
    or remove the row from `[matrix] rows`";

pub struct PlanInputs<'a> {
    pub metadata: &'a Metadata,
    /// The packages that each row compiles.
    pub built_packages: &'a BTreeMap<RowId, Vec<&'a Package>>,
    /// From the table of image layers.
    pub list_layers: fn(&BuildSpec) -> Vec<LayerRequest>,
    /// From the table of packagers: each artifact's kind and file name suffix.
    pub list_artifacts: fn(&Row) -> Vec<(ArtifactKind, String)>,
}

pub fn plan_release(recipe: Recipe, inputs: &PlanInputs) -> Result<ReleasePlan> {
    let rows = validate_recipe(&recipe)?;
    let package_name = &recipe.engine.package;
    let Some(package) = inputs.metadata.workspace_packages().into_iter().find(|package| *package.name == *package_name)
    else {
        return Err(Error::input(ErrorCode::NoBinary, format!("the workspace has no package `{package_name}`")));
    };
    let (version, is_prerelease) = (package.version.to_string(), !package.version.pre.is_empty());
    let mut plan =
        ReleasePlan { steps: steps::plan_steps(&recipe, inputs)?, rows: Vec::new(), recipe, version, is_prerelease };
    plan.rows = rows.into_iter().map(|row| plan_row(&plan, row, inputs)).collect();
    Ok(plan)
}

fn plan_row(release: &ReleasePlan, row: Row, inputs: &PlanInputs) -> RowPlan {
    let (recipe, stem) = (&release.recipe, format!("{}-{}", release.get_file_stem(), row.id));
    let to_artifact = |(kind, suffix)| PlannedArtifact { kind, path: format!("{stem}{suffix}") };
    let artifacts: Vec<_> = (inputs.list_artifacts)(&row).into_iter().map(to_artifact).collect();
    let is_runnable = artifacts.iter().any(|artifact| artifact.kind.is_runnable());
    let smoke_runner = match row.runner {
        _ if is_runnable && row.smoke.kind == SmokeKind::None => {
            Err(Reason { code: ReasonCode::SmokeOff, message: "switched off by the recipe".into() })
        }
        runner => runner.ok_or_else(|| Reason { code: ReasonCode::NeedsMac, message: row.no_runner_reason.clone() }),
    };
    RowPlan {
        image_layers: (inputs.list_layers)(&images::create_engine_spec(recipe, &row)),
        launcher_image_layers: (inputs.list_layers)(&images::create_launcher_spec(recipe, &row)),
        compile_units: row.targets.iter().map(|target| plan_compile_unit(recipe, &row, target, row.product)).collect(),
        smoke_tests: smoke_runner.iter().flat_map(|runner| plan_smoke_tests(&row.smoke, *runner)).collect(),
        blocker: inputs.built_packages.get(&row.id).and_then(|packages| find_apple_sdk_blocker(&row, packages)),
        artifacts,
        smoke_runner,
        row,
    }
}

fn plan_compile_unit(recipe: &Recipe, row: &Row, target: &str, product: Product) -> CompileUnit {
    let source_date_epoch = recipe.toolchain.source_date_epoch;
    CompileUnit { engine: row.engine.clone(), target: target.into(), product, source_date_epoch }
}

pub fn plan_smoke_tests(smoke: &Smoke, runner: Runner) -> Vec<SmokeTestCase> {
    let names = smoke.scenario.list_names().iter().cloned();
    let scenarios = names.enumerate().map(|(index, name)| SmokeTestCase::Scenario { name, index });
    match (smoke.kind, runner) {
        // A page must load and draw, whatever else it does.
        (SmokeKind::SelfTest, Runner::Chromium) => [SmokeTestCase::Window].into_iter().chain(scenarios).collect(),
        (SmokeKind::SelfTest, _) => scenarios.collect(),
        (SmokeKind::Window, _) | (_, Runner::Chromium) => vec![SmokeTestCase::Window],
        (SmokeKind::Command | SmokeKind::None, _) => vec![SmokeTestCase::Command],
    }
}

fn find_apple_sdk_blocker(row: &Row, packages: &[&Package]) -> Option<Reason> {
    let lacks_sdk = matches!(row.os, Os::Macos | Os::Ios) && !row.apple_sdk;
    let (_, package) = match_known_crates(packages).find(|(known, package)| {
        // A version requirement, even `*`, matches no prerelease.
        let version = Version { pre: Prerelease::EMPTY, ..package.version.clone() };
        lacks_sdk && known.apple_headers.as_ref().is_some_and(|versions| versions.matches(&version))
    })?;
    let message = format!("{} {} reads Apple's headers, which only Apple's SDK has", package.name, package.version);
    Some(Reason { code: ReasonCode::NeedsSdk, message })
}
