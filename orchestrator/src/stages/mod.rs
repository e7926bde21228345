//! The steps of a release. Each takes its part of the plan and the services that it names, and returns a value.

pub mod compile;
pub mod cook;
pub mod documents;
pub mod finalize;
pub mod gates;
pub mod locking;
pub mod notices;
pub mod package;
pub mod parity;
pub mod payload;
pub mod smoke;
pub mod web;
