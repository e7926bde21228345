//! Base images from Debian's docker-registry on loopback, with a mock token service.

use crate::mock_server::{MockServer, Response};
use crate::mocks::{create_build_image, create_empty_store, run_in_image};
use crate::support::{
    CommandOutput, Project, find_row, list_row_statuses, open_user_store, prepend_to_path, run_command,
};
use serde_json::{Value, json};
use shipmatrix_cache::files;
use shipmatrix_containers::Settings;
use shipmatrix_model::LayerPins;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

const CREDENTIALS: &str = r#"builder:pass "word\"#;
const CREDENTIALS_BASE64: &str = "YnVpbGRlcjpwYXNzICJ3b3JkXA==";
const MANIFEST_MEDIA_TYPE: &str = "application/vnd.oci.image.manifest.v1+json";

struct Registry {
    process: Child,
    address: String,
    directory: PathBuf,
}

impl Registry {
    fn start_server(project: &Project) -> Self {
        let directory = PathBuf::from(project.get_external_path("registry"));
        let (user, password) = CREDENTIALS.split_once(':').unwrap();
        let install_script = r#"cp /usr/bin/docker-registry /out && htpasswd -Bbc /out/users "$0" "$1""#;
        // Debian 11's build runs on the host's glibc. It cannot run in the sandbox, which has no network.
        let image = open_user_store().assemble_debian_image("bullseye", &["apache2-utils", "docker-registry"]).unwrap();
        run_in_image(&image, &["sh", "-c", install_script, user, password], &directory);
        let configuration = json!({
            "version": "0.1",
            "log": {"accesslog": {"disabled": true}},
            "storage": {"filesystem": {"rootdirectory": directory}},
            "http": {"addr": "127.0.0.1:0"},
            "auth": {"htpasswd": {"realm": "test", "path": directory.join("users")}},
        });
        fs::write(directory.join("config.yml"), configuration.to_string()).unwrap();
        let mut serve_command = Command::new(directory.join("docker-registry"));
        let mut process =
            serve_command.args(["serve", "config.yml"]).current_dir(&directory).stderr(Stdio::piped()).spawn().unwrap();
        let mut log = BufReader::new(process.stderr.take().unwrap()).lines().map_while(Result::ok);
        let address = log.find_map(|line| Some(line.split_once("listening on ")?.1.split('"').next()?.to_owned()));
        std::thread::spawn(|| log.for_each(drop));
        Self { process, address: address.expect("the registry starts"), directory }
    }

    fn run_curl(&self, args: &[&str]) -> String {
        run_command(
            Command::new("curl").args(["--silent", "--fail", "--noproxy", "*", "--user", CREDENTIALS]).args(args),
        )
        .assert_exit_status(0)
        .stdout
    }

    fn push_blob(&self, repository: &str, kind: &str, file: &Path) -> Value {
        let (digest, size) = files::hash_file(file).unwrap();
        let uploads_url = format!("http://{}/v2/{repository}/blobs/uploads/", self.address);
        let headers = self.run_curl(&["--request", "POST", "--include", &uploads_url]);
        let url = headers.lines().find_map(|line| line.strip_prefix("Location: ")).unwrap();
        self.run_curl(&["--upload-file", file.to_str().unwrap(), &format!("{url}&digest=sha256:{digest}")]);
        json!({"mediaType": format!("application/vnd.oci.image.{kind}"), "digest": format!("sha256:{digest}"), "size": size})
    }

    fn push_manifest(&self, repository: &str, tag: &str, manifest: &Value) -> Value {
        let (text, kind) = (manifest.to_string(), manifest["mediaType"].as_str().unwrap());
        let url = format!("http://{}/v2/{repository}/manifests/{tag}", self.address);
        self.run_curl(&["--request", "PUT", "--header", &format!("Content-Type: {kind}"), "--data-raw", &text, &url]);
        json!({"mediaType": kind, "digest": format!("sha256:{}", shipmatrix_model::Digest::from_bytes(&text)), "size": text.len()})
    }

    /// Pushes an image and returns its descriptor for an image index.
    fn push_image(&self, repository: &str, tag: &str, architecture: &str, layers: &[PathBuf]) -> Value {
        let (platform, config) =
            (json!({"architecture": architecture, "os": "linux"}), self.directory.join("image.json"));
        fs::write(&config, platform.to_string()).unwrap();
        let layers: Vec<_> = layers.iter().map(|layer| self.push_blob(repository, "layer.v1.tar", layer)).collect();
        let config = self.push_blob(repository, "config.v1+json", &config);
        let manifest =
            json!({"schemaVersion": 2, "mediaType": MANIFEST_MEDIA_TYPE, "config": config, "layers": layers});
        let mut entry = self.push_manifest(repository, tag, &manifest);
        entry["platform"] = platform;
        entry
    }

