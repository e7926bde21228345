//! The recipe's `[web]` table, checked against the content.

use crate::source::PathPatterns;
use shipmatrix_export_core::{Content, ContentFile, Web};
use shipmatrix_model::recipe::written::Compression;
use shipmatrix_model::{Error, ErrorCode, Result, Row};
use std::collections::BTreeSet;

/// A web row's export before its wasm is known. `page` is the file of `[web] page`.
pub fn create_web_settings(row: &Row, content: &Content, page: Option<ContentFile>) -> Result<Web> {
    let recipe = &row.web;
    let mut preload = BTreeSet::new();
    for pattern in recipe.preload.iter().flatten() {
        let patterns = PathPatterns::new(std::slice::from_ref(pattern))?;
        let mut matching = content.get_files().iter().filter(|file| patterns.is_match(&file.path)).peekable();
        if matching.peek().is_none() {
            let message = format!("[web] preload has `{pattern}`, which matches no file of the payload of {}", row.id);
            return Err(Error::input(ErrorCode::BadRecipe, message));
        }
        preload.extend(matching.map(|file| file.path.clone()));
    }
    let has_compression = |kind| recipe.compress.iter().flatten().any(|configured| *configured == kind);
    Ok(Web {
        page,
        preload: recipe.preload.is_some().then_some(preload),
        needs: recipe.needs.iter().flatten().map(ToString::to_string).collect(),
        canvas: recipe.canvas.clone(),
        gzip: has_compression(Compression::Gzip),
        brotli: has_compression(Compression::Brotli),
        ..Web::default()
    })
}
