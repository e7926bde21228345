//! The license and author of each asset, from the recipe or from REUSE-style `.license` sidecar files.

use super::components::{is_license_file, read_normalized_text};
use crate::source::{PathPatterns, Source};
use serde::Serialize;
use shipmatrix_model::credentials::redact_text;
use shipmatrix_model::paths::get_file_name;
use shipmatrix_model::recipe::written::Credit;
use shipmatrix_model::{Error, ErrorCode, Result};
use std::collections::BTreeMap;

const SIDECAR_SUFFIX: &str = ".license";

#[derive(Debug, Clone, Serialize)]
pub struct AssetCredit {
    pub path: String,
    pub license: Option<String>,
    pub author: Option<String>,
    pub source: Option<String>,
}

/// A credit for every asset in `files`. A sidecar overrides `recipe_credits`, and a later credit an earlier one.
pub fn collect_asset_credits<'a>(
    recipe_credits: &'a [Credit],
    files: BTreeMap<&'a String, &'a String>,
    source: &'a Source,
) -> Result<impl Iterator<Item = AssetCredit>> {
    let mut patterns = Vec::new();
    for credit in recipe_credits {
        let matcher = PathPatterns::new(&credit.files)?;
        if !files.keys().any(|path| matcher.is_match(path)) {
            let message = format!("[[credits]] names {}, which is not in the payload", credit.files.join(", "));
            return Err(Error::input(ErrorCode::BadRecipe, message));
        }
        patterns.push((matcher, credit));
    }
    let create_credit = move |(path, source_path): (&String, &String)| {
        let credit = patterns.iter().rfind(|(matcher, _)| matcher.is_match(path)).map(|(_, credit)| *credit);
        let sidecar = format!("{source_path}{SIDECAR_SUFFIX}");
        let sidecar = source
            .get_file_metadata(&sidecar)
            .map(|_| read_normalized_text(&source.get_disk_path(&sidecar)))
            .unwrap_or_default();
        let read_tag = |tag: &str, separator: &str| {
            let values: Vec<_> = sidecar.lines().filter_map(|line| Some(line.split_once(tag)?.1.trim())).collect();
            (!values.is_empty()).then(|| values.join(separator))
        };
        AssetCredit {
            path: path.clone(),
            license: read_tag("SPDX-License-Identifier:", " AND ").or_else(|| Some(credit?.license.clone())),
            author: read_tag("SPDX-FileCopyrightText:", ", ").or_else(|| credit?.author.clone()),
            source: read_tag("Source:", ", ").or_else(|| credit?.source.clone()).map(|url| redact_text(&url).into()),
        }
    };
    let is_asset =
        |(path, _): &(&String, &String)| !path.ends_with(SIDECAR_SUFFIX) && !is_license_file(get_file_name(path));
    Ok(files.into_iter().filter(is_asset).map(create_credit))
}