    /// Creates a layer that contains one file.
    fn create_small_layer(&self, name: &str) -> [PathBuf; 1] {
        let path = self.directory.join(format!("{name}.tar"));
        let mut tar = tar::Builder::new(fs::File::create(&path).unwrap());
        tar.append_path_with_name(self.directory.join("config.yml"), name).unwrap();
        [path]
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// Creates the command with `docker_config` as the content of Docker's config.json.
fn create_docker_command(project: &Project, args: &[&str], docker_config: &Value) -> Command {
    files::write_atomically(Path::new(&project.get_external_path("docker/config.json")), docker_config.to_string())
        .unwrap();
    let mut command = project.create_command(args);
    command
        .env("DOCKER_CONFIG", project.get_external_path("docker"))
        .env("REGISTRY_AUTH_FILE", project.get_external_path("none"));
    command.env_remove("SHIPMATRIX_REGISTRY_MIRROR");
    command
}

fn create_auth_config(registry: &str) -> Value {
    json!({"auths": {registry: {"auth": CREDENTIALS_BASE64}}})
}

fn set_base_image(project: &Project, base: &str) {
    let recipe = "app.id = 'com.example.tiny'\nsmoke.kind = 'self-test'\nmatrix.rows = ['linux-x86_64']";
    project.write_file("shipmatrix.toml", format!("{recipe}\ntoolchain.base = '{base}'"));
}

fn lock_with_base_image(project: &Project, base: &str, docker_config: &Value) -> CommandOutput {
    set_base_image(project, base);
    run_command(&mut create_docker_command(project, &["lock"], docker_config))
}

fn read_base_pins(project: &Project) -> LayerPins {
    let layers = project.read_locked_layers();
    layers.into_iter().find(|layer| layer.request.name.starts_with("base")).unwrap()
}

fn read_pinned_manifest(project: &Project) -> String {
    format!("sha256:{}", read_base_pins(project).packages.iter().find(|pin| pin.name == "manifest").unwrap().sha256)
}

#[test]
fn sniper_base_image_is_fetched_from_mirror() {
    let project = Project::create_tiny("");
    let registry = Registry::start_server(&project);
    run_in_image(&create_build_image(false), &["bash", "/src/base-layers.sh"], &registry.directory);
    let layers = ["lower.tar", "upper.tar.gz"].map(|name| registry.directory.join(name));
    registry.push_image("steamrt/sniper/sdk", "latest", "amd64", &layers);
    set_base_image(&project, "sniper");
    project.write_file("build.rs", r#"fn main() { assert!(!std::fs::exists("/etc/removed").unwrap()); }"#);
    project.patch_source(r#"*state = include_str!("/etc/base-name").into();"#);
    let run_with_mirror = |name| {
        let mut command = create_docker_command(&project, &[name], &create_auth_config(&registry.address));
        run_command(command.env("SHIPMATRIX_REGISTRY_MIRROR", &registry.address))
    };
    run_with_mirror("lock").assert_exit_status(0);
    assert!(!project.read_file("shipmatrix.lock").contains("debian"));

    registry.push_image("steamrt/sniper/sdk", "latest", "amd64", &registry.create_small_layer("moved"));
    run_with_mirror("build").assert_exit_status(0);
    let matrix = project.read_matrix();
    assert_eq!(list_row_statuses(&matrix), ["linux-x86_64 SHIPPED"]);
    assert_eq!(find_row(&matrix, "linux-x86_64")["smoke"]["digest"], "the studio's SDK");
}

#[test]
fn private_image_tag_is_pinned_to_digest() {
    let project = Project::create_tiny("");
    let registry = Registry::start_server(&project);
    let (name, auth_config) = (format!("{}/studio/sdk", registry.address), create_auth_config(&registry.address));
    let first_layer = registry.create_small_layer("first");
    let images = ["arm64", "amd64"]
        .map(|architecture| registry.push_image("studio/sdk", architecture, architecture, &first_layer));
    let index =
        json!({"schemaVersion": 2, "mediaType": "application/vnd.oci.image.index.v1+json", "manifests": images});
    registry.push_manifest("studio/sdk", "latest", &index);

    lock_with_base_image(&project, &name, &json!({}))
        .assert_exit_status(1)
        .assert_output_contains(&["registry-denied", "docker login"]);
    lock_with_base_image(&project, &name, &create_auth_config("other.example"))
        .assert_exit_status(1)
        .assert_output_contains(&["registry-denied"]);
    lock_with_base_image(&project, &format!("{name}:none"), &auth_config)
        .assert_exit_status(1)
        .assert_output_contains(&["404"]);
    lock_with_base_image(&project, &format!("{name}:arm64"), &auth_config)
        .assert_exit_status(2)
        .assert_output_contains(&["bad-base-image", "linux/arm64"]);
    lock_with_base_image(&project, "Not a name", &auth_config)
        .assert_exit_status(2)
        .assert_output_contains(&["bad-base-image"]);
    lock_with_base_image(&project, &name, &auth_config).assert_exit_status(0);
    assert_eq!(read_pinned_manifest(&project), images[1]["digest"]);

    // After the tag is updated, an empty cache still fetches the pinned image, which has no compiler.
    let updated_image = registry.push_image("studio/sdk", "latest", "amd64", &registry.create_small_layer("second"));
    let logins = vec![project.get_external_path("docker/config.json").into()];
    let settings = Settings { auth_files: logins, registry_mirror: None, ..Settings::from_environment() };
    let other_store = create_empty_store(project.get_external_path("cache"), settings);
    let fetched_paths = other_store.fetch_package_files(&read_base_pins(&project)).unwrap();
    assert_eq!(fs::read(&fetched_paths[0]).unwrap(), fs::read(&first_layer[0]).unwrap());
    assert!(other_store.assemble_build_image(&[read_base_pins(&project)]).unwrap_err().message.contains("gcc"));

    // A credential helper supplies the credentials instead of config.json.
    let helper = PathBuf::from(project.get_external_path("docker-credential-test"));
    let (user, password) = CREDENTIALS.split_once(':').unwrap();
    let helper_response = json!({"Username": user, "Secret": password});
    fs::write(
        &helper,
        format!("#!/bin/sh\n[ \"$1 $(cat)\" = 'get {}' ] && printf %s '{helper_response}'", registry.address),
    )
    .unwrap();
    files::set_mode(&helper, 0o755).unwrap();
    let path = prepend_to_path(project.get_external_path(""));
    run_command(
        create_docker_command(&project, &["lock", "--update"], &json!({"credsStore": "test"})).env("PATH", path),
    )
    .assert_exit_status(0);
    assert_eq!(read_pinned_manifest(&project), updated_image["digest"]);
    assert!(!project.read_file("shipmatrix.lock").contains("builder"));

    lock_with_base_image(&project, &format!("{name}:latest@{}", images[1]["digest"].as_str().unwrap()), &auth_config)
        .assert_exit_status(0);
    assert_eq!(read_pinned_manifest(&project), images[1]["digest"]);
}

#[test]
fn credentials_reach_token_service_but_not_blob_store() {
    let project = Project::create_tiny("");
    let config = json!({"architecture": "amd64", "os": "linux"}).to_string();
    let manifest =
        json!({"config": {"digest": format!("sha256:{}", shipmatrix_model::Digest::from_bytes(&config))}}).to_string();
    let digest = format!("sha256:{}", shipmatrix_model::Digest::from_bytes(&manifest));
    let create_response =
        |allowed: bool, body: &str| Response::Text(if allowed { "200 OK" } else { "403 No" }.into(), body.into());
    let blob_store_url = MockServer::start_server(move |_, request_head| {
        create_response(!request_head.to_lowercase().contains("authorization"), &config)
    })
    .get_url();
    let token_service = MockServer::start_server(move |_, request_head| {
        create_response(request_head.contains(CREDENTIALS_BASE64), r#"{"token": "granted"}"#)
    });
    let challenge =
        format!("401 No\r\nWww-Authenticate: Bearer realm=\"{}/token\",service=\"mock\"", token_service.get_url());
    let registry = MockServer::start_server(move |path, request_head| {
        match request_head.contains("authorization: Bearer granted") {
            false => Response::Text(challenge.clone(), String::new()),
            true if path.contains("/blobs/") => {
                Response::Text(format!("307 There\r\nLocation: {blob_store_url}/blob"), String::new())
            }
            true => create_response(true, &manifest),
        }
    });

    let name = format!("{}/sdk", registry.address);
    lock_with_base_image(&project, &name, &json!({}))
        .assert_exit_status(1)
        .assert_output_contains(&["registry-denied"]);
    lock_with_base_image(&project, &name, &create_auth_config(&registry.address)).assert_exit_status(0);
    assert_eq!(read_pinned_manifest(&project), digest);
    assert_eq!(token_service.take_requests()[1].to_lowercase(), "/token?scope=repository%3asdk%3apull&service=mock");
}

#[test]
fn library_gate_allows_steam_runtime_libraries() {
    let create_project_linking = |package: &str, library: &str, symbol: &str| {
        let project = Project::create_tiny(&format!("engine.system-packages = ['{package}']"));
        project.patch_source(&format!(
            r#"#[link(name = "{library}")] unsafe extern "C" {{ fn {symbol}(); }}
            std::hint::black_box({symbol} as *const ());"#
        ));
        project
    };
    let steam_recipe = "gates.libraries = ['steam-runtime']";
    let ogg_project = create_project_linking("libogg-dev", "ogg", "ogg_sync_init");
    ogg_project
        .run_shipmatrix(&["build"])
        .assert_exit_status(1)
        .assert_output_contains(&["gate-failed", "needs libogg.so.0"]);
    ogg_project.configure_recipe(steam_recipe);
    assert_eq!(list_row_statuses(&ogg_project.build_release(&[])), ["linux-x86_64 SHIPPED"]);

    let lzo_project = create_project_linking("liblzo2-dev", "lzo2", "lzo_version");
    lzo_project.configure_recipe(steam_recipe);
    lzo_project
        .run_shipmatrix(&["build"])
        .assert_exit_status(1)
        .assert_output_contains(&["gate-failed", "needs liblzo2.so.2"]);
}
