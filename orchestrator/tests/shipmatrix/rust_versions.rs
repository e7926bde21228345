//! Toolchains from a mock rustup server, which serves the default Rust as a nightly, and custom rows.

use crate::mock_server::MockServer;
use crate::mocks::{create_build_image, create_empty_store, run_in_image};
use crate::support::{CommandOutput, Project, find_row, list_row_statuses, run_command};
use flate2::{Compression, write::GzEncoder};
use shipmatrix_cache::files;
use shipmatrix_containers::Settings;
use std::fs::{self, File};
use std::path::PathBuf;

const HOST: &str = "x86_64-unknown-linux-gnu";
const MUSL: &str = "x86_64-unknown-linux-musl";

struct MockDistServer {
    directory: PathBuf,
    server: MockServer,
}

impl MockDistServer {
    fn start_server(project: &Project) -> Self {
        Self {
            directory: project.get_external_path("served/dist").into(),
            server: MockServer::serve_directory(project.get_external_path("served")),
        }
    }

    /// Publishes each `(component, target)` from `<archive_directory>/<component>`, or a stub if that is missing.
    fn publish_channel(&self, channel: &str, date: &str, archive_directory: &str, components: &[(&str, &str)]) {
        let dated_directory = self.directory.join(date);
        fs::create_dir_all(&dated_directory).unwrap();
        let mut manifest = format!("manifest-version = '2'\ndate = '{date}'\n");
        manifest += "[pkg.rust-std.target.aarch64-unknown-linux-gnu]\navailable = false\n";
        for (component, target) in components {
            let bytes = fs::read(format!("{archive_directory}/{component}"))
                .unwrap_or_else(|_| format!("{date} {component} {target}").into());
            let is_xz = bytes.starts_with(b"\xfd7z");
            let name = format!("{component}-{channel}-{target}.tar.{}", if is_xz { "xz" } else { "gz" });
            if is_xz {
                fs::write(dated_directory.join(&name), bytes).unwrap();
            } else {
                let mut gzip = GzEncoder::new(File::create(dated_directory.join(&name)).unwrap(), Compression::none());
                std::io::Write::write_all(&mut gzip, &bytes).unwrap();
            }
            let (key_prefix, hash) =
                (if is_xz { "xz_" } else { "" }, files::hash_file(&dated_directory.join(&name)).unwrap().0);
            manifest += &format!("[pkg.{component}.target.{target}]\navailable = true\n{key_prefix}hash = '{hash}'\n");
            manifest += &format!("{key_prefix}url = '{}/dist/{date}/{name}'\n", self.server.get_url());
        }
        for directory in [&dated_directory, &self.directory] {
            fs::write(directory.join(format!("channel-rust-{channel}.toml")), &manifest).unwrap();
        }
    }

    fn run_shipmatrix(&self, project: &Project, args: &[&str]) -> CommandOutput {
        run_command(project.create_command(args).env("RUSTUP_DIST_SERVER", self.server.get_url()))
    }
}

const COMPILER_COMPONENTS: [(&str, &str); 3] = [("rustc", HOST), ("cargo", HOST), ("rust-std", HOST)];

/// Each pin from rustup, as `<date>/<file>`.
fn list_rustup_pins(project: &Project) -> Vec<String> {
    let layers = project.read_locked_layers();
    let pins = layers.iter().filter(|layer| layer.request.name.starts_with("rustup")).flat_map(|layer| &layer.packages);
    pins.map(|pin| format!("{}/{}", pin.version, pin.name)).collect()
}

fn write_recipe(project: &Project, keys: &str) {
    project.write_file("shipmatrix.toml", format!("app.id = 'com.example.tiny'\nsmoke.kind = 'self-test'\n{keys}"));
}

