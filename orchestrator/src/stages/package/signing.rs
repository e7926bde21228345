//! The signing hook: the one command of a recipe that runs on the host, and only under `--sign`.

use shipmatrix_cache::files;
use shipmatrix_export_core as export_core;
use shipmatrix_model::RowId;
use shipmatrix_model::recipe::written::Sign;
use shipmatrix_model::{Error, ErrorCode, Result, Row};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

/// What any program needs to start; the hook gets no other variable of the host.
const INHERITED_VARIABLES: [&str; 5] = ["PATH", "HOME", "LANG", "SystemRoot", "USERPROFILE"];

pub enum Signing {
    Off,
    Hooks {
        commands: Sign,
        secrets: BTreeMap<String, String>,
        project: PathBuf,
    },
    /// Reattaches the detached signatures in this release.
    Reattach {
        release: PathBuf,
        rows: Vec<RowId>,
    },
}

impl Signing {
    pub fn from_hooks(commands: &Sign, project: &Path) -> Result<Self> {
        if commands.windows.is_none() && commands.macos.is_none() {
            return Err(Error::input(ErrorCode::NoSigner, "--sign was given, but the recipe has no signing hook")
                .with_hint("set `[sign] windows` or `[sign] macos`"));
        }
        let secret = |name: &String| match env::var(name) {
            Ok(value) if !value.is_empty() => Ok((name.clone(), value)),
            _ => Err(Error::input(ErrorCode::NoSigner, format!("`[sign] env` names {name}, which is not set"))),
        };
        let secrets = commands.env.iter().flatten().map(secret).collect::<Result<_>>()?;
        Ok(Self::Hooks { commands: commands.clone(), secrets, project: project.into() })
    }

    fn find_command(&self, row: &Row) -> Option<&Vec<String>> {
        match self {
            Self::Hooks { commands, .. } => commands.find_hook(row.os),
            _ => None,
        }
    }

    pub fn applies_to(&self, row: &Row) -> bool {
        self.find_command(row).is_some() || matches!(self, Self::Reattach { rows, .. } if rows.contains(&row.id))
    }

    pub fn to_export_signing<'a>(&'a self, row: &Row, hook: export_core::Signer<'a>) -> export_core::Signing<'a> {
        match self {
            _ if !self.applies_to(row) => export_core::Signing::None,
            Self::Reattach { release, .. } => export_core::Signing::Reattach(release),
            _ => export_core::Signing::Hook(hook),
        }
    }

    /// Signs a file with the row's command, whose output goes to a log in `log_directory`.
    pub fn create_signer<'a>(
        &'a self,
        row: &'a Row,
        log_directory: &'a Path,
    ) -> impl Fn(&Path) -> Result<()> + Sync + 'a {
        move |file| match (self, self.find_command(row)) {
            (Self::Hooks { secrets, project, .. }, Some(command)) => {
                run_signer(command, file, secrets, project, &log_directory.join("sign.log"))
            }
            _ => Ok(()),
        }
    }
}

fn run_signer(
    command: &[String],
    file: &Path,
    secrets: &BTreeMap<String, String>,
    project: &Path,
    log: &Path,
) -> Result<()> {
    let program = if command[0].contains('/') { project.join(&command[0]) } else { command[0].clone().into() };
    let output = Command::new(program)
        .args(command[1..].iter().map(|argument| argument.replace("{file}", &file.to_string_lossy())))
        .current_dir(project)
        .env_clear()
        .envs(INHERITED_VARIABLES.iter().filter_map(|name| Some((name, env::var_os(name)?))))
        .envs(secrets)
        .stdin(Stdio::null())
        .output()
        .map_err(|cause| {
            Error::failed(ErrorCode::SignFailed, format!("cannot run the signer: {cause}"))
                .with_hint(format!("it is `{}`", command[0]))
        })?;
    let output_text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let output_text =
        secrets.iter().fold(output_text, |text, (name, secret)| text.replace(secret, &format!("${name}")));
    files::write_atomically(log, fs::read_to_string(log).unwrap_or_default() + &output_text)?;
    if output.status.success() {
        return Ok(());
    }
    Err(Error::failed(ErrorCode::SignFailed, format!("the signer exited with {}", output.status))
        .with_hint(format!("it printed: {}", output_text.trim_end())))
}
