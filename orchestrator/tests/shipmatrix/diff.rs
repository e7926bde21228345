//! `diff` locates the differences between two inputs and reports the likely cause.

use crate::external_tools::TestDirectory;
use crate::support::{Project, create_shipmatrix_command, run_command};
use serde_json::{Value, json};

#[track_caller]
fn get_difference_causes(test_directory: &TestDirectory, left: &str, right: &str) -> Value {
    let report =
        test_directory.run_shipmatrix(&format!("diff --json {left} {right}")).assert_exit_status(1).parse_json();
    report["difference"]["causes"].clone()
}

#[test]
fn changed_string_is_located_in_its_section_in_every_format() {
    let test_directory = TestDirectory::new();
    let cases = [
        ("timestamp", "built 2026-03-01 09:15:00", "built 2026-03-01 09:47:31"),
        ("timestamp", "stamp1767225600end", "stamp1767225777end"),
        ("path", "/home/alice/game/src/main.rs", "/builds/a/much/longer/folder/game/src/main.rs"),
        ("ordering", "features: audio,video,net", "features: net,audio,video"),
        ("content", "the first greeting", "the other greeting"),
    ];
    for (index, (cause, first, second)) in cases.iter().enumerate() {
        test_directory.link_samples(&format!("a{index}"), &format!("TEXT='{first}'"));
        test_directory.link_samples(&format!("b{index}"), &format!("TEXT='{second}'"));
        for (extension, section) in
            [("elf", ".data"), ("exe", ".data"), ("macho", "aarch64 __DATA,__data"), ("wasm", "data")]
        {
            let (left, right) = (format!("a{index}/game.{extension}"), format!("b{index}/game.{extension}"));
            let output = test_directory
                .run_shipmatrix(&format!("diff {left} {right}"))
                .assert_exit_status(1)
                .assert_output_contains(&[&format!("  {section}: "), first, second]);
            assert_eq!(get_difference_causes(&test_directory, &left, &right), json!([cause]), "{}", output.stdout);
        }
    }
}

#[test]
fn linker_timestamp_and_build_id_are_reported() {
    let test_directory = TestDirectory::new();
    test_directory.link_samples("a", "");
    test_directory.link_samples("b", "TIME=1800000000");
    test_directory
        .run_shipmatrix("diff a/game.elf b/game.elf")
        .assert_exit_status(0)
        .assert_output_contains(&["identical"]);
    test_directory.run_shipmatrix("diff a b").assert_exit_status(1).assert_output_contains(&[
        "game.exe",
        "TimeDateStamp",
        "- 1700000000",
        "+ 1800000000",
        "likely cause: a timestamp",
    ]);
    test_directory.run_script(
        "echo '.globl _start; _start: ret' | llvm-mc -triple x86_64-linux-gnu -filetype obj -o a.o
         for id in one two; do ld.lld --build-id=uuid -o $id a.o; done",
    );
    assert_eq!(get_difference_causes(&test_directory, "one", "two"), json!(["build-id"]));
}

