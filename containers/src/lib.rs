//! Pinned images without a registry, and the runtimes that run them.
//!
//! A `BuildSpec` lists the layers of a build, a [`Store`] pins them and assembles an [`Image`], and a [`Runtime`]
//! runs a [`Job`] in it. All calls block and are thread-safe. Imports go `smoke` → `fetch` → `runtime` → `image`.

mod definitions;
mod doctor;
mod fetch;
mod image;
mod json;
pub mod kits;
mod parallel;
mod runtime;
mod settings;
mod smoke;
mod spec;
pub mod toolchain;
mod tools;
pub mod tracer;

pub use definitions::create_sandbox_request;
pub use doctor::HostCheck;
pub use fetch::{Store, http};
pub use image::{Image, MOUNT_POINTS};
pub use runtime::{Job, Mount, Outcome, Runtime, ToolOutput};
pub use settings::{RuntimeChoice, Settings, open_user_cache};
pub use shipmatrix_model::Runner;
pub use smoke::{PAGE_ERROR_PREFIX, SmokeCommand, SmokeEnvironment, WindowCheck, WindowEnvironment, WindowTestResult};
pub use spec::{HOST_TARGET, list_layer_requests};
pub use tools::{Tools, report_skipped_check};
