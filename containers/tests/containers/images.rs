use crate::support::*;
use shipmatrix_cache::Cache;
use shipmatrix_containers::{Mount, Settings, Store, list_layer_requests, toolchain};
use shipmatrix_model::{BuildSpec, Digest, ErrorCode, LayerPins, LayerRequest};
use std::fs;
use std::io::{Read, Write};
use std::process::Command;
use std::time::SystemTime;
use tempfile::tempdir;

fn create_cross_spec() -> BuildSpec {
    let (targets, system_packages) = (to_strings(&["aarch64-unknown-linux-gnu"]), to_strings(&["zlib1g-dev"]));
    BuildSpec { targets, system_packages, zig: true, ..BuildSpec::default() }
}

/// A subset of a default layer's pins, for tests that need an isolated cache.
fn select_pins(layer: &str, packages: &[&str]) -> LayerPins {
    let request = list_layer_requests(&create_cross_spec()).into_iter().find(|request| request.name == layer).unwrap();
    let mut pins = open_store().resolve_layer(&request, false).unwrap();
    pins.packages.retain(|pin| packages.contains(&pin.name.as_str()));
    assert_eq!(pins.packages.len(), packages.len());
    pins
}

fn create_system_request(packages: &[&str]) -> LayerRequest {
    list_layer_requests(&BuildSpec { system_packages: to_strings(packages), ..BuildSpec::default() }).pop().unwrap()
}

#[test]
fn layers_are_named_by_their_contents() {
    let names: Vec<_> = list_layer_requests(&create_cross_spec()).into_iter().map(|request| request.name).collect();
    assert_eq!(names[..2], ["debian-11", "rust-1.94.0"]);
    assert_eq!(names.len(), 7);
    assert_eq!(create_system_request(&["a", "b"]), create_system_request(&["b", "a", "b"]));
    assert_ne!(create_system_request(&["a", "b"]).name, create_system_request(&["a"]).name);
}

#[test]
fn the_built_in_rows_resolve_without_a_client() {
    let cache = tempdir().unwrap();
    let store = open_offline_store_with_progress(cache.path(), |step| panic!("{step}"));
    let targets = ["aarch64-unknown-linux-gnu", "x86_64-pc-windows-msvc", "wasm32-unknown-unknown"];
    let apple_targets = ["aarch64-apple-darwin", "x86_64-apple-darwin", "aarch64-apple-ios"];
    let spec = BuildSpec { targets: to_strings(&[targets, apple_targets].concat()), zig: true, ..BuildSpec::default() };
    for request in list_layer_requests(&spec) {
        assert!(!store.resolve_layer(&request, false).unwrap().packages.is_empty());
    }
}

#[test]
fn both_runtimes_compile_the_same_bytes() {
    let image = assemble_build_image(&create_cross_spec());
    let build = r#"
        export PATH=$PATH:/opt/rust/bin:/opt/zig/bin LD_LIBRARY_PATH=/opt/rust/lib
        printf '#include <zlib.h>\nint sum(void) { return adler32(1, (void *)"a", 1); }' >sum.c
        echo 'extern "C" { fn sum() -> i32; } fn main() { println!("{}", unsafe { sum() }) }' >main.rs
        cc -c sum.c && ar rc libsum.a sum.o && rustc -O main.rs -L . -l static=sum -l z
        ./main
        zig version
        cargo --version >&2
        /opt/rust/lib/rustlib/x86_64-unknown-linux-gnu/bin/rust-lld -flavor gnu --version >&2
        /opt/rust/lib/rustlib/x86_64-unknown-linux-gnu/bin/rust-objcopy --version >&2
        readlink -e /opt/sysroot/aarch64-linux-gnu/usr/lib/aarch64-linux-gnu/libz.so
        grep -ac placehold /opt/zig/lib/libxml2.so.16 || true
        sha256sum main"#;
    let results: Vec<String> = list_runtimes().iter().map(|runtime| run_script(runtime, &image, build, &[])).collect();
    let expected = "6422626\n0.15.2\n/opt/sysroot/aarch64-linux-gnu/lib/aarch64-linux-gnu/libz.so.1.2.11\n0\n";
    assert!(results[0].starts_with(expected), "{}", results[0]);
    assert!(results.iter().all(|result| *result == results[0]), "{results:?}");
}

