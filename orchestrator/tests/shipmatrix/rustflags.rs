//! A crate that the project's rustflags enable is listed and gated like any other.

use crate::support::*;

/// A project that depends on the GPL crate `extra` under `condition`, and whose license gate allows only MIT.
fn create_project(condition: &str, cargo_config: &str, recipe: &str) -> Project {
    let project = Project::create_bare();
    let manifest = "[package]\nname = 'extra'\nversion = '0.4.0'\nedition = '2024'\nlicense = 'GPL-3.0-only'";
    project.write_file("extra/Cargo.toml", manifest);
    project.write_file("extra/src/lib.rs", "");
    let dependency = format!("exclude = ['extra']\n[target.'cfg({condition})'.dependencies]\nextra.path = 'extra'\n");
    project.append_to_file("Cargo.toml", &dependency);
    project.write_file(".cargo/config.toml", cargo_config);
    project.remove_file("Cargo.lock");
    project.configure_recipe(&format!("gates.licenses = ['MIT']\n{recipe}"));
    project
}

#[test]
fn crate_enabled_by_rustflags_fails_license_gate() {
    let cases = [
        ("custom", "build.rustflags = ['--cfg', 'custom']", ""),
        ("custom", "target.x86_64-unknown-linux-gnu.rustflags = '--cfg=custom'", ""),
        ("custom", "build.rustflags = ['-Dwarnings']\ntarget.'cfg(unix)'.rustflags = ['--cfg', 'custom']", ""),
        ("target_feature = \"avx2\"", "build.rustflags = ['-C', 'target-feature=+avx2']", ""),
        ("target_feature = \"avx2\"", "build.rustflags = ['-Ctarget-cpu=x86-64-v3']", ""),
        ("custom", "", "engine.env.RUSTFLAGS = '--cfg custom'"),
        ("custom", "", "rows.linux-x86_64.env.CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUSTFLAGS = '--cfg custom'"),
        ("custom", "include = ['flags.toml']", ""),
    ];
    for (condition, cargo_config, recipe) in cases {
        let project = create_project(condition, cargo_config, recipe);
        project.write_file(".cargo/flags.toml", "build.rustflags = ['--cfg', 'custom']");
        project
            .run_shipmatrix(&["build"])
            .assert_exit_status(1)
            .assert_output_contains(&["extra is under GPL-3.0-only"]);
    }
}

#[test]
fn notices_and_sbom_list_exactly_the_linked_crates() {
    let project = create_project("custom", "build.rustflags = ['--cfg', 'custom']", "");
    let assert_is_listed = |expected: bool| {
        // The program compiles only if the build agrees.
        let main = if expected { "use extra as _;" } else { "#[cfg(custom)] compile_error!(\"custom is set\");" };
        project.write_file("src/main.rs", format!("{main} fn main() {{}}"));
        project.build_release(&[]);
        let archive = project.get_release_directory().join("tiny-1.0.0-linux-x86_64.tar.gz");
        let mut tar = std::process::Command::new("tar");
        let notices = run_command(tar.arg("-xOf").arg(archive).args(["--wildcards", "*NOTICES.txt"]))
            .assert_exit_status(0)
            .stdout;
        assert_eq!(notices.contains("extra 0.4.0: GPL-3.0-only"), expected);
        assert_eq!(project.read_file("dist/release/1.0.0/tiny-1.0.0.cdx.json").contains("extra@0.4.0"), expected);
    };
    project.configure_recipe("gates.licenses = ['MIT', 'GPL-3.0-only']");
    assert_is_listed(true);
    // Any flag for the target replaces `build.rustflags`.
    project.write_file(
        ".cargo/config.toml",
        "build.rustflags = ['--cfg', 'custom']\ntarget.'cfg(unix)'.rustflags = ['-Awarnings']",
    );
    assert_is_listed(false);
    // An ignored file does not reach the build.
    project.write_file(".cargo/config.toml", "build.rustflags = ['--cfg', 'custom']");
    project.write_file(".gitignore", ".cargo");
    project.run_git(&["rm", "--cached", "--force", ".cargo/config.toml"]);
    assert_is_listed(false);
}
