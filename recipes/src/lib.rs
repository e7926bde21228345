//! From a written recipe and Cargo's metadata to a `ReleasePlan`.

mod infer;
mod lock;
mod parse;
mod plan;

pub use infer::known_crates::match_known_crates;
pub use infer::starter::render_starter_recipe;
pub use infer::{Binary, CargoProject, list_binaries, resolve_recipe_without_cargo};
pub use lock::{check_lock_matches, read_lock, write_lock};
pub use parse::platform::PlatformSpec;
pub use parse::rows::{check_row_exists, expand_rows};
pub use parse::text::{parse_toml, read_optional_text, read_recipe, suggest_spelling};
pub use parse::toolchain::uses_rustup;
pub use parse::validate::{is_dotted_version, validate_recipe};
pub use plan::{APPLE_SDK_HINT, PlanInputs, plan_release, plan_smoke_tests};
