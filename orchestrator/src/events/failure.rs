//! Why a row did not ship: a reason for MATRIX.json, and details for the terminal.

use super::text::sanitize_text;
use console::style;
use shipmatrix_model::record::{Reason, ReasonCode};
use shipmatrix_model::{Error, ErrorCode, RowId};
use std::path::{Path, PathBuf};

#[derive(Debug, Clone)]
pub struct Failure {
    /// Published in MATRIX.json, so it has no path or name of the host.
    pub reason: Reason,
    detail: String,
    hint: Option<String>,
    log: Option<PathBuf>,
}

impl Failure {
    pub fn new(code: ReasonCode, message: impl Into<String>) -> Self {
        Self { reason: Reason { code, message: message.into() }, detail: String::new(), hint: None, log: None }
    }

    /// The error's message is published only if it has no absolute path and no URL.
    pub fn from_error(code: ReasonCode, error: Error) -> Self {
        let mut words = error.message.split([' ', '\n', '`', '"', '\'', '(']);
        let has_host_detail = words.any(|word| word.contains("://") || Path::new(word).has_root());
        let failure = match has_host_detail || error.message.contains('\n') {
            true => Self::new(code, format!("stopped by the error `{}`", error.code)).with_detail(error.message),
            false => Self::new(code, error.message),
        };
        failure.with_hint(error.hint)
    }

    pub fn with_detail(self, detail: String) -> Self {
        Self { detail, ..self }
    }

    pub fn with_hint(self, hint: Option<impl Into<String>>) -> Self {
        Self { hint: hint.map(Into::into), ..self }
    }

    pub fn with_log(self, log: &Path) -> Self {
        Self { log: Some(log.into()), ..self }
    }

    /// For a log that was moved. `get_new_path` returns `None` if it was deleted.
    pub fn relocate_log(self, get_new_path: impl FnOnce(&Path) -> Option<PathBuf>) -> Self {
        Self { log: self.log.as_deref().and_then(get_new_path), ..self }
    }

    /// For a command that stops at this failure. `subject` is the step or row that failed.
    pub fn into_error(self, code: ErrorCode, subject: &RowId) -> Error {
        let lines = [self.reason.message, self.detail].into_iter();
        let lines = lines.chain(self.log.map(|log| format!("full log: {}", log.display())));
        let text = lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
        let mut error = Error::failed(code, format!("{subject}: {text}"));
        error.hint = self.hint;
        error
    }

    pub fn format_message(&self, row: &RowId, get_final_path: impl Fn(&Path) -> PathBuf) -> String {
        let heading = style(format!("error[{}]", self.reason.code)).red().bold().for_stderr();
        let mut text = format!("{heading}: {row}: {}\n", sanitize_text(&self.reason.message));
        text.extend(sanitize_text(&self.detail).lines().map(|line| format!("  {line}\n")));
        text.extend(self.hint.iter().map(|hint| format!("{}: {hint}\n", style("hint").cyan().bold().for_stderr())));
        text.extend(self.log.iter().map(|log| format!("full log: {}\n", get_final_path(log).display())));
        text
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::from_error(ReasonCode::BuildFailed, error)
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Error::from(error).into()
    }
}
