//! The resolved recipe, with a value for every key. It has the shape of the written one, and MATRIX.json records it.

mod cook;
mod download_url;
mod scenarios;
pub mod written;

pub use cook::{Components, Cook};
pub use download_url::DownloadUrl;
pub use scenarios::Scenarios;
pub use written::{Dependencies, RECIPE_FILE, SmokeKind, Written};

use self::download_url::to_unredacted_json;
use self::written::{Credit, Download, References, Sign};
use crate::{Layout, Package, Size};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;
use std::collections::BTreeMap;

macro_rules! table {
    ($name:ident { $($(#[$attribute:meta])* $key:ident: $type:ty,)* }) => {
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "kebab-case")]
        pub struct $name { $($(#[$attribute])* pub $key: $type,)* }
    };
}

table! {
    Recipe {
        app: App,
        engine: Engine,
        launch: Launch,
        payload: Payload,
        matrix: Matrix,
        smoke: Smoke,
        gates: Gates,
        web: written::Web,
        toolchain: Toolchain,
        sign: Sign,
        credits: Vec<Credit>,
        cook: Vec<Cook>,
        components: Option<Components>,
        rows: BTreeMap<String, written::Row>,
        variants: BTreeMap<String, written::Variant>,
    }
}

table! {
    App {
        name: String,
        title: String,
        id: Option<String>,
        icon: Option<String>,
        publisher: Option<String>,
        description: Option<String>,
        copyright: Option<String>,
        build: u64,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        extras: Vec<String>,
    }
}

table! {
    Engine {
        package: String,
        bin: String,
        features: Vec<String>,
        default_features: bool,
        profile: String,
        system_packages: Vec<String>,
        env: BTreeMap<String, String>,
        downloads: BTreeMap<String, Download>,
    }
}

table! { Launch { args: Vec<String>, env: BTreeMap<String, String>, } }

table! {
    Payload {
        include: Vec<String>,
        exclude: Vec<String>,
        allow_ignored: Vec<String>,
        references: Vec<References>,
    }
}

table! { Matrix { rows: Vec<String>, layout: Layout, packages: Vec<Package>, require: Vec<String>, } }

table! {
    Smoke {
        kind: SmokeKind,
        scenario: Scenarios,
        report_variable: String,
        args: Vec<String>,
        stdout: Option<String>,
        fail_on: Vec<String>,
        timeout: u64,
    }
}

table! {
    Gates {
        glibc: String,
        engine_size: Size,
        first_download: Size,
        web_size: Size,
        libraries: Vec<String>,
        licenses: Option<Vec<String>>,
        deny_crates: Vec<String>,
        dependencies: Dependencies,
        require_markers: Vec<String>,
        forbid_markers: Vec<String>,
    }
}

table! {
    Toolchain {
        rust: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        rust_source: Option<written::RustSource>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        base: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        windows_sdk: Option<written::WindowsSdk>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        accept_microsoft_license: Option<bool>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        macos_sdk: Option<written::MacosSdk>,
        source_date_epoch: u64,
    }
}

/// `base` with the keys that `overrides` sets. Tables merge; a list or a value replaces.
pub fn apply_overrides<T: Serialize + DeserializeOwned>(base: &T, overrides: &impl Serialize) -> T {
    fn merge_json(base: &mut Value, overrides: Value) {
        match (base, overrides) {
            (_, Value::Null) => {}
            (Value::Object(base), Value::Object(overrides)) => {
                for (key, value) in overrides {
                    merge_json(base.entry(key).or_insert(Value::Null), value);
                }
            }
            (base, overrides) => *base = overrides,
        }
    }
    let mut merged = to_unredacted_json(base);
    merge_json(&mut merged, to_unredacted_json(overrides));
    serde_json::from_value(merged).expect("a written table has the keys and types of the resolved one")
}

impl Default for Gates {
    fn default() -> Self {
        Self {
            glibc: "2.31".into(),
            engine_size: Size(100_000_000),
            first_download: Size(8_000_000),
            web_size: Size(200_000_000),
            libraries: Vec::new(),
            licenses: None,
            deny_crates: Vec::new(),
            dependencies: Dependencies::Any,
            require_markers: Vec::new(),
            forbid_markers: Vec::new(),
        }
    }
}

impl Engine {
    /// The release build of a package's binary of the same name.
    pub fn from_package_name(name: &str) -> Self {
        Self {
            package: name.into(),
            bin: name.into(),
            features: Vec::new(),
            default_features: true,
            profile: "release".into(),
            system_packages: Vec::new(),
            env: BTreeMap::new(),
            downloads: BTreeMap::new(),
        }
    }

    /// Whether `package` is needed only at build time, and so is absent from a player's machine.
    pub fn is_build_tool(package: &str) -> bool {
        package.starts_with("libclang") || !(package.starts_with("lib") || package.ends_with("-dev"))
    }
}
