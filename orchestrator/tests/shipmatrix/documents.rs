//! Validates the SBOM and the provenance against their published schemas, and the report in Chromium.

mod credentials;

use crate::external_tools::run_script_with_tools;
use crate::support::{Project, hash_release_files, read_json};
use serde_json::{Value, json};
use shipmatrix_containers::Tools;
use std::fs;

const SBOM: &str = "tiny-1.0.0.cdx.json";
const PROVENANCE: &str = "tiny-1.0.0.intoto.json";

fn read_document(project: &Project, name: &str) -> Value {
    read_json(project.get_release_directory().join(name))
}

/// Has a registry dependency, Windows-only, build and dev path dependencies, and a credited asset.
fn create_project_with_dependencies() -> Project {
    let project = Project::from_fixture("tiny");
    for (name, license) in [("windows-only", "MIT/Apache-2.0"), ("build-only", "Our own terms"), ("test-only", "MIT")] {
        project.write_file(
            &format!("{name}/Cargo.toml"),
            format!("[package]\nname = '{name}'\nversion = '0.1.0+x'\nlicense = '{license}'"),
        );
        project.write_file(&format!("{name}/src/lib.rs"), "");
    }
    let dependencies = "\n[dependencies.cfg-if]\nversion = '1'\n[target.'cfg(windows)'.dependencies]\nwindows-only.path = 'windows-only'\n\
                        [build-dependencies]\nbuild-only.path = 'build-only'\n[dev-dependencies]\ntest-only.path = 'test-only'\n";
    project.append_to_file("Cargo.toml", dependencies);
    project.write_file("build.rs", "fn main() {}");
    project.remove_file("Cargo.lock");
    project.configure_recipe("matrix.rows = ['linux-x86_64', 'windows-x86_64']\n[[credits]]\nfiles = ['assets/*']\nlicense = 'CC0-1.0'\nauthor = 'An Artist'");
    project
}

#[test]
fn sbom_and_provenance_are_valid_and_list_inputs_and_outputs() {
    let project = create_project_with_dependencies();
    let matrix = project.build_release(&["--row", "linux-x86_64", "--no-smoke"]);
    let packages = "golang-github-in-toto-attestation-dev libprotobuf-dev protobuf-compiler python3 python3-cyclonedx-lib \
                    python3-jsonschema python3-protobuf";
    let tools = Tools::install_packages(&packages.split(' ').collect::<Vec<_>>()).unwrap();
    project.write_file("../validate.py", include_str!("scripts/validate-documents.py"));
    let script = format!(
        "cd project/dist/release/1.0.0; python3 /out/validate.py {SBOM} {PROVENANCE}
         sed s/SHA-256/SHA-257/ {SBOM} > /tmp/bad; if python3 /out/validate.py /tmp/bad {PROVENANCE}; then exit 1; fi
         sed s/runDetails/runs/ {PROVENANCE} > /tmp/bad; if python3 /out/validate.py {SBOM} /tmp/bad; then exit 1; fi"
    );
    run_script_with_tools(&tools, project.temp_directory.path(), &script);

    let sbom = read_document(&project, SBOM);
    let components = sbom["components"].as_array().unwrap();
    let find_component = |name: &str| {
        components.iter().find(|component| {
            component["name"] == name && !component["bom-ref"].as_str().unwrap().starts_with("launcher")
        })
    };
    let registry_crate = find_component("cfg-if").unwrap();
    assert!(project.read_file("Cargo.lock").contains(registry_crate["hashes"][0]["content"].as_str().unwrap()));
    assert!(registry_crate["purl"].as_str().unwrap().starts_with("pkg:cargo/cfg-if@1."));
    let windows_only = find_component("windows-only").unwrap();
    assert_eq!(
        (&windows_only["licenses"][0]["expression"], &windows_only["properties"][1]["value"]),
        (&json!("MIT OR Apache-2.0"), &json!("windows-x86_64"))
    );
    assert_eq!(
        (&find_component("build-only").unwrap()["scope"], find_component("test-only")),
        (&json!("excluded"), None)
    );
    assert_eq!(find_component("assets/hello.txt").unwrap()["authors"][0]["name"], "An Artist");
    let nodes = sbom["dependencies"].as_array().unwrap();
    assert!(nodes.iter().any(|node| node["dependsOn"] != json!([])), "the SBOM has no dependency edge");
    for node in nodes {
        let mut references = node["dependsOn"].as_array().unwrap().iter().chain([&node["ref"]]);
        assert!(
            references
                .all(|reference| reference == "app"
                    || components.iter().any(|component| component["bom-ref"] == *reference)),
            "{node}"
        );
    }

    let statement = read_document(&project, PROVENANCE);
    let mut files = hash_release_files(project.get_release_directory());
    files.retain(|name, _| ![PROVENANCE, "MATRIX.json", "SHA256SUMS"].contains(&name.as_str()));
    let subjects = statement["subject"]
        .as_array()
        .unwrap()
        .iter()
        .map(|subject| (subject["name"].as_str().unwrap(), &subject["digest"]["sha256"]));
    assert_eq!(subjects.map(|(name, hash)| (name, hash.clone())).collect::<Value>(), json!(files));
    assert_eq!(
        statement["predicate"]["buildDefinition"]["resolvedDependencies"][0]["digest"]["gitCommit"],
        matrix["source"]["commit"]
    );
}