#[test]
fn toolchain_file_nightly_is_fetched_from_rustup() {
    let project = Project::create_tiny("");
    let (dist, archive_directory) = (MockDistServer::start_server(&project), project.get_external_path("made"));
    run_in_image(&create_build_image(false), &["bash", "/src/rust-dist.sh"], &archive_directory);
    dist.publish_channel("nightly", "2026-01-02", &archive_directory, &COMPILER_COMPONENTS);
    project.write_file("rust-toolchain.toml", "[toolchain]\r\nchannel = \"nightly-2026-01-02\"\r\n");
    project.patch_source(r#"*state = include_str!("/opt/rust/share/origin").into();"#);

    dist.run_shipmatrix(&project, &["build"]).assert_exit_status(2).assert_output_contains(&["stale-lock"]);
    dist.run_shipmatrix(&project, &["lock"]).assert_exit_status(0);
    assert!(!project.read_file("shipmatrix.lock").contains(&dist.server.address));
    dist.run_shipmatrix(&project, &["build"]).assert_exit_status(0);
    assert_eq!(find_row(&project.read_matrix(), "linux-x86_64")["smoke"]["digest"], "from the dist server");
}

#[test]
fn rolling_channel_stays_pinned_until_updated() {
    let project = Project::create_tiny("");
    let dist = MockDistServer::start_server(&project);
    let components = [&COMPILER_COMPONENTS[..], &[("rust-std", MUSL)]].concat();
    dist.publish_channel("1.94.0", "2025-12-01", "", &components);
    dist.publish_channel("nightly", "2026-01-02", "", &components);
    write_recipe(&project, "toolchain.rust = 'nightly'\nmatrix.rows = ['linux-x86_64']");
    dist.run_shipmatrix(&project, &["lock"]).assert_exit_status(0);

    dist.publish_channel("nightly", "2026-01-03", "", &components);
    write_recipe(
        &project,
        &format!("toolchain.rust = 'nightly'\nmatrix.rows = ['static']\nrows.static.targets = ['{MUSL}']"),
    );
    let list_nightly_dates = || {
        let nightly = list_rustup_pins(&project).into_iter().filter(|pin| pin.contains("nightly"));
        nightly.map(|pin| pin[..10].to_owned()).collect::<Vec<_>>()
    };
    dist.run_shipmatrix(&project, &["lock"]).assert_exit_status(0);
    assert_eq!(list_nightly_dates(), ["2026-01-02"; 4]);
    // The launcher's Rust, which conda-forge does not have for this target.
    assert!(list_rustup_pins(&project).contains(&format!("2025-12-01/rust-std-1.94.0-{MUSL}.tar.gz")));
    dist.run_shipmatrix(&project, &["lock", "--update"]).assert_exit_status(0);
    assert_eq!(list_nightly_dates(), ["2026-01-03"; 4]);

    let layers = project.read_locked_layers();
    let compiler = layers.iter().find(|layer| layer.request.name == "rustup-nightly").unwrap();
    fs::write(dist.directory.join(format!("2026-01-03/rustc-nightly-{HOST}.tar.gz")), "changed").unwrap();
    let settings = Settings { rustup_server: Some(dist.server.get_url()), ..Settings::from_environment() };
    let result = create_empty_store(project.get_external_path("cache"), settings).fetch_package_files(compiler);
    assert_eq!(result.unwrap_err().code.to_string(), "hash-mismatch");
}

#[test]
fn all_unavailable_targets_are_reported_together() {
    let project = Project::create_tiny("");
    let dist = MockDistServer::start_server(&project);
    let components =
        [&COMPILER_COMPONENTS[..], &[("rust-std", "x86_64-pc-windows-msvc"), ("rust-std", "aarch64-apple-darwin")]]
            .concat();
    dist.publish_channel("1.99.0", "2026-01-02", "", &components);
    let (toolchain, original_lock) =
        ("toolchain = { rust = '1.99.0', rust-source = 'rustup' }", project.read_file("shipmatrix.lock"));
    write_recipe(&project, toolchain);
    let output = dist.run_shipmatrix(&project, &["lock"]).assert_exit_status(1);
    let output = output
        .assert_output_contains(&["aarch64-unknown-linux-gnu (row linux-aarch64)", "x86_64-apple-darwin (row macos)"]);
    assert_eq!(project.read_file("shipmatrix.lock"), original_lock);

    // The lines in the error's hint fix the recipe.
    write_recipe(&project, &format!("{toolchain}\n{}", output.stderr.split_once("narrow the matrix:").unwrap().1));
    dist.run_shipmatrix(&project, &["lock"]).assert_exit_status(0);

    write_recipe(&project, "toolchain.rust = '1.1.99'");
    dist.run_shipmatrix(&project, &["lock"])
        .assert_exit_status(1)
        .assert_output_contains(&["not-published", "conda-forge has no rust=1.1.99"]);
    write_recipe(&project, "toolchain.rust = 'nightly-2020-01-01'");
    dist.run_shipmatrix(&project, &["lock"])
        .assert_exit_status(1)
        .assert_output_contains(&["2020-01-01/channel-rust-nightly.toml", "404"]);
    write_recipe(&project, "toolchain.rust = 'newest'");
    dist.run_shipmatrix(&project, &["lock"])
        .assert_exit_status(2)
        .assert_output_contains(&["bad-recipe", "no release of Rust"]);
}

#[test]
fn custom_row_ships() {
    let project =
        Project::create_tiny(&format!("matrix.rows = ['linux-x86_64', 'server']\nrows.server.targets = ['{HOST}']"));
    let matrix = project.build_release(&[]);
    assert_eq!(list_row_statuses(&matrix), ["linux-x86_64 SHIPPED", "server SHIPPED"]);
    assert!(project.get_release_directory().join("tiny-1.0.0-server.tar.gz").is_file());

    write_recipe(&project, "matrix.rows = ['bsd']\nrows.bsd.targets = ['x86_64-unknown-freebsd']");
    project
        .run_shipmatrix(&["plan"])
        .assert_exit_status(2)
        .assert_output_contains(&["bad-recipe", "x86_64-unknown-freebsd"]);
}