/// The digests change only with the pins, the layers' definitions, or the way that we write a tar.
#[test]
fn imported_packages_yield_the_same_layers_offline() {
    let layers = [select_pins("debian-11", &["dash", "perl-base"]), select_pins("zig", &["libxml2-16"])];
    let cache = tempdir().unwrap();
    let offline = open_offline_store(cache.path());
    assert_eq!(offline.assemble_build_image(&layers[..1]).unwrap_err().code, ErrorCode::FetchFailed);
    for layer in &layers {
        for (file, pin) in open_store().fetch_package_files(layer).unwrap().iter().zip(&layer.packages) {
            assert_eq!(offline.import_package(file).unwrap(), pin.sha256);
        }
    }
    let image = offline.assemble_build_image(&layers).unwrap();
    assert_eq!(image.get_digest(), open_store().assemble_build_image(&layers).unwrap().get_digest());
    assert_eq!(
        image.list_diff_ids()[..2],
        [
            "sha256:6810199bbd98284b3e8784aec347aee588ea7acf4c150c64be4d26b52078d109",
            "sha256:11be0505ec52c9a47cb1a3f2bf557898ce4a0cc4fe548ef1fe1fd3fac7b5831b"
        ]
    );

    let warm = open_offline_store_with_progress(cache.path(), |step| panic!("a warm call did work: {step}"));
    assert_eq!(warm.assemble_build_image(&layers).unwrap().get_digest(), image.get_digest());
}

#[test]
fn download_with_mismatched_hash_is_rejected() {
    for mut layer in [select_pins("debian-11", &["mawk"]), select_pins("zig", &["libzlib"])] {
        layer.packages[0].sha256 = Digest::from_bytes("other content");
        let error = open_store().assemble_build_image(&[layer.clone()]).unwrap_err();
        assert_eq!(error.code, ErrorCode::HashMismatch);
        assert!(error.message.contains(&layer.packages[0].name), "{error}");
    }
}

#[test]
fn invalid_package_names_are_reported() {
    let unknown = open_store().resolve_layer(&create_system_request(&["libnosuchthing-dev"]), false).unwrap_err();
    assert_eq!(unknown.code, ErrorCode::ResolveFailed);
    assert!(unknown.message.contains("libnosuchthing-dev"), "{unknown}");
    for name in ["--version", "./local.deb", "two words", "other::zlib", ""] {
        assert_eq!(
            open_store().resolve_layer(&create_system_request(&[name]), false).unwrap_err().code,
            ErrorCode::BadPin,
            "{name}"
        );
    }
}

#[test]
fn corrupt_cache_is_repaired() {
    let layers = [select_pins("debian-11", &["bash", "coreutils", "dash", "libc6", "libtinfo6"])];
    let cache = tempdir().unwrap();
    let offline = open_offline_store(cache.path());
    for file in open_store().fetch_package_files(&layers[0]).unwrap() {
        offline.import_package(&file).unwrap();
    }
    let compute_checksum =
        || run_script(&select_sandbox(), &offline.assemble_build_image(&layers).unwrap(), "sha256sum /usr/bin/od", &[]);
    let before = compute_checksum();

    let root = fs::read_dir(cache.path().join("roots-v1")).unwrap().next().unwrap().unwrap().path();
    let size = fs::metadata(root.join("usr/bin/od")).unwrap().len();
    fs::write(root.join("usr/bin/od"), vec![0; size as usize]).unwrap();
    assert_eq!(compute_checksum(), before);

    for layer in fs::read_dir(cache.path().join("layers-v1")).unwrap() {
        fs::write(layer.unwrap().path().join("summary.json"), "{").unwrap();
    }
    assert_eq!(compute_checksum(), before);

    // A corrupt package file is never used: it is fetched again, which this store cannot do.
    fs::write(&offline.fetch_package_files(&layers[0]).unwrap()[0], "truncated").unwrap();
    assert_eq!(offline.fetch_package_files(&layers[0]).unwrap_err().code, ErrorCode::FetchFailed);
}

#[test]
fn corrupt_kit_is_rebuilt() {
    let (cache, image) = (tempdir().unwrap(), assemble_build_image(&create_cross_spec()));
    let script = format!(
        "PATH={}; for file in kits windows/imports; do source /opt/shipmatrix/$file.sh; done
        add_imports winmm; sha256sum $libraries",
        toolchain::get_default_environment()["PATH"]
    );
    let compute_checksum =
        || run_script(&select_sandbox(), &image, &script, &[Mount::new_writable(cache.path(), "/cache")]);
    let before = compute_checksum();
    fs::write(cache.path().join("kits/windows/imports/winmm.def/imports.lib"), "!<arch>\n").unwrap();
    assert_eq!(compute_checksum(), before);
}

