use super::{check_claims, compare_gates};
use serde_json::{Value, json};
use shipmatrix_model::record::Gate;

fn create_gate(name: &str, failure: Option<&str>) -> Gate {
    Gate::new(name, "2.17", "2.31", &Vec::from_iter(failure.map(String::from)))
}

#[test]
fn a_gate_must_have_its_recorded_values() {
    let measured = [create_gate("glibc", None)];
    for is_same_build in [false, true] {
        assert_eq!(compare_gates(&measured, &measured, is_same_build), [""; 0]);
        for recorded in [Gate::new("glibc", "2.16", "2.31", &[]), Gate::new("glibc", "2.17", "2.39", &[])] {
            assert_eq!(
                compare_gates(&[recorded], &measured, is_same_build),
                ["measures `2.17` against `2.31` at the glibc gate, and MATRIX.json records other values"]
            );
        }
    }
}

#[test]
fn a_schema_1_gate_must_be_recorded_and_pass_in_any_build() {
    let (passing, failing) = ([create_gate("glibc", None)], [create_gate("glibc", Some("too new"))]);
    for is_same_build in [false, true] {
        assert_eq!(compare_gates(&[], &passing, is_same_build), ["has no record of the glibc gate"]);
        assert_eq!(compare_gates(&passing, &failing, is_same_build), ["fails the glibc gate: too new"]);
    }
}

#[test]
fn a_later_gate_applies_to_another_build_only_if_recorded() {
    let failing = [create_gate("hardening", Some("no PIE"))];
    assert_eq!(compare_gates(&[], &failing, false), [""; 0]);
    assert_eq!(compare_gates(&[], &failing, true), ["fails the hardening gate: no PIE"]);
    assert_eq!(compare_gates(&[create_gate("hardening", None)], &failing, false), ["fails the hardening gate: no PIE"]);
}

#[test]
fn a_changed_library_allowlist_does_not_fail_another_build() {
    let (recorded, failing) = ([create_gate("libraries", None)], [create_gate("libraries", Some("libz"))]);
    assert_eq!(compare_gates(&recorded, &failing, false), [""; 0]);
    assert_eq!(compare_gates(&recorded, &failing, true), ["fails the libraries gate: libz"]);
}

/// The faults of the stored release's MATRIX.json after `edit_record`.
fn list_claim_faults(edit_record: impl FnOnce(&mut Value)) -> Vec<String> {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/version-1/release/MATRIX.json");
    let mut record = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    edit_record(&mut record);
    check_claims(&serde_json::from_value(record).unwrap()).iter().map(ToString::to_string).collect()
}

#[test]
fn an_unmodified_record_has_no_contradiction() {
    assert_eq!(list_claim_faults(|_| {}), [""; 0]);
}

#[test]
fn each_contradiction_in_a_record_is_reported() {
    for (pointer, value, expected) in [
        ("/schema", json!(0), "has a `schema`"),
        ("/name", json!("other"), "has another name"),
        ("/appId", json!("org.example.other"), "has another `appId`"),
        ("/prerelease", json!(true), "has a `prerelease`"),
        ("/parity/ok", json!(false), "has a `parity`"),
        ("/source/commit", json!(null), "without a `source.commit`"),
        ("/lock/format", json!(99), "unknown `lock.format`"),
        ("/rows", json!([]), "has other rows"),
        ("/rows/0/status", json!("BUILT-NOT-RUN"), "its `reason` implies another status"),
        ("/rows/0/status", json!("NOT-SHIPPED"), "it has artifacts"),
        ("/rows/0/targets", json!([]), "its targets"),
        ("/rows/0/image", json!(null), "no build image"),
        ("/rows/0/gates/0/ok", json!(false), "a gate failed"),
        ("/rows/0/artifacts", json!([]), "no artifact with a payload"),
        ("/rows/0/artifacts/0/kind", json!("symbols"), "contradict `rows[].artifacts[].kind`"),
        ("/rows/0/smoke", json!(null), "records no smoke test"),
        ("/rows/0/smoke/ok", json!(false), "its smoke test failed"),
        ("/rows/0/smoke/kind", json!("command"), "its `smoke.kind`"),
        ("/rows/0/smoke/ranOn", json!("wine"), "its `ranOn`"),
        ("/rows/0/smoke/artifacts", json!(["other"]), "its `smoke.artifacts`"),
    ] {
        let faults = list_claim_faults(|record| *record.pointer_mut(pointer).unwrap() = value);
        assert!(faults.iter().any(|fault| fault.contains(expected)), "{pointer}: `{expected}` is not in {faults:?}");
    }
}
