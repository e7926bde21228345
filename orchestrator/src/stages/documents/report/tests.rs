use super::render_report;
use serde_json::json;
use shipmatrix_model::record::{Gate, Reason, ReasonCode, ReleaseRecord, RowRecord, Status};
use std::fs;

const MARKUP: &str = "<script>\"&'\u{1b}[31m";

fn load_record() -> ReleaseRecord {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/version-1/release/MATRIX.json");
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

#[track_caller]
fn assert_contains(html: &str, expected_texts: &[&str]) {
    for expected in expected_texts {
        assert!(html.contains(expected), "`{expected}` is not in:\n{}", html.split_once("</style>").unwrap().1);
    }
}

#[test]
fn a_report_shows_rows_gates_logs_and_timings() {
    let (mut matrix, directory) = (load_record(), tempfile::tempdir().unwrap());
    let row_directory = directory.path().join("linux-x86_64");
    fs::create_dir(&row_directory).unwrap();
    fs::write(row_directory.join("screenshot.png"), b"\x89PNG").unwrap();
    fs::write(row_directory.join("failure.log"), "last line\n").unwrap();
    matrix.rows[0].gates = vec![Gate::new("engine-size", 25, 100, &[]), Gate::new("libraries", "a, b, c", "d", &[])];
    matrix.rows.push(matrix.rows[0].clone());
    matrix.rows.push(RowRecord { smoke: None, status: Status::BuiltNotRun, ..matrix.rows[0].clone() });
    let evidence =
        json!({"runtime": "sandbox", "rows": {"linux-x86_64": {"steps": [{"step": "link", "seconds": 1.5}]}}});
    assert_contains(
        &render_report(&matrix, directory.path(), &evidence),
        &[
            "2 shipped",
            "1 built, not run",
            "Self-test passed on <b>native</b>",
            "same content, and every self-test has the same digest.",
            "width:25.0%",
            "3 found",
            "base64,iVBORw==",
            "<details open><summary>Failure log</summary><pre>last line</pre>",
            "link 1.5 s",
            "<code>sandbox</code>",
            "<dt>SBOM",
        ],
    );
}

#[test]
fn a_report_escapes_every_recorded_text() {
    let mut matrix = load_record();
    (matrix.recipe.app.title, matrix.source.commit) = (MARKUP.into(), Some(MARKUP.into()));
    let row = &mut matrix.rows[0];
    row.reason = Some(Reason { code: ReasonCode::ParityFailed, message: MARKUP.into() });
    row.gates = vec![Gate::new(MARKUP, [MARKUP; 3].join(", "), MARKUP, &[MARKUP.into()])];
    row.smoke.as_mut().unwrap().digest = Some(MARKUP.into());
    (row.notes, row.flat_imports, row.targets) = (vec![MARKUP.into()], vec![MARKUP.into()], vec![MARKUP.into()]);
    let html = render_report(&matrix, "missing".as_ref(), &json!({"runtime": MARKUP}));
    assert_contains(&html, &["<title>&lt;script&gt;&quot;&amp;&#39; 1.0.0", "1 failed", "<tr class=\"failure\">"]);
    assert!(!html.contains("<script") && !html.contains('\u{1b}') && !html.contains("&amp;lt;"));
}

#[test]
fn a_report_needs_no_artifact_commit_or_evidence() {
    let mut matrix = load_record();
    matrix.rows = vec![RowRecord::new_unselected(matrix.rows[0].id.clone(), Vec::new())];
    (matrix.source.commit, matrix.parity.ok) = (None, false);
    let html = render_report(&matrix, "missing".as_ref(), &json!(null));
    assert_contains(&html, &["1 not shipped", "a source with no commit", "The rows differ."]);
    assert!(!html.contains("<section"));
}
