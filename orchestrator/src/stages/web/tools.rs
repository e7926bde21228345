//! Runs wasm-bindgen and wasm-opt on a compiled engine, in the row's pinned image.

use crate::events::failure::Failure;
use crate::host::ContainerHost;
use crate::stages::compile::CompiledOutput;
use fs_err as fs;
use shipmatrix_cache::Cache;
use shipmatrix_cache::{files, memo};
use shipmatrix_containers::{Image, Job, Mount, Outcome};
use shipmatrix_export_core::ContentFile;
use shipmatrix_model::paths::{get_file_name, get_relative_path};
use shipmatrix_model::record::ReasonCode;
use shipmatrix_model::{Digest, Result, compute_cache_key};
use std::{io, path::Path};
use walkdir::WalkDir;

const BUCKET: &str = "web-v1";
/// What Rust's wasm32 target may use. A stripped module does not declare its features.
const FEATURES: [&str; 7] =
    ["bulk-memory", "multivalue", "mutable-globals", "nontrapping-float-to-int", "reference-types", "sign-ext", "simd"];
const MAX_LOG_LINE_COUNT: usize = 15;

pub struct WasmTools<'a> {
    pub image: &'a Image,
    pub bindgen: Option<CompiledOutput>,
    /// wasm-opt's arguments, if it is to run.
    pub wasm_opt: Option<&'a [String]>,
    pub results: &'a Cache,
    pub host: &'a ContainerHost,
    pub log: &'a Path,
}

impl WasmTools<'_> {
    /// The wasm as `<name>_bg.wasm` and, from wasm-bindgen, `<name>.js` and `snippets/`.
    pub fn process_wasm(&self, engine: &CompiledOutput, name: &str) -> Result<Vec<ContentFile>, Failure> {
        let results = self.results;
        let bindgen = self.bindgen.as_ref().map(|tool| tool.sha256);
        let key = compute_cache_key(&(engine.sha256, name, bindgen, self.wasm_opt, FEATURES, self.image.get_digest()));
        let _lock = results.lock_entry(BUCKET, key)?;
        let entry = results.get_entry_path(BUCKET, key);
        let (directory, digest_path) = (entry.join("files"), entry.join("hash"));
        if let Some(outputs) = list_outputs(&directory)
            .ok()
            .filter(|outputs| memo::read_entry::<Digest>(&digest_path) == Some(compute_cache_key(outputs)))
        {
            return Ok(outputs);
        }

        files::remove_directory(&entry)?;
        fs::create_dir_all(&directory)?;
        let (wasm, inputs) = (format!("{name}_bg.wasm"), results.create_temp_directory()?);
        if let Some(tool) = &self.bindgen {
            fs::copy(&tool.path, inputs.path().join("wasm-bindgen"))?;
            fs::copy(&engine.path, inputs.path().join("engine.wasm"))?;
            let argv = ["/src/wasm-bindgen", "/src/engine.wasm", name, "/out"];
            self.run_tool(argv.map(Into::into).into(), inputs.path(), &directory)?;
        } else {
            fs::copy(&engine.path, directory.join(&wasm))?;
        }
        if let Some(arguments) = self.wasm_opt {
            let mut argv = ["/opt/binaryen/bin/wasm-opt", &wasm, "-o", &wasm].map(String::from).to_vec();
            argv.extend(FEATURES.map(|feature| format!("--enable-{feature}")).into_iter().chain(arguments.to_vec()));
            self.run_tool(argv, inputs.path(), &directory)?;
        }
        let outputs = list_outputs(&directory)?;
        memo::write_entry(&digest_path, &compute_cache_key(&outputs))?;
        Ok(outputs)
    }

    fn run_tool(&self, argv: Vec<String>, inputs: &Path, outputs: &Path) -> Result<(), Failure> {
        let failure = Failure::new(ReasonCode::BuildFailed, format!("{} failed", get_file_name(&argv[0])));
        let job = Job {
            image: self.image,
            argv,
            env: Default::default(),
            workdir: "/out".into(),
            mounts: vec![Mount::new_read_only(inputs, "/src"), Mount::new_writable(outputs, "/out")],
            timeout: None,
            stdout: self.log.into(),
            stderr: self.log.into(),
            on_stderr_line: None,
        };
        if self.host.get_runtime()?.run_job(&job)? == Outcome::Exited(0) {
            return Ok(());
        }
        let log_text = fs::read_to_string(self.log).unwrap_or_default();
        Err(failure
            .with_detail(Vec::from_iter(log_text.lines().take(MAX_LOG_LINE_COUNT)).join("\n"))
            .with_log(self.log))
    }
}

/// Symbolic links are skipped, since a tool could point one at any file of the host.
fn list_outputs(directory: &Path) -> Result<Vec<ContentFile>> {
    let entries = WalkDir::new(directory).sort_by_file_name().into_iter().collect::<Result<Vec<_>, _>>();
    let files = entries.map_err(io::Error::from)?.into_iter().filter(|entry| entry.file_type().is_file());
    files.map(|file| ContentFile::from_source(get_relative_path(file.path(), directory)?, file.path())).collect()
}
