//! The web row's steps between Cargo and the export: wasm-bindgen, wasm-opt, and the scripts that crates need.

pub mod bindgen;
mod tools;

use crate::events::RowProgress;
use crate::events::failure::Failure;
use crate::host::Edges;
use crate::source::project::Workspace;
use crate::stages::compile::{CompiledOutput, Compiler};
use cargo_metadata::semver::Version;
use shipmatrix_containers::HOST_TARGET;
use shipmatrix_export_core::audit::FileMetadata;
use shipmatrix_export_core::{ContentFile, Web};
use shipmatrix_model::plan::{CompileUnit, RowPlan};
use shipmatrix_model::record::ReasonCode;
use shipmatrix_model::{Os, Result, Row};
use shipmatrix_recipes::match_known_crates;
use std::path::Path;
use tools::WasmTools;

/// The version of wasm-bindgen that a row links, if any. Cargo allows only one in a graph.
pub fn find_bindgen_version(workspace: &Workspace, row: &Row) -> Result<Option<Version>> {
    let linked = if row.os == Os::Web { workspace.list_row_packages(row, Edges::Linked)? } else { Vec::new() };
    Ok(linked.into_iter().find(|package| package.name == "wasm-bindgen").map(|package| package.version.clone()))
}

pub struct WasmPostprocessor<'a> {
    pub plan: &'a RowPlan,
    pub workspace: &'a Workspace,
    /// A bundle's crates for wasm-bindgen, which otherwise are fetched.
    pub bundled_bindgen: Option<&'a Path>,
    pub compiler: Compiler<'a>,
    pub log_directory: &'a Path,
    pub progress: &'a RowProgress,
}

impl WasmPostprocessor<'_> {
    /// Replaces Cargo's wasm in `engine` with the one that ships, and adds to `web` the scripts that it needs.
    pub fn process_engine(&self, engine: &mut CompiledOutput, mut web: Web) -> Result<Web, Failure> {
        let row = &self.plan.row;
        self.add_crate_scripts(&mut web)?;
        // A crate can be in the graph without contributing to the wasm.
        let has_bindings =
            FileMetadata::from_file(&engine.path)?.libraries.iter().any(|module| module.starts_with("__wbindgen"));
        let version = find_bindgen_version(self.workspace, row)?.filter(|_| has_bindings);
        if version.is_none() && row.web.wasm_opt.is_none() {
            return Ok(web);
        }

        let tools = WasmTools {
            image: &self.compiler.assemble_image(&self.plan.image_layers)?,
            bindgen: version.map(|version| self.compile_bindgen(&version)).transpose()?,
            wasm_opt: row.web.wasm_opt.as_deref(),
            results: self.compiler.results,
            host: self.compiler.host,
            log: &self.log_directory.join("wasm-tools.log"),
        };
        self.progress.start_step("post-processing the wasm");
        let mut outputs = tools.process_wasm(engine, &row.engine.bin)?;
        let mut take_output = |suffix| {
            let index = outputs.iter().position(|file| file.path == format!("{}{suffix}", row.engine.bin))?;
            Some(outputs.remove(index))
        };
        let wasm = take_output("_bg.wasm")
            .ok_or_else(|| Failure::new(ReasonCode::BuildFailed, "the wasm tools wrote no wasm"))?;
        *engine = CompiledOutput { path: wasm.source, sha256: wasm.sha256, symbols: None };
        web.glue = take_output(".js");
        web.snippets = outputs.into_iter().filter(|file| file.path.starts_with("snippets/")).collect();
        Ok(web)
    }

    /// Scripts come from the locked crates themselves, so they always match the wasm.
    fn add_crate_scripts(&self, web: &mut Web) -> Result<()> {
        let row = &self.plan.row;
        for (known, package) in match_known_crates(&self.workspace.list_row_packages(row, Edges::Linked)?) {
            web.needs.extend(known.web_needs.filter(|_| row.web.needs.is_none()).map(|need| need.to_string()));
            // If a crate is published without its script, the project supplies it as a native file.
            let script = known.web_script.as_ref().map(|script| package.manifest_path.with_file_name(script));
            if let Some(script) = script.filter(|script| script.is_file()) {
                web.scripts.push(ContentFile::from_source(script.file_name().unwrap_or_default(), &script)?);
            }
        }
        Ok(())
    }

    fn compile_bindgen(&self, version: &Version) -> Result<CompiledOutput, Failure> {
        let tool = bindgen::create_tool_project(version, self.bundled_bindgen, self.compiler.cache)?;
        let unit = CompileUnit::from_embedded(&tool.engine, HOST_TARGET);
        let image = self.compiler.assemble_image(&self.plan.launcher_image_layers)?;
        let log = self.log_directory.join(format!("wasm-bindgen-{version}.log"));
        self.compiler.compile_unit(&unit, &tool.tree, &image, &log, self.progress)
    }
}
