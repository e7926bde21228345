//! A release as pure data: all that `build` will do, decided before any container starts.

pub use crate::row::Product;

use crate::recipe::{Cook, Engine, Recipe};
use crate::record::Reason;
use crate::{ArtifactKind, LayerRequest, Row, RowId, Runner};
use serde::Serialize;
use std::collections::BTreeSet;

pub struct ReleasePlan {
    pub recipe: Recipe,
    pub version: String,
    pub is_prerelease: bool,
    /// Cook steps in order, then wasm components in load order. Their outputs join every row's content.
    pub steps: Vec<StepPlan>,
    pub rows: Vec<RowPlan>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RowPlan {
    /// The row's settings, among them its `gates`.
    #[serde(flatten)]
    pub row: Row,
    /// Of the engine's build image, bottom first.
    pub image_layers: Vec<LayerRequest>,
    /// Of the image that compiles shipmatrix's own programs: the launcher and wasm-bindgen.
    pub launcher_image_layers: Vec<LayerRequest>,
    /// One for each target.
    pub compile_units: Vec<CompileUnit>,
    /// Those of an unsigned build without debug info.
    pub artifacts: Vec<PlannedArtifact>,
    pub smoke_tests: Vec<SmokeTestCase>,
    /// What runs the smoke tests, or why nothing will.
    #[serde(skip)]
    pub smoke_runner: Result<Runner, Reason>,
    /// Why the row is known not to compile.
    #[serde(skip)]
    pub blocker: Option<Reason>,
}

/// One run of Cargo.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CompileUnit {
    #[serde(skip)]
    pub engine: Engine,
    pub target: String,
    pub product: Product,
    pub source_date_epoch: u64,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct PlannedArtifact {
    pub kind: ArtifactKind,
    pub path: String,
}

/// One start of an artifact.
#[derive(Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case", tag = "kind")]
pub enum SmokeTestCase {
    /// The program must draw and keep running.
    Window,
    Command,
    /// `index` is the scenario's position in the recipe.
    Scenario {
        name: String,
        index: usize,
    },
}

pub struct StepPlan {
    /// Its id is `cook:<name>` or `component:<package>`.
    pub row: Row,
    pub image_layers: Vec<LayerRequest>,
    pub action: StepAction,
}

pub enum StepAction {
    /// `tool` compiles the step's `bin`.
    Cook {
        cook: Cook,
        tool: Option<CompileUnit>,
    },
    Component {
        component: WasmComponent,
        unit: CompileUnit,
    },
}

pub struct WasmComponent {
    pub name: String,
    /// The name of its library target.
    pub library: String,
    /// In the content.
    pub path: String,
    pub version: String,
    pub config: serde_json::Value,
}

impl CompileUnit {
    /// For one of shipmatrix's own programs. They contain no date, and one value lets every project share them.
    pub fn from_embedded(engine: &Engine, target: &str) -> Self {
        Self { engine: engine.clone(), target: target.into(), product: Product::Executable, source_date_epoch: 0 }
    }
}

impl RowPlan {
    pub fn list_layer_requests(&self) -> impl Iterator<Item = &LayerRequest> {
        self.image_layers.iter().chain(&self.launcher_image_layers)
    }
}

impl ReleasePlan {
    pub fn list_rows(&self) -> impl Iterator<Item = &Row> + Clone {
        self.rows.iter().map(|plan| &plan.row)
    }

    pub fn list_row_ids(&self) -> impl Iterator<Item = &RowId> + Clone {
        self.list_rows().map(|row| &row.id)
    }

    /// The rows and the components: everything whose code players get.
    pub fn list_shipped_code(&self) -> impl Iterator<Item = &Row> {
        let components = self.steps.iter().filter(|step| matches!(step.action, StepAction::Component { .. }));
        self.list_rows().chain(components.map(|step| &step.row))
    }

    /// All that the lock must pin.
    pub fn collect_layer_requests(&self) -> BTreeSet<LayerRequest> {
        let step_layers = self.steps.iter().flat_map(|step| &step.image_layers);
        self.rows.iter().flat_map(RowPlan::list_layer_requests).chain(step_layers).cloned().collect()
    }

    /// `<name>-<version>`, which starts the name of every file of the release.
    pub fn get_file_stem(&self) -> String {
        format!("{}-{}", self.recipe.app.name, self.version)
    }
}
