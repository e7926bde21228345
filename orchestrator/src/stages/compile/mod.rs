//! Runs Cargo in a pinned image, and caches each result by what the build observed.

mod copy;
mod dependencies;
mod diagnostics;
mod downloads;
mod embedded;
mod inventory;
mod messages;
mod results;
mod snapshot;
mod stage;
pub mod synthetic_git;
mod target_directory;
mod toolchain_cache;
mod tree;
mod vendor;

pub use copy::{copy_for_build, get_fixed_mtime, normalize_metadata};
pub use dependencies::Dependencies;
pub use downloads::{fetch_download, import_download};
pub use embedded::EmbeddedProject;
pub use inventory::compute_inventory_digest;
pub use results::CompiledOutput;
pub use tree::CrateTree;

use crate::events::RowProgress;
use crate::events::failure::Failure;
use crate::host::{Cargo, ContainerHost, VENDOR_CONFIG};
use messages::Messages;
use shipmatrix_cache::Cache;
use shipmatrix_containers::{Image, Job, Mount, Outcome, toolchain, tracer};
use shipmatrix_model::paths::join_relative_path;
use shipmatrix_model::plan::{CompileUnit, Product};
use shipmatrix_model::record::ReasonCode;
use shipmatrix_model::{LayerRequest, Lock, Result, compute_cache_key};
use snapshot::Snapshot;
use stage::Stage;
use std::collections::BTreeMap;
use std::path::Path;
use target_directory::{TargetDirectory, TraceCoverage};

#[derive(Clone, Copy)]
pub struct Compiler<'a> {
    /// Holds crates and downloads.
    pub cache: &'a Cache,
    /// Holds everything compiled. It is `cache`, except for `reproduce`, which starts from an empty one.
    pub results: &'a Cache,
    pub host: &'a ContainerHost,
    pub lock: &'a Lock,
}

