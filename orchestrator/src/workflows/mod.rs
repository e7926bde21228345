//! One function for each command: it runs stages in order, and returns a value for `cli` to print.

pub mod build;
pub mod ci;
pub mod doctor;
pub mod export;
pub mod inspect;
pub mod project;
pub mod publish;
pub mod release;
pub mod reproduce;
pub mod services;
pub mod shards;
pub mod sign;
pub mod vendor;
pub mod verify;
pub mod version;
