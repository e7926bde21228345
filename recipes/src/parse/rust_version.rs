//! Infers the Rust version of a project whose recipe has no `[toolchain] rust`.

use crate::{parse_toml, read_optional_text};
use cargo_metadata::semver::Version;
use serde::Deserialize;
use shipmatrix_model::{Error, ErrorCode, Result};
use std::path::Path;

/// A toolchain file's pin, else `default`, raised to `minimum` (the package's `rust-version`).
pub fn infer_rust_version(
    project: &Path,
    workspace: &Path,
    minimum: Option<&Version>,
    default: &str,
) -> Result<String> {
    for directory in project.ancestors().take_while(|directory| directory.starts_with(workspace)) {
        let Some(pinned) = read_pinned_channel(directory)? else { continue };
        let channel = parse_channel(&pinned).ok_or_else(|| {
            let message =
                format!("the toolchain file in {} pins `{pinned}`, which is not a Rust release", directory.display());
            Error::input(ErrorCode::UnsupportedRust, message)
                .with_hint("set `[toolchain] rust` to a version or a channel")
        })?;
        if channel == "stable" {
            break;
        }
        return Ok(channel.into());
    }
    let default = Version::parse(default).expect("the default Rust is a full version");
    Ok(minimum.map_or(&default, |minimum| minimum.max(&default)).to_string())
}

/// `1.94` or `1.94.0`.
pub fn is_version_number(rust: &str) -> bool {
    matches!(rust.split('.').count(), 2 | 3) && rust.split('.').all(|part| part.parse::<u16>().is_ok())
}

/// A rustup toolchain's name, `<channel>[-<date>][-<host>]`, without the host.
pub fn parse_channel(toolchain: &str) -> Option<&str> {
    let hosts = ["-x86_64-", "-aarch64-", "-i686-"];
    let channel = &toolchain[..hosts.iter().find_map(|host| toolchain.find(host)).unwrap_or(toolchain.len())];
    let is_date = |date: &str| date.replace(|character: char| character.is_ascii_digit(), "0") == "0000-00-00";
    let name = channel.split_once('-').filter(|(_, date)| is_date(date)).map_or(channel, |(name, _)| name);
    (is_version_number(channel) || ["stable", "beta", "nightly"].contains(&name)).then_some(channel)
}

fn read_pinned_channel(directory: &Path) -> Result<Option<String>> {
    #[derive(Deserialize)]
    struct File {
        toolchain: Toolchain,
    }
    #[derive(Deserialize)]
    struct Toolchain {
        channel: Option<String>,
    }
    // rustup prefers the older name, which may contain the bare channel.
    for path in ["rust-toolchain", "rust-toolchain.toml"].map(|name| directory.join(name)) {
        match read_optional_text(&path)? {
            Some(text) if !text.contains('=') => return Ok(Some(text.trim().into())),
            Some(text) => return Ok(parse_toml::<File>(&text, &path, ErrorCode::BadToolchainFile)?.toolchain.channel),
            None => {}
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn channel_excludes_the_host_triple() {
        assert_eq!(parse_channel("1.94"), Some("1.94"));
        assert_eq!(parse_channel("1.94.0-aarch64-apple-darwin"), Some("1.94.0"));
        assert_eq!(parse_channel("nightly-2026-05-20-x86_64-pc-windows-msvc"), Some("nightly-2026-05-20"));
        for unknown in ["", "1", "esp", "nightly-yesterday", "nightly-2026-5-20", "../nightly"] {
            assert_eq!(parse_channel(unknown), None, "{unknown}");
        }
    }
}
