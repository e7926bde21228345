//! The pipeline file of a CI service, for a project's rows.

mod render;

use shipmatrix_cache::files;
use shipmatrix_model::paths::get_relative_path;
use shipmatrix_model::recipe::Recipe;
use shipmatrix_model::text::normalize_text;
use shipmatrix_model::{Error, ErrorCode, Result, Row};
use shipmatrix_recipes::read_optional_text;
use std::path::{Path, PathBuf};

const HEADER: &str = "# Written by `shipmatrix ci`. Do not edit it: change the recipe, and run that again.\n";
/// Starts the line that stores `--install`.
const INSTALL_PREFIX: &str = "# install: ";
const DEFAULT_INSTALL_COMMAND: &str =
    concat!("cargo install shipmatrix --locked --version ", env!("CARGO_PKG_VERSION"));
const GITLAB_FILE: &str = ".gitlab/shipmatrix.yml";
/// The project's own pipeline, which includes `GITLAB_FILE`.
const GITLAB_MAIN_FILE: &str = ".gitlab-ci.yml";

#[derive(Clone, Copy, PartialEq)]
pub enum Service {
    Github,
    Gitlab,
}

pub struct Pipeline {
    pub path: PathBuf,
    text: String,
    stored_text: Option<String>,
    gitlab_main_path: Option<PathBuf>,
}

impl Pipeline {
    /// `install_command` installs shipmatrix on a runner. It defaults to the one in the stored pipeline.
    pub fn new(
        service: Service,
        recipe: &Recipe,
        rows: &[Row],
        repository_root: &Path,
        project_directory: &Path,
        install_command: Option<&str>,
    ) -> Result<Self> {
        let (name, template) = match service {
            Service::Github => (".github/workflows/shipmatrix.yml", include_str!("github.yml.jinja")),
            Service::Gitlab => (GITLAB_FILE, include_str!("gitlab.yml.jinja")),
        };
        let path = repository_root.join(name);
        let stored_text = read_optional_text(&path)?.as_deref().map(normalize_text);
        let stored_command = stored_text.as_deref().and_then(|text| text.lines().nth(1)?.strip_prefix(INSTALL_PREFIX));
        let install_command = install_command.or(stored_command).map(str::trim).filter(|command| !command.is_empty());
        let directory = get_relative_path(project_directory, repository_root)?;
        let directory = if directory.is_empty() { "." } else { &directory };
        let create_error = |message: &str| Error::input(ErrorCode::BadPipeline, message);
        // Both services expand `$` before any quoting applies.
        if directory.contains('$') || !is_single_line(directory) {
            return Err(create_error(&format!(
                "the project directory `{directory}` contains `$` or a control character"
            )));
        }
        if install_command.is_some_and(|command| !is_single_line(command)) {
            return Err(create_error("--install must be one line").with_hint("put the commands in a script"));
        }
        // GitHub's template has these names unquoted, in expressions.
        let mut secret_names = recipe.sign.env.iter().flatten().filter(|_| service == Service::Github);
        if let Some(name) = secret_names.find(|name| !is_identifier(name)) {
            return Err(create_error(&format!(
                "`[sign] env` has `{name}`, but the name of a secret must match `[A-Za-z_][A-Za-z0-9_]*`"
            )));
        }
        let command = install_command.unwrap_or(DEFAULT_INSTALL_COMMAND);
        let body = render::render_pipeline(template, recipe, rows, directory, command);
        let install_line = install_command.map(|command| format!("{INSTALL_PREFIX}{command}\n")).unwrap_or_default();
        let gitlab_main_path = (service == Service::Gitlab).then(|| repository_root.join(GITLAB_MAIN_FILE));
        Ok(Self { text: format!("{HEADER}{install_line}{body}"), path, stored_text, gitlab_main_path })
    }

    pub fn is_current(&self) -> bool {
        self.stored_text.as_ref() == Some(&self.text)
    }

    /// Returns any step that the user must take for the service to find the file.
    pub fn write_files(&self) -> Result<Option<String>> {
        if self.stored_text.as_ref().is_some_and(|text| !text.starts_with(HEADER)) {
            let message = format!("{} exists and lacks the header that shipmatrix generates", self.path.display());
            return Err(Error::input(ErrorCode::OutNotOurs, message).with_hint("rename that file"));
        }
        files::write_atomically(&self.path, &self.text)?;
        let Some(main_path) = &self.gitlab_main_path else { return Ok(None) };
        let include = format!("include:\n  - local: {GITLAB_FILE}\n");
        match read_optional_text(main_path)? {
            None => files::write_atomically(main_path, include).map(|()| None),
            Some(text) => {
                let mut uncommented_lines = text.lines().filter_map(|line| line.split('#').next());
                let is_included = uncommented_lines.any(|line| line.contains(GITLAB_FILE));
                Ok((!is_included).then(|| format!("add this to {GITLAB_MAIN_FILE}:\n{include}")))
            }
        }
    }
}

/// YAML also ends a line at U+2028 and U+2029.
fn is_single_line(text: &str) -> bool {
    !text.contains(|character: char| character.is_control() || ['\u{2028}', '\u{2029}'].contains(&character))
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|character: char| !character.is_ascii_digit())
        && name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_')
}
