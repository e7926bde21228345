//! Checks that the fields of MATRIX.json are consistent with each other.

use super::{Check, Fault, recipe};
use crate::stages::parity::find_parity_mismatches;
use crate::stages::smoke::combine_scenario_digests;
use cargo_metadata::semver::Version;
use shipmatrix_model::recipe::{Dependencies, SmokeKind};
use shipmatrix_model::record::{MATRIX_FILE, ReasonCode, ReleaseRecord, RowRecord, SmokeRecord, Status};
use shipmatrix_model::{Lock, Os, Row, Runner};
use std::collections::BTreeSet;

/// Each condition, and the message to report if it is false.
type Claims = Vec<(bool, &'static str)>;

pub fn check_record_claims(matrix: &ReleaseRecord, rows: &[Row]) -> Vec<Fault> {
    let list_violations =
        |claims: Claims| claims.into_iter().filter(|(is_true, _)| !is_true).map(|(_, message)| message);
    let mut faults: Vec<_> = list_violations(list_release_claims(matrix, rows))
        .map(|message| Check::Claims.create_fault(MATRIX_FILE, message))
        .collect();
    for record in &matrix.rows {
        let Some(row) = rows.iter().find(|row| row.id == record.id) else { continue };
        if !record.artifacts.is_empty() {
            let create_fault =
                |field| Check::Claims.create_fault(&record.id, format!("has artifacts that contradict `{field}`"));
            faults.extend(recipe::compare_artifact_list(matrix, record, row).into_iter().map(create_fault));
        }
        let mut claims = list_row_claims(record, row);
        claims.push((
            !record.signed || matrix.recipe.sign.find_hook(row.os).is_some(),
            "`signed` is true without a signing hook",
        ));
        faults.extend(
            list_violations(claims)
                .map(|message| Check::Claims.create_fault(&record.id, format!("is {}, but {message}", record.status))),
        );
    }
    let mismatches = find_parity_mismatches(&matrix.rows.iter().collect::<Vec<_>>());
    faults.extend(
        mismatches.into_iter().map(|(id, cause)| Check::Parity.create_fault(id, format!("breaks parity: {cause}"))),
    );
    faults
}

fn list_release_claims(matrix: &ReleaseRecord, rows: &[Row]) -> Claims {
    let ReleaseRecord { recipe, lock, .. } = matrix;
    let is_prerelease = Version::parse(&matrix.version).map(|version| !version.pre.is_empty());
    let has_failed_parity = matrix.rows.iter().any(|row| row.get_reason_code() == Some(ReasonCode::ParityFailed));
    let names: BTreeSet<_> = matrix.list_files().map(|file| &file.path).collect();
    let expected_lock = Lock::new(None, lock.layers.clone());
    let cook_names =
        matrix.cooked.iter().filter(|step| !step.name.starts_with("component:")).map(|step| step.name.clone());
    let has_every_cook_step = cook_names.eq(recipe.cook.iter().map(|step| format!("cook:{}", step.name)))
        && recipe.components.is_some() == (matrix.cooked.len() > recipe.cook.len());
    vec![
        (
            matrix.source.dirty || matrix.source.dirty_paths.is_none(),
            "has `source.dirtyPaths` with `source.dirty` false",
        ),
        (matrix.schema > 0, "has a `schema` that no shipmatrix writes"),
        ((1..=expected_lock.format).contains(&lock.format), "has an unknown `lock.format`"),
        (lock.resolved_from == expected_lock.resolved_from, "has `lock.layers` that contradict `lock.resolved-from`"),
        (matrix.source.dirty || matrix.source.commit.is_some(), "has `source.dirty` false without a `source.commit`"),
        (
            has_every_cook_step || matrix.rows.iter().all(|row| row.artifacts.is_empty()),
            "has `cooked` steps that contradict `recipe.cook` or `recipe.components`",
        ),
        (matrix.rows.iter().map(|row| &row.id).eq(rows.iter().map(|row| &row.id)), "has other rows than its recipe"),
        (matrix.name == recipe.app.name, "has another name than its recipe"),
        (
            recipe.app.id.as_ref().or(lock.app_id.as_ref()) == Some(&matrix.app_id),
            "has another `appId` than its recipe and lock",
        ),
        (
            is_prerelease.is_ok_and(|expected| expected == matrix.prerelease),
            "has a `prerelease` that contradicts its version",
        ),
        (matrix.parity.ok != has_failed_parity, "has a `parity` that contradicts its rows"),
        (names.len() == matrix.list_files().count(), "lists a file twice"),
    ]
}

fn list_row_claims(record: &RowRecord, row: &Row) -> Claims {
    let reason_code = record.get_reason_code();
    let has_passed_gates = record.gates.iter().all(|gate| gate.ok);
    let mut claims = vec![
        (record.status == Status::from_reason(reason_code, row.os), "its `reason` implies another status"),
        (record.targets == row.targets, "its targets are not the recipe's"),
        (record.gates.iter().all(|gate| gate.ok == gate.detail.is_none()), "a gate's `ok` contradicts its `detail`"),
    ];
    if record.status != Status::NotShipped {
        let has_gate = |name: &str| record.gates.iter().any(|gate| gate.name == name);
        let limits = &row.gates;
        let has_limit = |name: &str, limit: Option<String>| {
            record.gates.iter().filter(|gate| gate.name == name).all(|gate| Some(&gate.limit) == limit.as_ref())
        };
        claims.extend([
            (has_passed_gates, "a gate failed"),
            (record.artifacts.iter().any(|artifact| artifact.kind.has_payload()), "it has no artifact with a payload"),
            (
                has_limit("licenses", limits.licenses.as_ref().map(|licenses| licenses.join(", "))),
                "the `limit` of its licenses gate contradicts `recipe.gates.licenses`",
            ),
            (
                has_limit("dependencies", Some(crate::stages::gates::format_dependency_limit(limits))),
                "the `limit` of its dependencies gate contradicts `recipe.gates`",
            ),
            (record.image.is_some(), "it names no build image"),
            (has_gate("licenses") || limits.licenses.is_none(), "the recipe's licence gate was not applied"),
            (
                has_gate("dependencies") || (limits.deny_crates.is_empty() && limits.dependencies == Dependencies::Any),
                "the recipe's dependency gate was not applied",
            ),
        ]);
    }
    if reason_code == Some(ReasonCode::NotSelected) {
        let empty = RowRecord::new_unselected(record.id.clone(), record.targets.clone());
        claims.push((*record == RowRecord { reason: record.reason.clone(), ..empty }, "it records results of a build"));
    }
    let is_smoke_possible = row.runner.is_some() && row.os != Os::Ios;
    claims.push((reason_code != Some(ReasonCode::NeedsMac) || !is_smoke_possible, "its `reason` does not apply to it"));
    match (record.status, &record.smoke) {
        (Status::Shipped, Some(smoke)) => claims.extend(list_smoke_claims(smoke, record, row)),
        (Status::Shipped, None) => claims.push((false, "it records no smoke test")),
        (Status::BuiltNotRun, smoke) => claims.push((smoke.is_none(), "it records a smoke test")),
        (Status::NotShipped, smoke) => claims.extend([
            (record.artifacts.is_empty() || reason_code == Some(ReasonCode::NeedsMac), "it has artifacts"),
            (reason_code != Some(ReasonCode::GateFailed) || !has_passed_gates, "no gate failed"),
            (
                reason_code != Some(ReasonCode::SmokeFailed) || smoke.as_ref().is_some_and(|smoke| !smoke.ok),
                "no smoke test failed",
            ),
        ]),
    }
    claims
}

fn list_smoke_claims(smoke: &SmokeRecord, record: &RowRecord, row: &Row) -> Claims {
    let is_released = |name: &String| record.artifacts.iter().any(|file| file.path == *name && file.kind.has_payload());
    let scenario_names = row.smoke.scenario.list_names();
    let has_several_scenarios = smoke.kind == SmokeKind::SelfTest && scenario_names.len() > 1;
    let expected_names = scenario_names.iter().filter(|_| has_several_scenarios);
    vec![
        (
            smoke.scenarios.iter().map(|scenario| &scenario.name).eq(expected_names),
            "its `smoke.scenarios` are not the recipe's",
        ),
        (
            smoke.digest == combine_scenario_digests(&smoke.scenarios)
                || smoke.kind == SmokeKind::SelfTest && !has_several_scenarios,
            "its `smoke.digest` contradicts its `smoke.scenarios`",
        ),
        (smoke.ok, "its smoke test failed"),
        (smoke.kind == row.smoke.kind && smoke.kind != SmokeKind::None, "its `smoke.kind` is not the recipe's"),
        (
            row.os != Os::Ios && [row.runner, Some(Runner::Native)].contains(&Some(smoke.ran_on)),
            "its `ranOn` cannot run it",
        ),
        (
            !smoke.artifacts.is_empty() && smoke.artifacts.iter().all(is_released),
            "its `smoke.artifacts` are not among its artifacts",
        ),
    ]
}