#[test]
fn documents_are_independent_of_directory_and_smoke_test_and_sbom_of_row_selection() {
    let (first, second) = (Project::create_tiny("[variants.hd]"), Project::create_tiny("[variants.hd]"));
    // Without git, because two commits of the same tree can have different timestamps.
    [&first, &second].iter().for_each(|project| fs::remove_dir_all(project.directory.join(".git")).unwrap());
    first.build_release(&[]);
    second.build_release(&["--no-smoke"]);
    let expected = hash_release_files(first.get_release_directory());
    assert_eq!(
        [SBOM, PROVENANCE].map(|name| hash_release_files(second.get_release_directory())[name] == expected[name]),
        [true, true]
    );
    second.build_release(&["--row", "linux-x86_64+hd"]);
    assert_eq!(
        [SBOM, PROVENANCE].map(|name| hash_release_files(second.get_release_directory())[name] == expected[name]),
        [true, false]
    );
}

#[test]
fn report_fits_narrow_viewport_follows_color_scheme_and_escapes_text() {
    const TITLE: &str = "</title><img src=x onerror=alert(1)> & \"Co\"";
    const LINE: &str = "</pre><script>document.title='taken'</script><marquee>";
    let project = Project::create_tiny(&format!(
        "app.title = '{TITLE}'\n[variants.hd]\n[rows.'linux-x86_64+hd'.smoke]\nkind = 'command'\nstdout = '<blink>'"
    ));
    project.patch_source(&format!("eprintln!(\"{LINE}{{}}\", \"unbroken\".repeat(40));"));
    project.run_shipmatrix(&["build"]).assert_exit_status(1);

    // Copied to another directory to check that the report is self-contained.
    fs::copy(project.get_release_directory().join("run/report.html"), project.get_external_path("report.html"))
        .unwrap();
    project.write_file("../probe.html", include_str!("scripts/probe-report.html"));
    let chromium = Tools::install_packages(&["chromium-headless-shell"]).unwrap();
    let flags =
        "--no-sandbox --no-zygote --disable-gpu --disable-dev-shm-usage --allow-file-access-from-files --dump-dom";
    let dom = run_script_with_tools(
        &chromium,
        project.temp_directory.path(),
        &format!("/usr/lib/chromium/chromium-headless-shell {flags} file:///out/probe.html"),
    );
    let views: [Value; 2] =
        serde_json::from_str(dom.split_once("<output>").unwrap().1.split_once("</output>").unwrap().0).unwrap();
    for view in &views {
        assert_eq!(
            (&view["title"], &view["overflows"]),
            (&json!(format!("{TITLE} 1.0.0: release report")), &json!(false))
        );
        assert_eq!(view["links"], json!([true, true]));
        for text in
            [TITLE, LINE, "<blink>", "1 shipped", "1 failed", "smoke-failed", "limit: 2.31", "shipmatrix reproduce"]
        {
            assert!(view["text"].as_str().unwrap().contains(text), "no `{text}` in {view}");
        }
        let mut names = [&view["tags"], &view["attributes"]].into_iter().flat_map(|names| names.as_array().unwrap());
        assert!(
            names.all(|name| !["img", "script", "marquee", "blink", "link", "src", "onerror"]
                .contains(&name.as_str().unwrap())),
            "{view}"
        );
    }
    let [light, dark] = views.map(|view| view["brightness"].as_u64().unwrap());
    assert!(light > 200 && dark < 50, "background brightness is {light} in light mode and {dark} in dark mode");
}
