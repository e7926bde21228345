//! The project's `.cargo/config.toml`. Only its crate source settings are passed to the host's Cargo.

use super::rustflags::{Rustflags, split_flags};
use shipmatrix_model::{Error, ErrorCode, Result};
use shipmatrix_recipes::{parse_toml, read_optional_text};
use std::path::{Path, PathBuf};
use toml::{Table, Value};

/// Keys whose value is a path relative to the directory that contains `.cargo`.
const PATH_KEYS: [&str; 3] = ["directory", "local-registry", "path"];

/// One value of a configuration file, with its key path.
struct Setting {
    keys: Vec<String>,
    value: Value,
    file: PathBuf,
    base: PathBuf,
}

/// Every setting from `root` down to `project`; later ones take precedence.
fn read_settings(project: &Path, root: &Path) -> Result<Vec<Setting>> {
    let mut settings = Vec::new();
    let directories: Vec<_> = project.ancestors().take_while(|directory| directory.starts_with(root)).collect();
    for base in directories.into_iter().rev() {
        // Where both exist, Cargo reads only the name without an extension.
        let path =
            [".cargo/config", ".cargo/config.toml"].map(|name| base.join(name)).into_iter().find(|path| path.is_file());
        settings.extend(path.map(|path| read_file_settings(&path, base, 0)).transpose()?.unwrap_or_default());
    }
    Ok(settings)
}

/// The settings of the files that `path` includes, then its own.
fn read_file_settings(path: &Path, base: &Path, include_depth: usize) -> Result<Vec<Setting>> {
    const MAX_INCLUDE_DEPTH: usize = 32;
    if include_depth > MAX_INCLUDE_DEPTH {
        return Err(Error::input(ErrorCode::BadCargoConfig, format!("`include` forms a cycle at {}", path.display())));
    }
    let mut table = read_config_table(path)?;
    let mut settings = Vec::new();
    for include in table.remove("include").iter().filter_map(Value::as_array).flatten() {
        let name = include.get("path").unwrap_or(include).as_str();
        // The build reports a missing file, unless it is optional.
        if let Some(included) = name.and_then(|name| path.with_file_name(name).canonicalize().ok()) {
            settings.extend(read_file_settings(
                &included,
                included.ancestors().nth(2).unwrap_or(base),
                include_depth + 1,
            )?);
        }
    }
    flatten_value(Vec::new(), Value::Table(table), &mut |keys, value| {
        settings.push(Setting { keys, value, file: path.into(), base: base.into() });
    });
    Ok(settings)
}

fn read_config_table(path: &Path) -> Result<Table> {
    parse_toml(&read_optional_text(path)?.unwrap_or_default(), path, ErrorCode::BadCargoConfig)
}

fn flatten_value(keys: Vec<String>, value: Value, visit: &mut impl FnMut(Vec<String>, Value)) {
    match value {
        Value::Table(table) => {
            table.into_iter().for_each(|(key, inner)| flatten_value([&keys[..], &[key]].concat(), inner, visit));
        }
        value => visit(keys, value),
    }
}

impl Setting {
    fn get_keys(&self) -> Vec<&str> {
        self.keys.iter().map(String::as_str).collect()
    }

    /// The value for `cargo --config`.
    fn to_argument(&self) -> String {
        let value = match (&self.value, self.keys.last()) {
            (Value::String(path), Some(key)) if PATH_KEYS.contains(&key.as_str()) => {
                Value::from(self.base.join(path).display().to_string())
            }
            (value, _) => value.clone(),
        };
        let keys: Vec<_> = self.keys.iter().map(|key| Value::from(key.as_str()).to_string()).collect();
        format!("{}={value}", keys.join("."))
    }
}

/// Source replacements, registry indexes and patches. None of these can name a program.
fn to_source_arguments(settings: Vec<Setting>) -> Vec<String> {
    let is_source_setting =
        |setting: &&Setting| matches!(setting.get_keys()[..], ["source" | "patch", ..] | ["registries", _, "index"]);
    settings.iter().filter(is_source_setting).map(Setting::to_argument).collect()
}

pub fn read_source_arguments(project: &Path) -> Result<Vec<String>> {
    read_settings(project, Path::new("")).map(to_source_arguments)
}

pub fn read_source_arguments_from(file: &Path) -> Result<Vec<String>> {
    read_file_settings(file, file.parent().expect("a file has a parent"), 0).map(to_source_arguments)
}

/// The rustflags that apply in `project`, from the configuration files for which `is_source` is true.
pub fn read_rustflags(project: &Path, is_source: impl Fn(&Path) -> Result<bool>) -> Result<Rustflags> {
    let mut rustflags = Rustflags::default();
    for setting in read_settings(project, Path::new(""))? {
        let flags = match setting.get_keys()[..] {
            ["build", "rustflags"] if is_source(&setting.file)? => &mut rustflags.build,
            ["target", target, "rustflags"] if is_source(&setting.file)? => {
                rustflags.by_target.entry(target.into()).or_default()
            }
            _ => continue,
        };
        // Across files, Cargo appends arrays and replaces strings.
        match &setting.value {
            Value::Array(values) => flags.extend(values.iter().filter_map(Value::as_str).map(String::from)),
            value => *flags = split_flags(value.as_str().unwrap_or_default()),
        }
    }
    Ok(rustflags)
}

/// The index of each private registry in the user's own configuration, by name; no token.
pub fn read_user_registries() -> Result<Table> {
    let cargo_home = std::env::var_os("CARGO_HOME").map(PathBuf::from);
    let mut indexes = Table::new();
    if let Some(home) = cargo_home.or_else(|| Some(std::env::home_dir()?.join(".cargo"))) {
        let config = read_config_table(&home.join("config.toml"))?;
        for (name, registry) in config.get("registries").and_then(Value::as_table).into_iter().flatten() {
            indexes.extend(registry.get("index").map(|index| (name.clone(), index.clone())));
        }
    }
    for (variable, index) in std::env::vars_os() {
        let (Some(variable), Some(index)) = (variable.to_str(), index.to_str()) else { continue };
        if let Some(name) = variable.strip_prefix("CARGO_REGISTRIES_").and_then(|rest| rest.strip_suffix("_INDEX")) {
            indexes.insert(name.to_lowercase().replace('_', "-"), index.into());
        }
    }
    Ok(indexes)
}

/// The project's host-specific settings, which a build overrides.
pub fn list_host_only_settings(project: &Path, root: &Path) -> Result<Vec<String>> {
    let is_host_only = |setting: &&Setting| match setting.get_keys()[..] {
        ["build", "rustc-wrapper" | "rustc-workspace-wrapper"] | ["target", _, "linker"] => true,
        [.., "rustflags"] => {
            ["target-cpu=native", "-fuse-ld", "linker="].iter().any(|flag| setting.value.to_string().contains(flag))
        }
        _ => false,
    };
    Ok(read_settings(project, root)?.iter().filter(is_host_only).map(|setting| setting.keys.join(".")).collect())
}
