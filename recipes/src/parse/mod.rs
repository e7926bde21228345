//! Reads a recipe, checks its rules, and expands it into rows.

pub mod platform;
pub mod rows;
pub mod rust_version;
pub mod text;
pub mod toolchain;
pub mod validate;
