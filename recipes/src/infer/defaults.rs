//! The value of each key that neither the recipe nor Cargo decides.

use crate::parse::platform::PlatformSpec;
use shipmatrix_model::recipe::{
    App, Engine, Gates, Launch, Matrix, Payload, Recipe, Smoke, SmokeKind, Toolchain, written,
};
use shipmatrix_model::{Layout, Package};
use std::{collections::BTreeMap, path::Path};

const ICONS: [&str; 4] = ["icon.png", "art/icon.png", "assets/icon.png", "resources/icon.png"];
/// 1980-01-01, the earliest time that a zip can hold.
const SOURCE_DATE_EPOCH: u64 = 315_532_800;

pub(crate) fn create_default_recipe(directory: &Path, name: String, rust: String) -> Recipe {
    Recipe {
        app: App {
            title: name.clone(),
            name,
            id: None,
            icon: ICONS.iter().find(|path| directory.join(path).is_file()).map(|path| path.to_string()),
            publisher: None,
            description: None,
            copyright: None,
            build: 0,
            extras: Vec::new(),
        },
        engine: Engine::from_package_name("engine"),
        launch: Launch { args: Vec::new(), env: BTreeMap::new() },
        payload: Payload {
            include: Vec::new(),
            exclude: Vec::new(),
            allow_ignored: Vec::new(),
            references: Vec::new(),
        },
        matrix: Matrix {
            rows: PlatformSpec::list_built_in()
                .iter()
                .filter(|platform| platform.default)
                .map(|platform| platform.id.clone())
                .collect(),
            layout: Layout::Single,
            packages: vec![Package::Archive],
            require: Vec::new(),
        },
        smoke: Smoke {
            kind: SmokeKind::Command,
            scenario: shipmatrix_model::recipe::Scenarios::One("smoke".into()),
            report_variable: "SHIPMATRIX_SELF_TEST_OUT".into(),
            args: Vec::new(),
            stdout: None,
            fail_on: Vec::new(),
            timeout: 120,
        },
        gates: Gates::default(),
        toolchain: Toolchain {
            rust,
            rust_source: None,
            base: None,
            windows_sdk: None,
            accept_microsoft_license: None,
            macos_sdk: None,
            source_date_epoch: SOURCE_DATE_EPOCH,
        },
        web: written::Web::default(),
        sign: written::Sign::default(),
        credits: Vec::new(),
        cook: Vec::new(),
        components: None,
        rows: BTreeMap::new(),
        variants: BTreeMap::new(),
    }
}
