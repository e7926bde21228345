#[path = "../../../../export-core/payload/tests/payload/draft.rs"]
mod draft;
mod engine;
mod exported;
mod scenarios;
