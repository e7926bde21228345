//! The Windows launcher under Wine. The engine's smoke test starts launchers and asserts their behavior.

use crate::support::Project;
use std::fs;

#[test]
fn windows_launcher_passes_checks_under_wine() {
    let recipe = r#"
        matrix.rows = ["windows-x86_64"]
        smoke = { kind = "command", args = ["check"], stdout = "all checks passed" }
    "#;
    let project = Project::create_tiny(recipe);
    project.write_file("src/main.rs", include_str!("windows_launcher/engine.rs"));
    project.write_file("assets/old.exe", "");
    project.build_release(&["--no-smoke"]);
    project.write_file(
        "assets/old.exe",
        fs::read(project.get_release_directory().join("tiny-1.0.0-windows-x86_64.exe")).unwrap(),
    );
    project.write_file("assets/hello.txt", "updated");
    assert_eq!(project.build_release(&[])["rows"][0]["status"], "SHIPPED");
}
