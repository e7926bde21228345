//! The wasm and its scripts, under names that change when their bytes do.

use super::page::read_text;
use crate::content::{ContentFile, Scratch};
use crate::platform::programs::Programs;
use crate::request::Web;
use shipmatrix_model::{Digest, Result, compute_cache_key};

/// Modules that the loader supplies. wasm-bindgen's glue would have the browser look for them as packages.
const LOADER_MODULES: [&str; 2] = ["env", "shipmatrix"];
const SNIPPETS: &str = "snippets/";

pub struct Runtime {
    pub wasm: ContentFile,
    pub glue: Option<ContentFile>,
    pub snippets: Vec<ContentFile>,
    /// Plain scripts, in the order in which they run.
    pub scripts: Vec<ContentFile>,
}

/// `name.js` becomes `name.<hash>.js`, in letters that need no escaping in an address or in `_headers`.
pub fn with_hashed_name(file: &ContentFile) -> ContentFile {
    let sanitized = file.path.replace(|letter: char| !letter.is_ascii_alphanumeric() && !"._".contains(letter), "-");
    let (stem, extension) = sanitized.rsplit_once('.').unwrap_or((&sanitized, "js"));
    ContentFile { path: format!("{stem}.{}.{extension}", abbreviate_digest(file.sha256)), ..file.clone() }
}

pub fn abbreviate_digest(digest: Digest) -> String {
    format!("{digest:.16}")
}

pub fn is_script(file: &ContentFile) -> bool {
    file.path.ends_with(".js")
}

impl Runtime {
    pub fn new(web: &Web, programs: &Programs, scratch: &Scratch) -> Result<Self> {
        let directory = format!("snippets.{}/", abbreviate_digest(compute_cache_key(&web.snippets)));
        let glue = |glue: &ContentFile| -> Result<_> {
            let mut text = read_text(glue)?;
            for quote in ['"', '\''] {
                text = text.replace(&format!("{quote}./{SNIPPETS}"), &format!("{quote}./{directory}"));
                for module in LOADER_MODULES {
                    text = text.replace(&format!(" from {quote}{module}{quote}"), " from 'data:text/javascript,'");
                }
            }
            Ok(with_hashed_name(&scratch.write_file(&glue.path, text)?))
        };
        let relocate =
            |file: &ContentFile| ContentFile { path: file.path.replacen(SNIPPETS, &directory, 1), ..file.clone() };
        let scripts = web.scripts.iter().chain(programs.native.iter().filter(|file| is_script(file)));
        Ok(Self {
            wasm: with_hashed_name(&programs.engine),
            glue: web.glue.as_ref().map(glue).transpose()?,
            snippets: web.snippets.iter().map(relocate).collect(),
            scripts: scripts.map(|script| ContentFile { executable: false, ..with_hashed_name(script) }).collect(),
        })
    }

    /// All but the wasm.
    pub fn into_scripts(self) -> impl Iterator<Item = ContentFile> {
        self.glue.into_iter().chain(self.snippets).chain(self.scripts)
    }
}
