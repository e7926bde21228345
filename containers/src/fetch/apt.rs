//! Debian's packages, through apt-get.

use super::client::{Client, require_success};
use crate::runtime::ToolOutput;
use shipmatrix_model::{Error, ErrorCode, LayerRequest, Pin, Result};
use std::sync::PoisonError;

pub const SCRIPT: &str = include_str!("../../scripts/apt.sh");

const MIRROR_HINT: &str = "check the network; if the mirror no longer serves these packages, set SHIPMATRIX_DEBIAN_MIRROR \
    to one that archives them, build on the `sniper` base, or use a bundle from `shipmatrix vendor`";

pub fn resolve_pins(client: &Client, request: &LayerRequest, include_dependencies: bool) -> Result<Vec<Pin>> {
    let subcommand = if include_dependencies { "install" } else { "download" };
    // `--print-uris` omits files that are already downloaded.
    client.clear_downloads()?;
    let output = run_apt_get(client, request, &["--print-uris", subcommand], &request.wants)?;
    let message = format!("Debian {} cannot provide the packages of {}", request.platform, request.name);
    let hint = "check the names in `system-packages`: they are Debian 11's";
    let listing = require_success(output, ErrorCode::ResolveFailed, &message, hint)?;
    let parse_error = |line| Error::failed(ErrorCode::ResolveFailed, format!("cannot parse apt-get's output: {line}"));
    let lines = listing.lines().filter(|line| line.starts_with('\''));
    lines.map(|line| parse_uri_line(line).ok_or_else(|| parse_error(line))).collect()
}

pub fn download_packages(client: &Client, request: &LayerRequest, specs: &[String]) -> Result<String> {
    let message = format!("apt-get cannot fetch the packages of {}", request.name);
    require_success(run_apt_get(client, request, &["download"], specs)?, ErrorCode::FetchFailed, &message, MIRROR_HINT)
}

fn run_apt_get(client: &Client, request: &LayerRequest, options: &[&str], packages: &[String]) -> Result<ToolOutput> {
    let platform = &request.platform;
    let (suite, architecture) = platform.split_once('/').ok_or_else(|| {
        Error::input(ErrorCode::BadPin, format!("{platform:?} is not a Debian suite and architecture"))
    })?;
    let lock_updated = || client.store.updated_indexes.lock().unwrap_or_else(PoisonError::into_inner);
    if !lock_updated().contains(platform) {
        let output = client.run_script(SCRIPT, &[suite, architecture, "update"], &[])?;
        let message = format!("apt-get cannot fetch the index of Debian {platform}");
        require_success(output, ErrorCode::FetchFailed, &message, MIRROR_HINT)?;
        lock_updated().insert(platform.clone());
    }
    client.run_script(SCRIPT, &[&[suite, architecture], options].concat(), packages)
}

/// Parses `'URI' NAME_VERSION_ARCHITECTURE.deb SIZE SHA256:HEX`.
fn parse_uri_line(line: &str) -> Option<Pin> {
    let mut fields = line.rsplit(' ');
    let sha256 = fields.next()?.strip_prefix("SHA256:")?.parse().ok()?;
    let mut file_name = fields.nth(1)?.split('_');
    Some(Pin { name: file_name.next()?.into(), version: file_name.next()?.replace("%3a", ":"), sha256 })
}
