//! Whether the rows of each variant have the same content and the same self-test digest.

#[cfg(test)]
mod tests;

use crate::events::failure::Failure;
use crate::stages::smoke::find_first_divergence;
use shipmatrix_model::RowId;
use shipmatrix_model::recipe::SmokeKind;
use shipmatrix_model::record::{ReasonCode, RowRecord, Status};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// A value that rows must agree on; `None` for a row that is not compared.
type GetValue = fn(&RowRecord) -> Option<String>;

const COMPARED_VALUES: [(&str, GetValue); 2] = [
    ("contentId", |row| row.content_id.map(|id| id.to_string())),
    ("self-test digest", |row| {
        let smoke = row.smoke.as_ref().filter(|smoke| smoke.ok && smoke.kind == SmokeKind::SelfTest)?;
        Some(smoke.digest.clone().unwrap_or_else(|| "missing".into()))
    }),
];

/// The rows that disagree with most of their variant, and why. Without a majority no row can be trusted.
pub fn find_parity_mismatches(rows: &[&RowRecord]) -> Vec<(RowId, String)> {
    let mut mismatches = Vec::new();
    for (name, get_value) in COMPARED_VALUES {
        let mut variants: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for row in rows.iter().filter(|row| row.status != Status::NotShipped) {
            variants.entry(row.id.get_variant()).or_default().extend(get_value(row).map(|value| (&row.id, value)));
        }
        for members in variants.values() {
            for (id, value) in members {
                let others: Vec<_> = members
                    .iter()
                    .filter(|(_, other)| other != value)
                    .map(|(id, other)| format!("{id} has {other}"))
                    .collect();
                if others.len() * 2 >= members.len() {
                    mismatches.push(((*id).clone(), format!("its {name} is {value}, but {}", others.join(" and "))));
                }
            }
        }
    }
    mismatches
}

/// Marks each mismatching row NOT-SHIPPED, and returns its failure. `get_log_directory` locates self-test reports.
pub fn fail_mismatching_rows(
    rows: &mut [RowRecord],
    get_log_directory: impl Fn(&RowId) -> PathBuf,
) -> Vec<(RowId, Failure)> {
    let create_failure = |(id, message): (RowId, String)| {
        let mut others =
            rows.iter().filter(|other| other.id.get_variant() == id.get_variant() && other.status == Status::Shipped);
        let divergence = others.find_map(|other| {
            let location = find_first_divergence([&get_log_directory(&id), &get_log_directory(&other.id)])?;
            Some(format!("; it diverges from {} at {location}", other.id))
        });
        (id, Failure::new(ReasonCode::ParityFailed, message + &divergence.unwrap_or_default()))
    };
    let failures: Vec<_> =
        find_parity_mismatches(&Vec::from_iter(rows.iter())).into_iter().map(create_failure).collect();
    for (id, failure) in &failures {
        let row = rows.iter_mut().find(|row| row.id == *id).expect("a mismatch names a row");
        (row.status, row.reason) = (Status::NotShipped, Some(failure.reason.clone()));
    }
    failures
}