#[test]
fn archive_metadata_differences_are_classified() {
    let test_directory = TestDirectory::new();
    test_directory.run_script(
        "mkdir app; seq 9999 > app/a; echo b > app/b; touch -d 2020-01-01 app/*
         tar -c app/a app/b | gzip -9n > base.tgz; tar -c app/a app/b | gzip -1n > level.tgz; tar -cz app/b app/a > order.tgz
         tar -cz --mode=600 app/a app/b > mode.tgz; zip -qX base.zip app/*; touch -d 2021-01-01 app/*
         tar -cz app/a app/b > time.tgz; zip -qX time.zip app/*; head -c 500 base.tgz > cut.tgz",
    );
    for (other, cause) in [
        ("level", "packing"),
        ("order", "ordering"),
        ("mode", "permissions"),
        ("time", "timestamp"),
        ("cut", "content"),
    ] {
        assert_eq!(get_difference_causes(&test_directory, "base.tgz", &format!("{other}.tgz")), json!([cause]));
    }
    test_directory
        .run_shipmatrix("diff base.zip time.zip")
        .assert_exit_status(1)
        .assert_output_contains(&["time of a and 1 more", "2021-01-01"]);
}

#[test]
fn text_json_and_binary_files_are_compared_by_type() {
    let test_directory = TestDirectory::new();
    test_directory.run_script(
        r#"printf 'one\ntwo\n' > lf; printf 'one\r\ntwo\r\n' > crlf; printf 'two\none\n' > swapped; printf 'one\n\033[2Jtwo\n' > escape
           echo '{"rows": [{"id": "a", "n": 1}]}' > a.json; echo '{"rows": [{"id": "new"}, {"id": "a", "n": 2}]}' > b.json
           printf '\0\1\0\271\125\151\0\0\0\0' > early; printf '\0\1\77\272\125\151\0\0\0\0' > late; : > empty; mkdir directory"#,
    );
    assert_eq!(get_difference_causes(&test_directory, "lf", "crlf"), json!(["line-endings"]));
    assert_eq!(get_difference_causes(&test_directory, "lf", "swapped"), json!(["ordering"]));
    assert!(
        !test_directory
            .run_shipmatrix("diff lf escape")
            .assert_exit_status(1)
            .assert_output_contains(&["line 2", "\\u{1b}[2Jtwo"])
            .stdout
            .contains('\x1b')
    );
    test_directory
        .run_shipmatrix("diff a.json b.json")
        .assert_exit_status(1)
        .assert_output_contains(&[".rows[a].n\n    - 1\n    + 2", ".rows[new]"]);
    test_directory
        .run_shipmatrix("diff early late")
        .assert_exit_status(1)
        .assert_output_contains(&["a timestamp", "- 1767225600"]);
    test_directory.run_shipmatrix("diff empty lf").assert_exit_status(1).assert_output_contains(&["0 → 8 bytes (+8)"]);
    test_directory.run_shipmatrix("diff lf nothing").assert_exit_status(2).assert_output_contains(&["no-file"]);
    test_directory
        .run_shipmatrix("diff lf directory")
        .assert_exit_status(2)
        .assert_output_contains(&["not-comparable"]);
}

#[test]
fn build_script_timestamp_is_detected_in_release() {
    let project = Project::create_tiny("");
    let clock_expression = "std::time::UNIX_EPOCH.elapsed().unwrap().as_millis()";
    project.write_file(
        "build.rs",
        format!("fn main() {{ println!(\"cargo::rustc-env=BUILT={{}}\", {clock_expression}); }}"),
    );
    project.patch_source("state.push_str(std::hint::black_box(concat!(\"built at \", env!(\"BUILT\"))));");
    let (left, right) = (project.get_external_path("a"), project.get_external_path("b"));
    project.run_shipmatrix(&["build", "--no-smoke", "--out", &left]).assert_exit_status(0);
    project.append_to_file("build.rs", "\n");
    project.run_shipmatrix(&["build", "--no-smoke", "--out", &right]).assert_exit_status(0);

    let stdout = run_command(&mut create_shipmatrix_command(["diff", &left, &right]))
        .assert_exit_status(1)
        .assert_output_contains(&["bin/tiny", ".rodata", "built at 1", "as above"])
        .stdout;
    assert!(
        stdout.trim_end().ends_with("have it use SOURCE_DATE_EPOCH") && stdout.matches("likely cause").count() == 1,
        "{stdout}"
    );
}

#[test]
fn releases_of_two_versions_are_paired_without_run_directories() {
    let project = Project::create_tiny("matrix.layout = 'folder'");
    project.build_release(&["--no-smoke"]);
    project
        .run_shipmatrix(&["build", "--no-smoke", "--out", &project.get_external_path("again")])
        .assert_exit_status(0);
    project
        .run_shipmatrix(&["diff", "dist/release/1.0.0/MATRIX.json", &project.get_external_path("again")])
        .assert_exit_status(0);

    ["Cargo.toml", "Cargo.lock"].iter().for_each(|file| project.replace_in_file(file, "1.0.0", "1.1.0"));
    project.write_file("assets/hello.txt", "hello again\n");
    project.write_file("assets/new.txt", "new");
    project.build_release(&["--no-smoke"]);
    let output = project.run_shipmatrix(&["diff", "dist/release/1.0.0", "dist/release/1.1.0"]).assert_exit_status(1);
    output.assert_output_contains(&[
        "\n    assets/hello.txt: ",
        "+ hello again",
        "assets/new.txt: only in the second, 3 bytes",
    ]);
}
