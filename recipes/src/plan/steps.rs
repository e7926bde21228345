//! Plans the cook steps and the wasm components.

use super::components::list_components;
use super::{PlanInputs, images, plan_compile_unit};
use crate::infer::list_binaries;
use crate::parse::rows::create_step_row;
use crate::parse::text::suggest_spelling;
use cargo_metadata::Metadata;
use shipmatrix_model::plan::{Product, StepAction, StepPlan};
use shipmatrix_model::recipe::{Cook, Engine, Recipe};
use shipmatrix_model::{Error, ErrorCode, Result, Row};

pub fn plan_steps(recipe: &Recipe, inputs: &PlanInputs) -> Result<Vec<StepPlan>> {
    let create_step = |row: Row, action| StepPlan {
        image_layers: (inputs.list_layers)(&images::create_engine_spec(recipe, &row)),
        row,
        action,
    };
    let mut steps = Vec::new();
    for cook in &recipe.cook {
        let row =
            create_step_row(recipe, format!("cook:{}", cook.name), resolve_tool(recipe, cook, inputs.metadata)?, None)?;
        let tool = cook.bin.as_ref().map(|_| plan_compile_unit(recipe, &row, &row.targets[0], Product::Executable));
        steps.push(create_step(row, StepAction::Cook { cook: cook.clone(), tool }));
    }
    let Some(settings) = &recipe.components else { return Ok(steps) };
    for component in list_components(settings, inputs.metadata)? {
        let (profile, bin) = (settings.profile.clone(), component.library.clone());
        let engine = Engine { profile, bin, ..Engine::from_package_name(&component.name) };
        let row = create_step_row(recipe, format!("component:{}", component.name), engine, Some(&settings.target))?;
        let unit = plan_compile_unit(recipe, &row, &settings.target, Product::Component);
        steps.push(create_step(row, StepAction::Component { component, unit }));
    }
    Ok(steps)
}

fn resolve_tool(recipe: &Recipe, cook: &Cook, metadata: &Metadata) -> Result<Engine> {
    let mut engine = Engine { system_packages: cook.system_packages.clone(), ..Engine::from_package_name(&cook.name) };
    let Some(bin) = &cook.bin else { return Ok(engine) };
    let binaries = list_binaries(metadata);
    let Some(binary) = binaries.iter().find(|binary| binary.bin == bin) else {
        let message = format!("cook step `{}` names `{bin}`, which is not a binary of the workspace", cook.name);
        let mut error = Error::input(ErrorCode::NoBinary, message);
        error.hint = suggest_spelling(bin, binaries.iter().map(|binary| binary.bin));
        return Err(error);
    };
    // A tool in the engine's package is built with all that the engine depends on.
    if binary.package == recipe.engine.package {
        engine.system_packages.extend(recipe.engine.system_packages.iter().cloned());
    }
    Ok(Engine { package: binary.package.into(), bin: bin.clone(), features: binary.required_features.into(), ..engine })
}
