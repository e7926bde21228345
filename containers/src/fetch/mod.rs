//! Resolves and downloads package files, and assembles images and runtimes from them.

pub mod apt;
pub mod client;
mod conda;
mod directory;
pub mod http;
mod images;
mod installers;
mod microsoft;
mod packages;
mod registry;
mod runtimes;
mod rustup;
mod store;

pub use store::Store;
