//! The README in each archive.

use super::packager::PackageContext;
use shipmatrix_model::text::collapse_whitespace;
use shipmatrix_model::{Layout, Os};
use shipmatrix_payload::NOTICES;

pub const FILE_NAME: &str = "README.txt";

/// `start` is what the player opens.
pub fn render_readme(context: &PackageContext, start: &str) -> String {
    let (export, app) = (context.export, context.export.app);
    let mut paragraphs = vec![format!("{} {}", collapse_whitespace(&app.title), app.version)];
    paragraphs.extend(app.description.as_deref().map(collapse_whitespace));
    paragraphs.push(format!("To start, open {start}"));
    if export.os == Os::Macos {
        let advice = "If macOS cannot verify the app, allow it under Privacy & Security in System Settings.";
        paragraphs.push(advice.into());
    }
    let is_single = export.layout == Layout::Single && context.formats.executable_suffix.is_some();
    if context.has_launcher {
        let (home, separator) = match export.os {
            Os::Windows => (format!(r"%LOCALAPPDATA%\shipmatrix\{}\", app.id), '\\'),
            Os::Linux => (format!("~/.local/share/shipmatrix/{}/", app.id), '/'),
            Os::Macos | Os::Ios | Os::Web => (format!("~/Library/Application Support/shipmatrix/{}/", app.id), '/'),
        };
        let alternative = if is_single || export.os == Os::Macos { "" } else { ", or beside the program" };
        if export.content.has_project_files() {
            paragraphs.push(format!("Saves: under {home}{alternative}"));
        }
        paragraphs.push(format!("Logs: {home}logs{separator}"));
    }
    if export.content.find_file(NOTICES).is_some() {
        paragraphs.push(match export.os {
            Os::Linux | Os::Windows if is_single => format!("Licences: run {start} --notices"),
            Os::Macos => format!("Licences: {start}/Contents/Resources/{NOTICES}"),
            Os::Linux | Os::Windows | Os::Ios | Os::Web => format!("Licences: {NOTICES}"),
        });
    }
    paragraphs.extend(app.copyright.as_deref().map(collapse_whitespace));
    let newline = if export.os == Os::Windows { "\r\n" } else { "\n" };
    paragraphs.join(&newline.repeat(2)) + newline
}
