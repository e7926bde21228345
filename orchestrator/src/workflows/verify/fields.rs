//! Names the fields at which two JSON documents differ.

use serde_json::Value;
use std::collections::BTreeSet;

/// Paths such as `rows[0].engine.size`, each starting with `prefix`. A missing field equals `null`.
pub fn list_differing_fields(prefix: &str, a: &Value, b: &Value) -> Vec<String> {
    match (a, b) {
        _ if a == b => Vec::new(),
        (Value::Object(a_fields), Value::Object(b_fields)) => {
            let separator = if prefix.is_empty() { "" } else { "." };
            let keys: BTreeSet<_> = a_fields.keys().chain(b_fields.keys()).collect();
            let compare_field =
                |key: &String| list_differing_fields(&format!("{prefix}{separator}{key}"), &a[key], &b[key]);
            keys.into_iter().flat_map(compare_field).collect()
        }
        (Value::Array(a_items), Value::Array(b_items)) if a_items.len() == b_items.len() => {
            let compare_item =
                |index: usize| list_differing_fields(&format!("{prefix}[{index}]"), &a[index], &b[index]);
            (0..a_items.len()).flat_map(compare_item).collect()
        }
        _ => vec![prefix.into()],
    }
}
