//! A failed launch reports its cause and leaves the home unchanged.

use crate::support::*;

#[test]
fn a_damaged_update_reports_the_file_and_preserves_the_installed_version() {
    let host = TestHost::new();
    let installed = host.write_export(&create_game(1));
    host.run_script(&installed, "echo one >save; echo mine >assets/art/hero.txt");
    let before = host.read_files_in("");
    let update = host.write_export(&create_game(2).with_file("assets/new.txt", "a new level"));
    host.patch_file(&update, |bytes| {
        let offset = find_last_offset(bytes, "a new level");
        bytes[offset] ^= 1;
    });
    assert_contains_all(
        &host.expect_launch_error(&update),
        &["Hop cannot start", "damaged", "assets/new.txt", "Download"],
    );
    assert_eq!(host.read_files_in(""), before);
    assert_eq!(host.run_script(&installed, "cat save assets/art/hero.txt"), "one\nmine");
}

#[test]
fn a_large_file_is_verified_against_its_hash() {
    let host = TestHost::new();
    let launcher = host.write_export(&create_game(1).with_file("pack", vec![b'p'; 64 << 20]));
    let flip_bit = || host.patch_file(&launcher, |bytes| bytes[LAUNCHER_BYTES.len() + (63 << 20)] ^= 1);
    flip_bit();
    assert_contains_all(&host.expect_launch_error(&launcher), &["pack does not match"]);
    flip_bit();
    assert_eq!(host.run_script(&launcher, "wc -c <pack").trim(), (64 << 20).to_string());
}

#[test]
fn a_truncated_export_is_reported() {
    let host = TestHost::new();
    let launcher = host.write_export(&create_game(1));
    host.patch_file(&launcher, |bytes| bytes.truncate(bytes.len() - 100));
    assert_contains_all(&host.expect_launch_error(&launcher), &["payload-missing", "truncated"]);
}

/// Runs `code` with the home on a tmpfs mounted with `options`. `$0` is the launcher.
#[cfg(target_os = "linux")]
fn run_with_mounted_home(options: &str, draft: &TestPayload, code: &str) -> String {
    let host = TestHost::new();
    let launcher = host.write_export(draft);
    let script =
        format!("export SHIPMATRIX_HOME=/cache; mount -t tmpfs -o {options} home /cache && {{ {code}; }} 2>&1");
    let tools = shipmatrix_containers::Tools::install_packages(&["mount", "util-linux"]).unwrap();
    let output =
        tools.run_command(launcher.parent().unwrap(), &["unshare", "-rm", "sh", "-c", &script, "/out/hop"]).unwrap();
    output.stdout + &output.stderr
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_reported_and_the_staging_directory_is_removed() {
    let code = "head -c 600k /dev/zero >/cache/other; $0 :; echo status $?; find /cache -name big; \
        rm /cache/other; $0 'echo started'";
    let output = run_with_mounted_home("size=1m", &create_game(1).with_file("big", vec![1; 600_000]), code);
    assert_contains_all(&output, &["the disk is full", "SHIPMATRIX_HOME", "status 125\nstarted\n"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_noexec_home_is_reported() {
    let output = run_with_mounted_home("noexec", &create_game(1), "$0 :; echo status $?");
    assert_contains_all(&output, &["mounted noexec", "SHIPMATRIX_HOME", "status 125"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_read_only_home_is_reported() {
    assert_contains_all(
        &run_with_mounted_home("ro", &create_game(1), "$0 :"),
        &["Read-only file system", "SHIPMATRIX_HOME"],
    );
}
