//! The web platform, where the exported page provides content and storage.

mod content;
mod home;
pub mod host;

pub use content::{Content, FileReader};
pub use home::Home;
