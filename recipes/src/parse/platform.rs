//! The built-in platforms, read from `data/platforms.toml`, and those that a recipe adds.

use serde::Deserialize;
use shipmatrix_model::plan::Product;
use shipmatrix_model::{Error, ErrorCode, Os, Result, Runner};
use std::sync::LazyLock;

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct PlatformSpec {
    pub id: String,
    pub os: Os,
    pub targets: Vec<String>,
    pub product: Product,
    pub zig: bool,
    pub runner: Option<Runner>,
    #[serde(default)]
    pub no_runner_reason: String,
    pub default: bool,
}

impl PlatformSpec {
    pub fn list_built_in() -> &'static [Self] {
        #[derive(Deserialize)]
        struct Table {
            platform: Vec<PlatformSpec>,
        }
        static TABLE: LazyLock<Table> = LazyLock::new(|| {
            toml::from_str(include_str!("../../data/platforms.toml")).expect("platforms.toml is valid")
        });
        &TABLE.platform
    }

    pub fn find_built_in(id: &str) -> Option<&'static Self> {
        Self::list_built_in().iter().find(|platform| platform.id == id)
    }

    /// A row that the recipe defines. Its target determines its system and its runner.
    pub fn from_targets(id: &str, targets: &[String]) -> Result<Self> {
        let components: Vec<_> = targets.iter().flat_map(|target| target.split('-')).collect();
        let (os, runner) = match components[..] {
            ["x86_64", "unknown", "linux", "gnu" | "musl"] => (Os::Linux, Some(Runner::Native)),
            ["aarch64", "unknown", "linux", "gnu" | "musl"] => (Os::Linux, Some(Runner::Qemu)),
            ["x86_64", "pc", "windows", "msvc" | "gnu" | "gnullvm"] => (Os::Windows, Some(Runner::Wine)),
            ["x86_64" | "aarch64", "apple", "darwin"] => (Os::Macos, None),
            _ => {
                return Err(Error::input(
                    ErrorCode::BadRecipe,
                    format!("row `{id}` cannot be for `{}`", targets.join(", ")),
                )
                .with_hint(
                    "a row of your from_targets has one target: Linux (gnu or musl) or macOS on x86_64 or aarch64, \
                         or Windows on x86_64",
                ));
            }
        };
        let zig = !Self::list_built_in().iter().any(|platform| platform.targets == targets && !platform.zig);
        let built_in =
            Self::list_built_in().iter().find(|platform| platform.os == os).expect("every system has a built-in row");
        Ok(Self { id: id.into(), targets: targets.into(), zig, runner, default: false, ..built_in.clone() })
    }

    /// Whether a built-in row has this target, which implies that conda-forge has its standard library.
    pub fn is_built_in_target(target: &String) -> bool {
        Self::list_built_in().iter().any(|platform| platform.targets.contains(target))
    }
}
