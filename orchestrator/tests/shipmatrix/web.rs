//! The web row in a real Chromium. Smoke tests serve it under a sub-path, and missing files return 403.

use crate::support::{Project, find_row, list_row_statuses};
use shipmatrix_containers::Tools;
use std::fs;

/// Uses external tools to compare the zip with the site directory, and the directory with its manifest.
const SITE_CHECK_SCRIPT: &str = r#"
set -eu
unzip -q ./*-web.zip -d /tmp/site
diff -r /tmp/site ./*-web
cd /tmp/site
jq -r '.files[] | "\(.sha256)  \(.path)"' shipmatrix-web.json | sha256sum --quiet -c
test "$(find . -type f | wc -l)" = "$(jq '.files | length + 1' shipmatrix-web.json)"
wasm=$(echo ./*.wasm)
test "$wasm" = "./skyhop.$(sha256sum "$wasm" | cut -c1-16).wasm"
gzip -dc "$wasm.gz" | cmp - "$wasm"
brotli -dc "$wasm.br" | cmp - "$wasm"
test "$(wc -c <"$wasm.gz")" = "$(jq '.files[] | select(.role == "engine").gzipSize' shipmatrix-web.json)"
grep -q "^/${wasm#./}" _headers
ls index.html HOSTING.txt assets/help.txt
"#;

#[test]
fn reference_game_ships_on_web_with_content_id_and_digest_of_linux() {
    let project = Project::create_game("web.compress = ['brotli', 'gzip']\nsmoke.scenario = ['smoke', 'cooked']");
    let matrix = project.build_release(&["--row=web", "--row=linux-x86_64"]);
    let (web, linux) = (find_row(&matrix, "web"), find_row(&matrix, "linux-x86_64"));
    assert_eq!([&web["status"], &web["smoke"]["ranOn"]], ["SHIPPED", "chromium"]);
    assert!(web["smoke"]["digest"].is_string());
    assert_eq!([&web["contentId"], &web["smoke"]["digest"]], [&linux["contentId"], &linux["smoke"]["digest"]]);
    assert!(project.get_release_directory().join("run/web/screenshot.png").is_file());

    let tools = Tools::install_packages(&["brotli", "diffutils", "gzip", "jq", "unzip"]).unwrap();
    let output = tools.run_command(&project.get_release_directory(), &["sh", "-c", SITE_CHECK_SCRIPT]).unwrap();
    assert!(
        output.stdout.contains("assets/help.txt") && output.stderr.is_empty(),
        "{}{}",
        output.stdout,
        output.stderr
    );

    let release = project.get_release_directory().display().to_string();
    project.run_shipmatrix(&["verify", &release]).assert_exit_status(0);
    fs::write(project.get_release_directory().join("skyhop-1.2.0-web/index.html"), "defaced").unwrap();
    project
        .run_shipmatrix(&["verify", &release])
        .assert_exit_status(1)
        .assert_output_contains(&["skyhop-1.2.0-web", "index.html"]);
}

#[test]
#[ignore = "slow: compiles a second wasm-bindgen"]
fn wasm_bindgen_version_follows_cargo_lock() {
    let project = Project::from_fixture("web-bindgen");
    project.run_cargo(&["update", "wasm-bindgen", "--precise=0.2.100"]);
    assert_eq!(list_row_statuses(&project.build_release(&[])), ["web SHIPPED"]);
}

#[test]
fn wasm_bindgen_game_ships_and_missing_files_return_404() {
    let project = Project::from_fixture("web-bindgen");
    let unoptimized = project.build_release(&[]);
    assert_eq!(list_row_statuses(&unoptimized), ["web SHIPPED"]);

    project.configure_recipe("web = { wasm-opt = ['-Oz'], preload = ['assets/*.txt'] }");
    let optimized = project.build_release(&[]);
    assert_eq!(list_row_statuses(&optimized), ["web SHIPPED"]);
    let get_engine_size = |matrix: &serde_json::Value| find_row(matrix, "web")["engine"]["size"].as_u64().unwrap();
    assert!(get_engine_size(&optimized) < get_engine_size(&unoptimized));
}

const DRAW_SCRIPT: &str =
    "Object.assign(document.querySelector('canvas').getContext('2d'), { fillStyle: 'red' }).fillRect(9, 9, 99, 99);";

/// Creates a project with an empty wasm module, and `script` as a mock of the game.
fn create_scripted_project(recipe: &str, script: &str) -> Project {
    let project = Project::from_fixture("tiny");
    project.write_file("src/main.rs", "fn main() {}");
    project.write_file("game.js", script);
    project.configure_recipe(&format!(
        "matrix.rows = ['web']\nsmoke.kind = 'window'\nrows.web.native = ['game.js']\n{recipe}"
    ));
    project
}

#[test]
fn custom_page_gets_loader_and_escaped_title() {
    let title = r#"</title><script>alert("{{icon}}")</script> é"#;
    let check_script =
        format!("if (document.title !== {title:?} || !document.querySelector('main #mine')) throw document.title;");
    let project = create_scripted_project("", &format!("{check_script}{DRAW_SCRIPT}"));
    project.write_file(
        "page.html",
        "\u{feff}<title>{{title}}</title>\r\n<BODY><main><canvas id=mine></canvas></main></BODY>\r\n",
    );
    project.configure_recipe(&format!("app.title = '{title}'\nweb = {{ page = 'page.html', canvas = 'mine' }}"));
    assert_eq!(list_row_statuses(&project.build_release(&[])), ["web SHIPPED"]);
}

#[test]
fn page_with_runtime_error_is_not_shipped() {
    let project = create_scripted_project("web.needs = ['webgl2']", "");
    let no_webgl = "<body><script>HTMLCanvasElement.prototype.getContext = () => null</script></body>";
    let cases = [
        (format!("{DRAW_SCRIPT} console.error('out of mana')"), "console error: out of mana"),
        (format!("{DRAW_SCRIPT} setTimeout(() => undefinedName, 500)"), "undefinedName"),
        (format!("{DRAW_SCRIPT} new Image().src = 'missing.png'"), "403"),
        (format!("{DRAW_SCRIPT} setTimeout(() => fetch('assets/lost.ogg'), 1000)"), "assets/lost.ogg is not among"),
    ];
    let assert_smoke_test_fails = |expected_message| {
        project.run_shipmatrix(&["build"]).assert_exit_status(1).assert_output_contains(&[expected_message]);
        assert_eq!(list_row_statuses(&project.read_matrix()), ["web NOT-SHIPPED smoke-failed"]);
        assert!(!project.get_release_directory().join("tiny-1.0.0-web").exists());
    };
    for (script, expected_message) in cases {
        project.write_file("game.js", script);
        assert_smoke_test_fails(expected_message);
    }
    project.write_file("page.html", no_webgl);
    project.configure_recipe("web.page = 'page.html'");
    assert_smoke_test_fails("This game needs WebGL 2");

    // Text over the canvas does not count as rendered output.
    project.write_file(
        "page.html",
        "<body><h1 style='position: fixed; top: 0; color: red'>LOADING, PLEASE WAIT</h1></body>",
    );
    project.write_file("game.js", "");
    project.configure_recipe("smoke.timeout = 15");
    assert_smoke_test_fails("stayed blank");
}

#[test]
fn size_gates_count_preloaded_files_and_report_largest() {
    let project = create_scripted_project("gates.first-download = '200kB'", "");
    let incompressible_bytes =
        (0u32..10_000).flat_map(|number| shipmatrix_model::Digest::from_bytes(number.to_le_bytes()).0);
    project.write_file("assets/music.ogg", Vec::from_iter(incompressible_bytes));
    project.write_file("assets/silence.wav", vec![0; 1_000_000]);
    let build_with_recipe = |recipe| {
        project.configure_recipe(recipe);
        project.run_shipmatrix(&["build", "--no-smoke"])
    };
    build_with_recipe("web.preload = ['assets/silence.wav']").assert_exit_status(0);
    build_with_recipe("web.preload = ['assets']")
        .assert_exit_status(1)
        .assert_output_contains(&["first-download", "largest files are assets/music.ogg (320"]);
    build_with_recipe("web.preload = []\ngates.web-size = '1MB'")
        .assert_exit_status(1)
        .assert_output_contains(&["web-size", "largest files are assets/silence.wav"]);
    build_with_recipe("web.preload = ['asets']")
        .assert_exit_status(2)
        .assert_output_contains(&["`asets`, which matches no file"]);
    project.write_file("index.html", "");
    build_with_recipe("web.preload = []\npayload.include = ['index.html']")
        .assert_exit_status(1)
        .assert_output_contains(&["index.html", "[web] page"]);
}
