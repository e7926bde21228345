//! Renders index.html from the default template or the project's, and inserts the loader's script tag.

use crate::content::ContentFile;
use crate::request::App;
use base64::prelude::{BASE64_STANDARD, Engine as _};
use shipmatrix_model::text::escape_html;
use shipmatrix_model::{Error, ErrorCode, Result};

pub fn render_page(custom: Option<&ContentFile>, app: &App, loader: &str) -> Result<String> {
    let template = custom.map_or_else(|| Ok(include_str!("page.html").into()), read_text)?;
    let icon = BASE64_STANDARD.encode(app.get_icon().get_png(32));
    let values = [
        ("title}}", escape_html(&app.title)),
        ("version}}", escape_html(&app.version)),
        ("icon}}", format!("data:image/png;base64,{icon}")),
    ];
    // One pass, so that a title that contains a placeholder stays as it is.
    let mut parts = template.split("{{");
    let mut page = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let filled = values.iter().find_map(|(name, value)| Some([value, part.strip_prefix(name)?]));
        page.extend(filled.unwrap_or(["{{", part]));
    }
    let end = page.to_ascii_lowercase().rfind("</body").unwrap_or(page.len());
    page.insert_str(end, &format!("<script defer src=\"{loader}\"></script>\n"));
    Ok(page)
}

pub fn read_text(file: &ContentFile) -> Result<String> {
    let bytes = fs_err::read(&file.source)?;
    String::from_utf8(bytes).map_err(|_| {
        Error::input(ErrorCode::BadPage, format!("{} is not UTF-8", file.path)).with_hint("save it as UTF-8")
    })
}
