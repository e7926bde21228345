//! Starts a packaged artifact as a player would: unpacked in a clean directory, and from another working directory.

mod divergence;
mod evaluation;
pub mod host;
mod runnable;

pub use divergence::{find_first_divergence, report_name};
pub use runnable::Runnable;

use crate::events::failure::Failure;
use crate::host::ContainerHost;
use evaluation::{SmokeTestOutput, Termination};
use fs_err as fs;
use serde_json::{Value, json};
use shipmatrix_cache::Cache;
use shipmatrix_containers::{self as containers, Mount, SmokeEnvironment, WindowCheck, WindowEnvironment};
use shipmatrix_model::plan::SmokeTestCase;
use shipmatrix_model::recipe::{Engine, Smoke, SmokeKind};
use shipmatrix_model::record::{ReasonCode, ScenarioRecord, SmokeRecord};
use shipmatrix_model::{Os, Result, Row, Runner, compute_cache_key};
use std::collections::BTreeMap;
use std::{path::Path, time::Duration};

const REPORT_FILE: &str = "self-test.json";
const REPORT_VARIABLE: &str = "SHIPMATRIX_SELF_TEST_OUT";
const SCREENSHOT_FILE: &str = "screenshot.png";
/// How long a game must keep running after its first frame: engines load assets, and fail to, after they first draw.
const MINIMUM_UPTIME: Duration = Duration::from_secs(2);

pub enum Environment {
    Headless(SmokeEnvironment),
    Window(WindowEnvironment),
    /// This machine, with no container.
    Host,
}

pub fn prepare_environment(runner: Runner, row: &Row, host: &ContainerHost) -> Result<Environment> {
    let is_linked = |name: &&String| row.os == Os::Linux && !Engine::is_build_tool(name);
    let libraries: Vec<_> = row.engine.system_packages.iter().filter(is_linked).cloned().collect();
    let (store, runtime) = (&host.store, host.get_runtime()?);
    if row.smoke.kind == SmokeKind::Window || runner == Runner::Chromium {
        store.create_window_environment(runner, &libraries, runtime).map(Environment::Window)
    } else {
        store.create_smoke_environment(runner, &libraries, runtime).map(Environment::Headless)
    }
}

impl Environment {
    /// The image's digest and packages, for `run/run.json`.
    pub fn describe_image(&self) -> Value {
        json!(
            self.get_container()
                .map(|image| json!({"digest": image.get_image_digest(), "layers": image.get_packages()}))
        )
    }

    fn get_container(&self) -> Option<&SmokeEnvironment> {
        match self {
            Self::Headless(environment) => Some(environment),
            Self::Window(environment) => Some(environment),
            Self::Host => None,
        }
    }

    fn to_guest_path(&self, path: &str) -> String {
        self.get_container().map_or_else(|| path.into(), |container| container.to_guest_path(path))
    }

    fn probe_runner(&self) -> Result<()> {
        match self {
            Self::Headless(environment) => environment.check_availability(),
            Self::Window(environment) => environment.check_availability(),
            Self::Host => Ok(()),
        }
    }
}

pub struct SmokeTestRunner<'a> {
    pub smoke: &'a Smoke,
    pub cases: &'a [SmokeTestCase],
    pub runner: Runner,
    pub environment: &'a Environment,
    /// Has the artifacts, and receives the logs.
    pub row_directory: &'a Path,
    pub cache: &'a Cache,
}

