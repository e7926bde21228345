//! Layer definitions and default pins, embedded from `images/`.

use serde::{Deserialize, Serialize};
use shipmatrix_model::{Error, ErrorCode, LayerPins, LayerRequest, Origin, Result, compute_cache_key};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

/// The bubblewrap layer, fetched for the sandbox when the host has no `bwrap`.
pub fn create_sandbox_request() -> LayerRequest {
    create_request("bubblewrap", &[])
}

/// Requests the packages of the definition `kind`, plus `extra_packages`.
pub(crate) fn create_request(kind: &str, extra_packages: &[String]) -> LayerRequest {
    let definition = &DEFINITIONS.layers[kind];
    let names: BTreeSet<&String> = definition.wants.iter().chain(extra_packages).collect();
    LayerRequest {
        name: if extra_packages.is_empty() { kind.into() } else { format!("{kind}-{:.10}", compute_cache_key(&names)) },
        origin: definition.origin.clone(),
        platform: definition.platform.clone(),
        wants: names.into_iter().cloned().collect(),
    }
}

/// `images/layers.toml` documents the fields.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub(crate) struct Definition {
    origin: Origin,
    platform: String,
    #[serde(default)]
    wants: Vec<String>,
    dependencies: Option<bool>,
    #[serde(default)]
    pub prefix: String,
    #[serde(default)]
    only: Vec<String>,
    #[serde(default)]
    omit: Vec<String>,
    #[serde(default)]
    pub links: BTreeMap<String, String>,
    #[serde(default)]
    pub wine_builtins: BTreeMap<String, String>,
    #[serde(default, skip_serializing, rename = "marks")]
    pub required_paths: Vec<String>,
}

impl Definition {
    pub fn from_request(request: &LayerRequest) -> Result<&'static Self> {
        let is_kind = |kind: &str| {
            request.name.strip_prefix(kind).is_some_and(|suffix| suffix.is_empty() || suffix.starts_with('-'))
        };
        // In reverse, so that the longer of two matching kinds is selected.
        let entry = DEFINITIONS.layers.iter().rev().find(|(kind, _)| is_kind(kind));
        entry.map(|(_, definition)| definition).ok_or_else(|| {
            Error::input(ErrorCode::BadPin, format!("this version of shipmatrix has no layer named {:?}", request.name))
                .with_hint("run `shipmatrix lock --update`")
        })
    }

    pub fn includes_dependencies(&self) -> bool {
        self.dependencies.unwrap_or(true)
    }

    /// Returns `path` if it passes the `only` and `omit` filters.
    pub fn filter_path(&self, path: &str) -> Option<String> {
        let matches_any = |prefixes: &[String]| prefixes.iter().any(|prefix| path.starts_with(prefix));
        ((self.only.is_empty() || matches_any(&self.only)) && !matches_any(&self.omit)).then(|| path.into())
    }

    /// Whether packages are unpacked unfiltered at the root, so that higher layers can skip them.
    pub fn installs_whole_packages(&self) -> bool {
        self.origin != Origin::Registry
            && self.prefix.is_empty()
            && self.only.is_empty()
            && self.omit == DEFINITIONS.omit_everywhere
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Definitions {
    omit_everywhere: Vec<String>,
    layers: BTreeMap<String, Definition>,
}

static DEFINITIONS: LazyLock<Definitions> = LazyLock::new(|| {
    let mut file: Definitions = toml::from_str(include_str!("../images/layers.toml")).expect("layers.toml is valid");
    file.layers.values_mut().for_each(|definition| definition.omit.extend_from_slice(&file.omit_everywhere));
    file
});

/// Looks up `request` in the pins embedded in the binary.
pub(crate) fn find_default_pins(request: &LayerRequest) -> Option<LayerPins> {
    #[derive(Deserialize)]
    struct PinsFile {
        layers: Vec<LayerPins>,
    }
    static PINS: LazyLock<PinsFile> = LazyLock::new(|| {
        toml::from_str(include_str!("../images/default-pins.toml")).expect("default-pins.toml is valid")
    });
    PINS.layers.iter().find(|layer| layer.request == *request).cloned()
}
