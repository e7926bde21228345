use shipmatrix_cache::Cache;
pub use shipmatrix_containers::report_skipped_check;
use shipmatrix_containers::{
    Image, Job, Mount, Outcome, Runtime, RuntimeChoice, Settings, SmokeCommand, Store, ToolOutput, list_layer_requests,
    open_user_cache,
};
use shipmatrix_model::BuildSpec;
use std::fs;
use std::path::Path;
use std::time::Duration;

pub fn open_store() -> Store {
    Store::new(open_user_cache().unwrap(), |step| println!("{step}"))
}

pub fn open_offline_store(cache: &Path) -> Store {
    open_offline_store_with_progress(cache, |_| {})
}

pub fn open_offline_store_with_progress(cache: &Path, progress: fn(&str)) -> Store {
    let debian_mirror = Some(format!("file:{}/no-mirror", cache.display()));
    Store::new(Cache::open(cache).unwrap(), progress)
        .with_settings(Settings { debian_mirror, ..Settings::from_environment() })
}

/// The machine's engine, if it has one.
pub fn connect_engine(store: &Store) -> Option<Runtime> {
    Runtime::from_choice(RuntimeChoice::Docker, store).inspect_err(|error| report_skipped_check(&error.message)).ok()
}

pub fn select_sandbox() -> Runtime {
    Runtime::from_choice(RuntimeChoice::Sandbox, &open_store()).unwrap()
}

pub fn list_runtimes() -> Vec<Runtime> {
    [select_sandbox()].into_iter().chain(connect_engine(&open_store())).collect()
}

pub fn assemble_shell_image() -> Image {
    open_store().assemble_debian_image("bullseye", &["bash"]).unwrap()
}

pub fn assemble_build_image(spec: &BuildSpec) -> Image {
    let store = open_store();
    let layers: Vec<_> =
        list_layer_requests(spec).iter().map(|request| store.resolve_layer(request, false).unwrap()).collect();
    store.assemble_build_image(&layers).unwrap()
}

pub fn to_strings(values: &[&str]) -> Vec<String> {
    values.iter().map(|&value| value.into()).collect()
}

/// Asserts that `script` succeeds, and returns its standard output.
pub fn run_script(runtime: &Runtime, image: &Image, script: &str, mounts: &[Mount]) -> String {
    let ToolOutput { outcome, stdout, stderr } = runtime.run_tool(image, &["bash", "-ec", script], mounts).unwrap();
    assert_eq!(outcome, Outcome::Exited(0), "in {}: {script}\n{stdout}\n{stderr}", runtime.get_name());
    stdout
}

/// A job whose logs are `stdout` and `stderr` in `logs`.
pub fn create_job<'a>(image: &'a Image, argv: &[&str], logs: &Path) -> Job<'a> {
    Job {
        image,
        argv: to_strings(argv),
        env: [("PATH".into(), "/usr/bin:/bin".into())].into(),
        workdir: "/".into(),
        mounts: Vec::new(),
        timeout: Some(Duration::from_secs(300)),
        stdout: logs.join("stdout"),
        stderr: logs.join("stderr"),
        on_stderr_line: None,
    }
}

/// A smoke test that mounts `directory` at `/src`, and writes its logs there.
pub fn create_smoke(argv: &[&str], directory: &Path) -> SmokeCommand {
    SmokeCommand {
        program: argv[0].into(),
        args: to_strings(&argv[1..]),
        env: Default::default(),
        workdir: "/tmp".into(),
        mounts: vec![Mount::new_read_only(directory, "/src")],
        timeout: Duration::from_secs(300),
        stdout: directory.join("stdout"),
        stderr: directory.join("stderr"),
    }
}

pub fn read_text(path: impl AsRef<Path>) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned()
}

/// Copies a program out of the arm64 build of a Debian package.
pub fn extract_arm64_program(package: &str, program: &str, directory: &Path) {
    let targets = to_strings(&["aarch64-unknown-linux-gnu"]);
    let requests =
        list_layer_requests(&BuildSpec { targets, system_packages: to_strings(&[package]), ..BuildSpec::default() });
    let mut layer = open_store().resolve_layer(requests.last().unwrap(), false).unwrap();
    layer.packages.retain(|pin| pin.name == package);
    let image =
        open_store().assemble_build_image(&[open_store().resolve_layer(&requests[0], false).unwrap(), layer]).unwrap();
    let copy = format!("cp /opt/sysroot/aarch64-linux-gnu/usr/bin/{program} /out");
    run_script(&select_sandbox(), &image, &copy, &[Mount::new_writable(directory, "/out")]);
}