impl Compiler<'_> {
    pub fn assemble_image(&self, layers: &[LayerRequest]) -> Result<Image> {
        self.host.assemble_image(layers, self.lock)
    }

    /// The unit's result. No container starts when nothing that an earlier build observed has changed.
    pub fn compile_unit(
        &self,
        unit: &CompileUnit,
        tree: &CrateTree,
        image: &Image,
        log: &Path,
        progress: &RowProgress,
    ) -> Result<CompiledOutput, Failure> {
        let Self { cache, results, host, lock } = *self;
        let has_git = unit.engine.system_packages.iter().any(|package| package == "git");
        let (mut argv, environment) = (build_cargo_arguments(unit), build_environment(unit, image));
        let snapshot = Snapshot::new(tree, tree.source.commit.as_deref().filter(|_| has_git));
        // A build script can falsify its own trace, so no project is given a result that another project's build stored.
        let project = (!tree.is_embedded()).then(|| (&tree.host_root, tree.to_container_path(&tree.source.project)));
        let command = (image.get_digest(), &argv, &environment);
        let vendor_key = tree.compute_vendor_key(cache)?;
        let command_key = compute_cache_key(&(command, project, snapshot.commit, vendor_key, *tracer::SOURCE_DIGEST));
        if let Some(compiled) = results::find_result(results, command_key, &snapshot) {
            return Ok(compiled);
        }

        let vendor_directory = tree.vendor_crates(cache)?;
        progress.start_step("waiting to compile");
        let shared_kits = toolchain_cache::prepare_shared_kits(unit, image, results, host)?;
        // A trace is of use only when the source can change and the results are kept.
        let is_traced = !tree.is_embedded() && results.get_root() == cache.get_root();
        let tracer = if is_traced { toolchain_cache::prepare_tracer(image, results, host)? } else { None };
        let stage = Stage::acquire_lock(results, &snapshot, host.worker_index)?;
        // Another run may have built it while this one waited.
        if let Some(compiled) = results::find_result(results, command_key, &snapshot) {
            return Ok(compiled);
        }
        progress.start_step(format!("compiling {} for {}", unit.engine.bin, unit.target));
        // Builds that differ in this key share no compiled crate.
        let target_key = compute_cache_key(&(
            &lock.layers,
            toolchain::FILES,
            *tracer::SOURCE_DIGEST,
            &environment,
            tree.compute_configuration_digest(),
        ));
        let target_path = stage.work_directory.join("targets").join(target_key.to_string());
        let mut target = TargetDirectory::open(target_path, &snapshot, &vendor_directory, vendor_key);

        let temp_directory = results.create_temp_directory()?;
        let inputs_directory = temp_directory.path().join("inputs");
        fs_err::create_dir(&inputs_directory)?;
        downloads::copy_downloads(&unit.engine, cache, &inputs_directory)?;
        if let Some(tracer) = &tracer {
            fs_err::copy(tracer, inputs_directory.join("tracer"))?;
            argv.insert(0, "/out/tracer".into());
        }
        let report_line = |line: &str| progress.report_output(line);
        let mut job = Job {
            image,
            argv,
            env: environment,
            workdir: format!("/{}", join_relative_path(&tree.to_container_path(""), &tree.source.project)),
            mounts: vec![
                Mount::new_read_only(stage.get_source_directory(), "/src"),
                Mount::new_read_only(&vendor_directory, "/vendor"),
                Mount::new_read_only(inputs_directory, "/out"),
                Mount::new_writable(target.get_mount_directory(), "/target"),
                Mount::new_writable(shared_kits.create_private_copy(&stage.work_directory)?, "/cache"),
            ],
            timeout: None,
            stdout: temp_directory.path().join("messages"),
            stderr: log.into(),
            on_stderr_line: Some(&report_line),
        };
        loop {
            let is_writable = job.mounts[0].is_writable;
            stage.update_copy(is_writable)?;
            target.begin_build(tracer.is_some(), is_writable)?;
            let outcome = host.get_runtime()?.run_job(&job)?;
            let messages = Messages::read(&job.stdout);
            let coverage = target.finish_build(&messages, is_writable)?;
            if outcome != Outcome::Exited(0) {
                if is_writable || !diagnostics::has_build_script_write_error(log) {
                    return Err(diagnostics::diagnose_build_failure(unit, tree, log, outcome));
                }
                progress.start_step("compiling again, on a temporary copy that build scripts may write to");
                job.mounts[0].is_writable = true;
            } else if let TraceCoverage::Accounted(observations) = coverage {
                let output = messages.find_output(unit, &target.get_mount_directory()).ok_or_else(|| {
                    let message = format!("Cargo succeeded, but wrote no {} for {}", unit.engine.bin, unit.target);
                    Failure::new(ReasonCode::BuildFailed, message)
                })?;
                return Ok(results::store_result(results, command_key, &snapshot, observations, output)?);
            } else {
                progress.start_step(
                    "compiling again from an empty target directory: Cargo reused a crate that has no trace",
                );
            }
        }
    }
}

fn build_cargo_arguments(unit: &CompileUnit) -> Vec<String> {
    let subcommand = match unit.product {
        Product::Component => vec!["build".into(), "--lib".into()],
        Product::StaticLibrary => vec!["rustc".into(), "--lib".into(), "--crate-type=staticlib".into()],
        Product::Executable => vec!["build".into(), format!("--bin={}", unit.engine.bin)],
    };
    let fixed = ["--offline", "--locked", "--color=never", "--message-format=json-render-diagnostics"];
    let selected = [format!("--target={}", unit.target), format!("--profile={}", unit.engine.profile)];
    let mut arguments = vec!["cargo".into()];
    arguments.extend(
        subcommand
            .into_iter()
            .chain(fixed.map(Into::into))
            .chain(selected)
            .chain(Cargo::get_selection_arguments(&unit.engine)),
    );
    arguments.push(format!("--config=/vendor/{VENDOR_CONFIG}"));
    arguments
}

fn build_environment(unit: &CompileUnit, image: &Image) -> BTreeMap<String, String> {
    let mut environment = image.get_build_environment().clone();
    environment.insert("SOURCE_DATE_EPOCH".into(), unit.source_date_epoch.to_string());
    environment.extend(unit.engine.env.clone());
    environment
        .extend(unit.engine.downloads.iter().map(|(name, file)| (name.clone(), downloads::get_container_path(file))));
    environment
}
