//! Finds where two platforms' self-tests first differ, from the digests that a report has for each tick.

use serde::Deserialize;
use serde_json::Value;
use std::{fs, path::Path};

#[derive(Deserialize)]
struct Report {
    scenario: String,
    ticks: Vec<Value>,
}

/// The file name of the report of the scenario at `index` in the recipe.
pub fn report_name(index: usize) -> String {
    if index == 0 { "self-test.json".into() } else { format!("self-test-{}.json", index + 1) }
}

/// "tick 31 of scenario `smoke`", given two rows' log directories. `None` if their reports show no difference.
pub fn find_first_divergence(directories: [&Path; 2]) -> Option<String> {
    let read_report = |directory: &Path, index| {
        serde_json::from_slice::<Report>(&fs::read(directory.join(report_name(index))).ok()?).ok()
    };
    let mut pairs = (0..).map_while(|index| read_report(directories[0], index).zip(read_report(directories[1], index)));
    let (first, second) = pairs.find(|(first, second)| first.ticks != second.ticks)?;
    let equal_count = first.ticks.iter().zip(&second.ticks).take_while(|(first, second)| first == second).count();
    Some(format!("tick {} of scenario `{:.80}`", equal_count + 1, first.scenario))
}