#[test]
fn truncated_download_is_not_cached() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let rustup_server = Some(format!("http://{}", listener.local_addr().unwrap()));
    std::thread::spawn(move || {
        for (mut stream, body) in listener.incoming().flatten().zip(["who", "whole"]) {
            let _ = stream.read(&mut [0; 4096]);
            write!(stream, "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\n{body}").unwrap();
        }
    });
    let cache = tempdir().unwrap();
    let store =
        open_offline_store(cache.path()).with_settings(Settings { rustup_server, ..Settings::from_environment() });
    let request = list_layer_requests(&BuildSpec { rustup: true, ..BuildSpec::default() }).remove(1);
    let pin = shipmatrix_model::Pin {
        name: "rustc.tar.xz".into(),
        version: "today".into(),
        sha256: Digest::from_bytes("whole"),
    };
    let layer = LayerPins { request, packages: vec![pin] };
    assert_eq!(store.fetch_package_files(&layer).unwrap_err().code, ErrorCode::FetchFailed);
    assert!(!cache.path().join("packages-v1").exists());
    assert_eq!(read_text(&store.fetch_package_files(&layer).unwrap()[0]), "whole");
}

fn run_docker(args: &[&str]) -> bool {
    let output = Command::new("docker").args(args).output().unwrap();
    println!("{}", String::from_utf8_lossy(&output.stderr));
    output.status.success()
}

#[test]
fn unused_image_is_removed_from_the_engine() {
    let cache = tempdir().unwrap();
    let offline = open_offline_store(cache.path());
    let Some(runtime) = connect_engine(&offline) else { return };
    let run_image = |extra| {
        let layer = select_pins("debian-11", &["coreutils", "dash", "libc6", extra]);
        open_store()
            .fetch_package_files(&layer)
            .unwrap()
            .iter()
            .for_each(|file| _ = offline.import_package(file).unwrap());
        let image = offline.assemble_build_image(&[layer]).unwrap();
        let tag = image.get_digest().replace("sha256", "localhost/shipmatrix");
        run_docker(&["rmi", &tag]);
        runtime.run_tool(&image, &["true"], &[]).unwrap();
        tag
    };
    let (old, recent) = (run_image("sed"), run_image("grep"));
    let mut usage_files = walkdir::WalkDir::new(cache.path().join("engine-images")).into_iter().flatten();
    let last_use = usage_files.find(|file| old.ends_with(file.file_name().to_str().unwrap())).unwrap();
    fs::File::open(last_use.path()).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    let new = run_image("mawk");
    assert_eq!([old, recent, new].map(|tag| run_docker(&["rmi", &tag])), [false, true, true]);
}

/// The image is like the default one, Debian with micromamba, and has this machine's mirror and certificates.
#[test]
fn a_host_without_the_clients_fetches_in_a_container() {
    if connect_engine(&open_store()).is_none() {
        return;
    }
    let directory = tempdir().unwrap();
    let apt = Command::new("sh").args(["-c", include_str!("../../scripts/apt.sh"), "apt", "mirror"]).output().unwrap();
    let script = format!(
        "mkdir -p etc/apt/apt.conf.d etc/ssl/certs usr/local/bin var/lib/dpkg; : >var/lib/dpkg/status
        echo 'deb {} bookworm main' >etc/apt/sources.list
        cp -L /src/apt/apt.conf.d/* etc/apt/apt.conf.d; cp /src/ssl/certs/ca-certificates.crt etc/ssl/certs
        cp /vendor/micromamba usr/local/bin
        cp -an /bin /etc /lib /lib64 /usr /var . && tar -cf /out/image.tar *",
        String::from_utf8_lossy(&apt.stdout).trim()
    );
    let micromamba = which::which("micromamba").unwrap().canonicalize().unwrap();
    let mounts = [
        Mount::new_read_only("/etc", "/src"),
        Mount::new_read_only(micromamba.parent().unwrap(), "/vendor"),
        Mount::new_writable(directory.path(), "/out"),
    ];
    run_script(
        &select_sandbox(),
        &open_store().assemble_debian_image("bookworm", &["apt", "bash", "tar"]).unwrap(),
        &script,
        &mounts,
    );
    let fetch_image = format!("localhost/shipmatrix-test-clients:{}", std::process::id());
    assert!(run_docker(&["import", directory.path().join("image.tar").to_str().unwrap(), &fetch_image]));

    let settings =
        Settings { fetch_image: fetch_image.clone(), fetch_in_container: true, ..Settings::from_environment() };
    let container_store =
        Store::new(Cache::open(&directory.path().join("cache")).unwrap(), |_| {}).with_settings(settings);
    let layers = [select_pins("debian-11", &["mawk"]), select_pins("zig", &["libzlib"])];
    let image = container_store.assemble_build_image(&layers);
    assert!(run_docker(&["rmi", &fetch_image]));
    assert_eq!(image.unwrap().get_digest(), open_store().assemble_build_image(&layers).unwrap().get_digest());
}
