//! The real launcher, with shell scripts for engines. The Windows launcher is tested under Wine, end to end.
#![cfg(unix)]

mod arguments;
#[path = "../../../export-core/payload/tests/payload/draft.rs"]
mod draft;
mod faults;
mod layouts;
mod model;
mod previous_release;
mod pruning;
mod repair;
mod saves;
mod standalone;
mod startup;
mod support;
