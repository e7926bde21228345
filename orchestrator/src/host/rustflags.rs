//! The rustflags of a build, as far as they decide which `cfg` dependencies it has.
//!
//! The host's Cargo cannot be given the project's configuration: it would merge in the user's own, and flags such as
//! `-Z codegen-backend` make even `rustc --print=cfg` load code. So Cargo's precedence is applied here.

use super::capture_stdout;
use cargo_platform::{Cfg, CfgExpr};
use serde::Serialize;
use shipmatrix_model::{ErrorCode, Result};
use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

/// The `-C` options that change the output of `rustc --print=cfg`.
const CFG_CODEGEN_OPTIONS: [&str; 7] =
    ["target-feature", "target-cpu", "panic", "opt-level", "debug-assertions", "overflow-checks", "relocation-model"];

/// The `rustflags` keys of the project's Cargo configuration.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Rustflags {
    pub(super) build: Vec<String>,
    /// By target triple or `cfg(..)` expression.
    pub(super) by_target: BTreeMap<String, Vec<String>>,
}

pub(super) fn split_flags(flags: &str) -> Vec<String> {
    flags.split_whitespace().map(Into::into).collect()
}

impl Rustflags {
    /// The flags that set `cfg`s when `target` is built with the variables `env`. rustc runs in `directory`.
    pub fn resolve_cfg_flags(
        &self,
        target: &str,
        env: &BTreeMap<String, String>,
        directory: &Path,
    ) -> Result<Vec<String>> {
        let flags = keep_cfg_flags(&self.select_flags(target, env, None));
        if !self.by_target.keys().any(|key| key.starts_with("cfg(")) {
            return Ok(flags);
        }
        // As in Cargo, the `cfg(..)` tables are matched once, against the flags that apply without them.
        Ok(keep_cfg_flags(&self.select_flags(target, env, Some(&query_cfgs(target, &flags, directory)?))))
    }

    /// Cargo's four sources of flags are mutually exclusive: the first non-empty one is used.
    fn select_flags(&self, target: &str, env: &BTreeMap<String, String>, cfgs: Option<&[Cfg]>) -> Vec<String> {
        if let Some(encoded) = env.get("CARGO_ENCODED_RUSTFLAGS") {
            return encoded.split('\u{1f}').map(Into::into).collect();
        }
        if let Some(flags) = env.get("RUSTFLAGS") {
            return split_flags(flags);
        }
        let read_variable = |name: &str| env.get(name).map(|flags| split_flags(flags)).unwrap_or_default();
        let mut flags = self.by_target.get(target).cloned().unwrap_or_default();
        let target_name = target.to_uppercase().replace(['-', '.'], "_");
        flags.extend(read_variable(&format!("CARGO_TARGET_{target_name}_RUSTFLAGS")));
        let matching =
            self.by_target.iter().filter(|(key, _)| cfgs.is_some_and(|cfgs| CfgExpr::matches_key(key, cfgs)));
        flags.extend(matching.flat_map(|(_, flags)| flags.clone()));
        if flags.is_empty() {
            flags = [self.build.clone(), read_variable("CARGO_BUILD_RUSTFLAGS")].concat();
        }
        flags
    }
}

fn query_cfgs(target: &str, flags: &[String], directory: &Path) -> Result<Vec<Cfg>> {
    let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()));
    rustc.current_dir(directory).args(["--print=cfg", &format!("--target={target}")]).args(flags);
    let output = capture_stdout(&mut rustc, ErrorCode::CargoFailed)?;
    Ok(String::from_utf8_lossy(&output).lines().filter_map(|line| line.parse().ok()).collect())
}

/// An allowlist: each kept flag becomes one argument, and none names a file or a program.
fn keep_cfg_flags(flags: &[String]) -> Vec<String> {
    let (mut flags, mut kept) = (flags.iter().map(String::as_str), Vec::new());
    while let Some(flag) = flags.next() {
        let mut take_value = |name: &str, separator: &str| match flag.strip_prefix(name)? {
            "" => flags.next(),
            joined => joined.strip_prefix(separator),
        };
        if let Some(cfg) = take_value("--cfg", "=") {
            kept.push(format!("--cfg={cfg}"));
        } else if let Some(option) = take_value("-C", "").or_else(|| take_value("--codegen", "=")) {
            let name = option.split('=').next().unwrap_or_default().replace('_', "-");
            // The build drops `target-cpu=native` too.
            if CFG_CODEGEN_OPTIONS.contains(&name.as_str()) && !option.ends_with("=native") {
                kept.push(format!("-C{option}"));
            }
        } else if flag == "-O" {
            kept.push(flag.into());
        }
    }
    kept
}
