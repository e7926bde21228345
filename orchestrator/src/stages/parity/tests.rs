use super::fail_mismatching_rows;
use shipmatrix_model::record::{RowRecord, Status};
use shipmatrix_model::{Digest, RowId};

/// The ids of the rows that fail, among shipped rows with these ids and contents.
fn list_failing_rows(rows: &[(&str, &str)]) -> Vec<String> {
    let create_row = |(id, content): &(&str, &str)| RowRecord {
        status: Status::Shipped,
        reason: None,
        content_id: Some(Digest::from_bytes(content)),
        ..RowRecord::new_unselected(RowId(id.to_string()), Vec::new())
    };
    let mut rows: Vec<_> = rows.iter().map(create_row).collect();
    let failure_count = fail_mismatching_rows(&mut rows, |_| "/nonexistent".into()).len();
    rows.retain(|row| row.status == Status::NotShipped);
    assert_eq!(rows.len(), failure_count);
    rows.iter().map(|row| row.id.to_string()).collect()
}

#[test]
fn only_the_minority_fails() {
    assert_eq!(list_failing_rows(&[("a", "same"), ("b", "other"), ("c", "same")]), ["b"]);
}

#[test]
fn every_row_fails_without_a_majority() {
    assert_eq!(list_failing_rows(&[("a", "one"), ("b", "two")]), ["a", "b"]);
    assert_eq!(list_failing_rows(&[("a", "one"), ("b", "one"), ("c", "two"), ("d", "two")]).len(), 4);
}

#[test]
fn variants_are_compared_separately() {
    assert_eq!(list_failing_rows(&[("a", "one"), ("b", "one"), ("a+hd", "two")]), [""; 0]);
}
