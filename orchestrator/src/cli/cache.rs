use super::output::{format_table, print_json, print_line};
use crate::workflows::services::read_cache_limit;
use serde_json::json;
use shipmatrix_containers::open_user_cache;
use shipmatrix_model::{Result, Size};
use std::{collections::BTreeMap, process::ExitCode};

/// Show the size of the cache, or prune it
#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Remove what was used least recently; what a running build has used stays
    Prune {
        /// The size to prune to, such as 5GB, or 0 [default: $SHIPMATRIX_CACHE_LIMIT, else 30GB]
        #[arg(long, value_name = "SIZE")]
        to: Option<Size>,
    },
}

pub fn run_command(arguments: Arguments, as_json: bool) -> Result<ExitCode> {
    let (cache, limit) = (open_user_cache()?, read_cache_limit()?);
    let freed = arguments.action.map(|Action::Prune { to }| cache.prune(to.unwrap_or(limit).0)).transpose()?;
    let mut buckets: BTreeMap<String, u64> = BTreeMap::new();
    for entry in cache.list_entries() {
        *buckets.entry(entry.bucket).or_default() += entry.size;
    }
    let size = buckets.values().sum();
    if as_json {
        print_json(
            &json!({"folder": cache.get_root().to_string_lossy(), "size": size, "limit": limit.0, "freed": freed, "buckets": buckets}),
        );
        return Ok(ExitCode::SUCCESS);
    }
    print_line(format_table(
        &["Bucket", "Size"],
        buckets.into_iter().map(|(name, size)| vec![name, Size(size).to_string()]),
    ));
    let freed = freed.map(|freed| format!("; {} freed", Size(freed))).unwrap_or_default();
    print_line(format_args!("\n{} holds {}, of at most {limit}{freed}", cache.get_root().display(), Size(size)));
    Ok(ExitCode::SUCCESS)
}
