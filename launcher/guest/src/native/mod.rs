//! Every platform with a file system.

mod content;
mod crash;
mod export;
pub mod home;

pub use content::Content;
pub use home::Home;
pub use shipmatrix_payload::FileReader;