impl SmokeTestRunner<'_> {
    /// Tests each artifact in turn. `record` stays `None` unless the program was started.
    pub fn run_tests(&self, artifacts: &[Runnable], record: &mut Option<SmokeRecord>) -> Result<(), Failure> {
        let to_unavailable = |error| Failure::from_error(ReasonCode::SmokeUnavailable, error);
        let has_several = self.smoke.scenario.list_names().len() > 1;
        let (mut started, mut first_scenarios) = (Vec::new(), None);
        for artifact in artifacts {
            started.push(artifact.artifact.clone());
            let mut scenarios = Vec::new();
            let create_record = |ok, scenarios: &[ScenarioRecord]| SmokeRecord {
                kind: self.smoke.kind,
                ran_on: self.runner,
                ok,
                digest: combine_scenario_digests(scenarios).filter(|_| ok),
                artifacts: started.clone(),
                scenarios: if has_several { scenarios.into() } else { Vec::new() },
            };
            for case in self.cases {
                let output = self.run_case(artifact, case).map_err(to_unavailable)?;
                let cause = match (output.evaluate_result(self.smoke), case) {
                    (Ok(digest), SmokeTestCase::Scenario { name, index }) => {
                        let scenario = ScenarioRecord { name: name.into(), digest };
                        if first_scenarios
                            .as_ref()
                            .is_none_or(|first_scenarios: &Vec<_>| first_scenarios[*index] == scenario)
                        {
                            scenarios.push(scenario);
                            continue;
                        }
                        format!("scenario `{name}`: the digest differs from that of {}", artifacts[0].artifact)
                    }
                    (Ok(_), _) => continue,
                    (Err(cause), SmokeTestCase::Scenario { name, .. }) if has_several => {
                        format!("scenario `{name}`: {cause}")
                    }
                    (Err(cause), _) => cause,
                };
                // A runner that cannot start anything says nothing about this program.
                self.environment.probe_runner().map_err(to_unavailable)?;
                *record = Some(create_record(false, &scenarios));
                let failure = Failure::new(ReasonCode::SmokeFailed, format!("{}: {cause}", artifact.artifact));
                return Err(failure.with_detail(output.read_last_lines()).with_log(output.select_main_log()));
            }
            if started.len() == artifacts.len() {
                *record = Some(create_record(true, &scenarios));
            }
            first_scenarios.get_or_insert(scenarios);
        }
        Ok(())
    }

    fn run_case(&self, artifact: &Runnable, case: &SmokeTestCase) -> Result<SmokeTestOutput> {
        let temp_directory = self.cache.create_temp_directory()?;
        let [game, home, out] = ["game", "home", "out"].map(|name| temp_directory.path().join(name));
        [&game, &home, &out].into_iter().try_for_each(fs::create_dir)?;
        shipmatrix_export_core::unpack_artifact(&self.row_directory.join(&artifact.artifact), &game)?;

        let mut env = BTreeMap::from([("SHIPMATRIX_HOME".into(), self.environment.to_guest_path("/cache"))]);
        // Without `--`, the launcher would answer a flag such as `--info` itself, and the engine would never run.
        let mut args: Vec<String> = artifact.has_launcher.then(|| "--".into()).into_iter().collect();
        if let SmokeTestCase::Scenario { name, .. } = case {
            args.extend(["--self-test".into(), name.into()]);
            // A page has no environment: the browser's driver writes its report.
            let variable = if self.runner == Runner::Chromium { REPORT_VARIABLE } else { &self.smoke.report_variable };
            env.insert(variable.into(), self.environment.to_guest_path(&format!("/out/{REPORT_FILE}")));
        }
        args.extend(self.smoke.args.iter().cloned());
        let request = containers::SmokeCommand {
            program: format!("/src/{}", artifact.entry_point),
            args,
            env,
            workdir: "/tmp".into(),
            mounts: vec![
                Mount::new_writable(game, "/src"),
                Mount::new_writable(home, "/cache"),
                Mount::new_writable(&out, "/out"),
            ],
            timeout: Duration::from_secs(self.smoke.timeout),
            stdout: self.row_directory.join("smoke-stdout.log"),
            stderr: self.row_directory.join("smoke-stderr.log"),
        };
        let termination = match self.environment {
            Environment::Headless(environment) => Termination::Process(environment.run_program(&request)?),
            Environment::Host => Termination::Process(host::run_on_host(&request)?),
            Environment::Window(browser) if !matches!(case, SmokeTestCase::Window) => {
                Termination::Process(browser.run_program(&request)?)
            }
            Environment::Window(environment) => {
                let check = WindowCheck {
                    screenshot: self.row_directory.join(SCREENSHOT_FILE),
                    min_uptime: MINIMUM_UPTIME,
                    fail_on: self.smoke.fail_on.clone(),
                };
                Termination::Window(environment.run_window_test(&request, &check)?)
            }
        };
        let report_path = report_name(if let SmokeTestCase::Scenario { index, .. } = case { *index } else { 0 });
        // The program could have left a link to any file of the host.
        let report = out
            .join(REPORT_FILE)
            .symlink_metadata()
            .is_ok_and(|metadata| metadata.is_file())
            .then(|| self.row_directory.join(report_path));
        report.iter().try_for_each(|report_path| fs::copy(out.join(REPORT_FILE), report_path).map(drop))?;
        Ok(SmokeTestOutput { termination, stdout: request.stdout, stderr: request.stderr, report })
    }
}

/// What rows are compared by: the one scenario's digest, or a hash of all of them.
pub fn combine_scenario_digests(scenarios: &[ScenarioRecord]) -> Option<String> {
    match scenarios {
        [only] => only.digest.clone(),
        all => all.iter().any(|scenario| scenario.digest.is_some()).then(|| compute_cache_key(&all).to_string()),
    }
}
