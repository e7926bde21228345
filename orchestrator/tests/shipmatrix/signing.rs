//! Signing hooks, with real signers and self-signed certificates.

use crate::external_tools::run_package_tools;
use crate::support::*;
use std::fs;
use std::path::Path;
use std::process::Command;

const PASSWORD: &str = "correct horse";

/// Creates a project whose hook runs a copy of Debian's osslsigncode and its libraries on the host.
fn create_osslsigncode_project() -> Project {
    let project = Project::create_tiny(
        r#"[matrix]
        rows = ["linux-x86_64", "windows-x86_64"]
        [sign]
        windows = ["sh", "../signer/sign", "{file}"]
        env = ["KEY_PASSWORD"]"#,
    );
    run_package_tools(
        &project,
        &format!(
            "mkdir signer; cd signer
            cp /usr/bin/osslsigncode $(/lib64/ld-linux-x86-64.so.2 --list /usr/bin/osslsigncode | grep -o '/[^ ]*') .
            openssl req -x509 -newkey rsa:2048 -subj /CN=Test -addext extendedKeyUsage=codeSigning \
                -passout 'pass:{PASSWORD}' -keyout key -out certificate"
        ),
    );
    let hook = r#"set -e; cd ../signer; echo "signing with $KEY_PASSWORD and '$OTHER_SECRET'" | tee -a calls
        ./ld-linux-x86-64.so.2 --library-path . ./osslsigncode sign -certs certificate -key key -pass "$KEY_PASSWORD" \
            -in "$1" -out signed
        mv signed "$1""#;
    fs::write(project.get_external_path("signer/sign"), hook).unwrap();
    project
}

fn build_signed(project: &Project, password: &str) -> CommandOutput {
    run_command(
        project.create_command(&["build", "--sign"]).env("KEY_PASSWORD", password).env("OTHER_SECRET", "leaked"),
    )
}

#[test]
fn signed_export_verifies_and_runs_under_wine() {
    let project = create_osslsigncode_project();
    project.build_release(&["--no-smoke"]);
    assert!(!Path::new(&project.get_external_path("signer/calls")).exists(), "the hook ran without --sign");

    build_signed(&project, PASSWORD).assert_exit_status(0);
    let matrix = project.read_matrix();
    assert_eq!(list_row_statuses(&matrix), ["linux-x86_64 SHIPPED", "windows-x86_64 SHIPPED"]);
    assert_eq!(list_artifact_kinds(&matrix, "windows-x86_64"), ["executable", "archive", "signature", "signature"]);
    let calls = fs::read_to_string(project.get_external_path("signer/calls")).unwrap();
    assert_eq!(calls, format!("signing with {PASSWORD} and ''\n").repeat(2));
    run_package_tools(
        &project,
        &format!(
            "release=project/dist/release/1.0.0; unzip -q $release/*.zip
            for exe in $release/*.exe tiny-*/tiny.exe; do osslsigncode verify -CAfile signer/certificate -in $exe; done
            ! grep -r '{PASSWORD}' $release"
        ),
    );
}

#[test]
fn failing_signer_fails_row_and_leaves_no_artifact() {
    let project = create_osslsigncode_project();
    project.run_shipmatrix(&["build", "--sign"]).assert_exit_status(2).assert_output_contains(&["KEY_PASSWORD"]);
    let output = build_signed(&project, "wrong pony")
        .assert_exit_status(1)
        .assert_output_contains(&["the signer exited", "with $KEY_PASSWORD"]);
    assert!(!output.stderr.contains("wrong pony"));
    assert_eq!(
        list_row_statuses(&project.read_matrix()),
        ["linux-x86_64 SHIPPED", "windows-x86_64 NOT-SHIPPED sign-failed"]
    );
    assert_eq!(run_package_tools(&project, "find project/dist -name '*-windows-x86_64*'"), "");
}

#[test]
#[ignore = "compiles rcodesign, which neither Debian nor conda-forge has"]
fn rcodesign_signs_app_with_developer_id() {
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("rcodesign");
    let install_args =
        "install apple-codesign@0.29.0 --locked --debug --no-default-features --config=profile.dev.debug=0";
    run_command(Command::new(env!("CARGO")).args(install_args.split(' ')).arg("--root").arg(&root))
        .assert_exit_status(0);
    let rcodesign = root.join("bin/rcodesign");
    let format_recipe = |flag: &str| {
        let flags = format!("'--pem-file=../id.pem', '--timestamp-url=none', '{flag}'");
        format!("[matrix]\nrows = ['macos']\n[sign]\nmacos = [{rcodesign:?}, 'sign', {flags}, '{{file}}']")
    };
    let project = Project::create_tiny(&format_recipe("--exclude=Contents/MacOS/*"));
    let run_rcodesign = |args: &str| {
        run_command(Command::new(&rcodesign).args(args.split(' ')).current_dir(project.temp_directory.path()))
    };
    let identity = "--profile=developer-id-application --team-id=TESTTEAM01 --person-name=Test --algorithm=ecdsa";
    run_rcodesign(&format!("generate-self-signed-certificate {identity} --pem-unified-file=id.pem"))
        .assert_exit_status(0);

    assert_eq!(list_row_statuses(&project.build_release(&["--sign"])), ["macos BUILT-NOT-RUN needs-mac"]);
    run_package_tools(&project, "unzip -q project/dist/release/*/*.zip; mv */tiny.app .");
    for program in ["tiny.app/Contents/MacOS/tiny", "tiny.app/Contents/MacOS/tiny-engine"] {
        run_rcodesign(&format!("verify {program}")).assert_exit_status(0);
        run_rcodesign(&format!("print-signature-info {program}"))
            .assert_output_contains(&["Developer ID Application: Test", "verifies: true"]);
    }

    // Signing the engine again would invalidate its hash in the launch file.
    project.configure_recipe(&format_recipe("--shallow"));
    project
        .run_shipmatrix(&["build", "--sign"])
        .assert_exit_status(1)
        .assert_output_contains(&["parity-failed", "--exclude"]);
}
