//! Compares JSON by its keys.

use super::cause::Cause;
use super::difference::Difference;
use super::text::{MAX_TEXT_SIZE, format_excerpt, format_excerpts};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

/// None unless both sides start with a JSON object or list, and those differ. An export's index has a trailer.
pub(super) fn compare_json(sides: [&[u8]; 2]) -> Option<Difference> {
    let parse = |bytes: &[u8]| {
        let mut values =
            serde_json::Deserializer::from_slice(Some(bytes).filter(|bytes| bytes.len() <= MAX_TEXT_SIZE)?)
                .into_iter::<Value>();
        let value = values.next()?.ok().filter(|value| value.is_object() || value.is_array())?;
        let rest = bytes[values.byte_offset()..].trim_ascii_start();
        (rest.is_empty() || value.get("head").is_some()).then_some(value)
    };
    let (a, b) = (parse(sides[0])?, parse(sides[1])?);
    let mut difference = Difference::default();
    compare_values("", [Some(&a), Some(&b)], &mut difference);
    (a != b).then_some(difference)
}

/// A list's items by the name that each has, so that one more item does not shift all the rest.
fn index_by_name(items: &[Value]) -> Option<BTreeMap<&str, &Value>> {
    let by_key = |key: &&str| {
        let named =
            items.iter().map(|item| Some((item.get(key)?.as_str()?, item))).collect::<Option<BTreeMap<_, _>>>()?;
        (named.len() == items.len()).then_some(named)
    };
    ["id", "kind", "path", "name"].iter().find_map(by_key)
}

fn compare_values(key_path: &str, values: [Option<&Value>; 2], difference: &mut Difference) {
    match values {
        [a, b] if a == b => {}
        [Some(Value::Object(a)), Some(Value::Object(b))] => {
            for key in BTreeSet::from_iter(a.keys().chain(b.keys())) {
                compare_values(&format!("{key_path}.{key}"), [a.get(key), b.get(key)], difference);
            }
        }
        [Some(Value::Array(a)), Some(Value::Array(b))] => match index_by_name(a).zip(index_by_name(b)) {
            Some((a, b)) if a != b => {
                for name in BTreeSet::from_iter(a.keys().chain(b.keys())) {
                    compare_values(
                        &format!("{key_path}[{name}]"),
                        [a.get(name).copied(), b.get(name).copied()],
                        difference,
                    );
                }
            }
            _ if to_sorted_strings(a) == to_sorted_strings(b) => {
                add_value_change(Some(Cause::Ordering), key_path, values, difference)
            }
            _ => (0..a.len().max(b.len())).for_each(|index| {
                compare_values(&format!("{key_path}[{index}]"), [a.get(index), b.get(index)], difference)
            }),
        },
        _ => add_value_change(None, key_path, values, difference),
    }
}

fn to_sorted_strings(items: &[Value]) -> Vec<String> {
    let mut texts: Vec<_> = items.iter().map(Value::to_string).collect();
    texts.sort_unstable();
    texts
}

fn add_value_change(cause: Option<Cause>, key_path: &str, values: [Option<&Value>; 2], difference: &mut Difference) {
    let key_path = if key_path.is_empty() { "." } else { key_path };
    match values.map(|value| value.map(Value::to_string)) {
        [Some(a), Some(b)] => match cause.unwrap_or_else(|| Cause::from_texts([a.as_bytes(), b.as_bytes()])) {
            // In a list of files, these only repeat that the file changed.
            cause if key_path.contains('[') && (cause == Cause::Hash || key_path.ends_with(".offset")) => {
                difference.causes.insert(Cause::Hash);
                difference.more_changes += 1;
            }
            cause => difference.add_change(cause, key_path, format_excerpts([a.as_bytes(), b.as_bytes()])),
        },
        texts => difference.add_change(
            Cause::Content,
            key_path,
            texts.map(|text| text.map(|text| format_excerpt(text.as_bytes(), 0))),
        ),
    }
}
