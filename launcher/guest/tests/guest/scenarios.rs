//! Step semantics and scenario validation.

use crate::engine::TestGame;
use serde_json::{Value, json};
use shipmatrix_guest::self_test::{Scenario, run};

fn run_scenario(scenario: Value, game: &mut TestGame, headless: bool) -> Value {
    let scenario = Scenario::parse::<TestGame>(&scenario.to_string()).unwrap();
    serde_json::from_str(&run(&scenario, game, headless).to_json("test")).unwrap()
}

fn run_steps(steps: Value) -> Value {
    run_scenario(json!({"selfTest": 1, "steps": steps}), &mut TestGame::default(), false)
}

fn list_statuses(checks: &Value) -> Vec<&str> {
    checks.as_array().unwrap().iter().map(|check| check["status"].as_str().unwrap()).collect()
}

#[test]
fn steps_hold_their_input_for_the_specified_ticks() {
    let game = &mut TestGame::default();
    let steps = json!([
        {"frames": 2.0},
        {"sleep": 0.1},
        {"press": "a"},
        {"action": {"name": ["b", "c"], "frames": 2, "repeat": 2}},
        {"axis": {"name": "x", "value": -0.5, "frames": 2}},
        {"touch": {"x": 0.25, "y": 1}},
    ]);
    assert_eq!(run_scenario(json!({"selfTest": 1, "steps": steps}), game, false)["frames"], 16);
    let formatted = game.inputs.iter().map(|input| match input.touch {
        Some((x, y)) => format!("{x},{y}"),
        None if input.axis.is_some() => input.axis("x").to_string(),
        None => format!("[{}]", input.actions.concat()),
    });
    assert_eq!(
        formatted.collect::<Vec<_>>().join(" "),
        "[] [] [] [] [] [a] [] [bc] [bc] [] [bc] [bc] [] -0.5 -0.5 0.25,1"
    );
}

#[test]
fn waits_and_loops_end_when_their_condition_holds() {
    let report = run_steps(json!([
        {"wait": {"screen": "menu"}},
        {"wait": {"text": "tick 5", "timeout": 5}},
        {"press": "go"},
        {"wait": {"gone": "menu"}},
        {"teleport": 6},
        {"repeatUntil": {"goal": "door", "steps": [{"action": {"name": "walk"}}]}},
        {"expect": "door"},
    ]));
    let end_frames: Vec<_> = report["steps"].as_array().unwrap().iter().map(|step| &step["frame"]).collect();
    assert_eq!(json!([report["ok"], end_frames]), json!([true, [0, 5, 7, 7, 7, 11, 11]]));
    assert_eq!(report["screens"], json!([{"frame": 0, "screen": "menu"}, {"frame": 6, "screen": "play"}]));
}

#[test]
fn the_first_failure_stops_the_run_and_reports_its_cause() {
    let failing = [
        (json!({"wait": {"screen": "play", "timeout": 4}}), r#"after 4 ticks the screen is "menu", not "play""#),
        (json!({"wait": {"gone": "menu"}}), r#"after 600 ticks the screen is still "menu""#),
        (json!({"expect": ["door"]}), r#"the goal "door" is not reached"#),
        (json!({"teleport": "home"}), "invalid position"),
        (json!({"frames": 3600}), "maxFrames (3600)"),
        (json!({"repeatUntil": {"goal": "door", "steps": []}}), "maxFrames (3600)"),
    ];
    for (step, expected) in failing {
        let report = run_steps(json!([{"frames": 1}, step, {"frames": 1}]));
        assert_eq!(report["ok"], false);
        assert_eq!(list_statuses(&report["steps"]), ["passed", "failed", "not-run"]);
        let failure = report["failure"].as_str().unwrap();
        assert!(failure.starts_with("step 2") && failure.contains(expected), "{failure}");
    }
}

#[test]
fn each_closing_check_can_fail() {
    let find_failed_check = |steps: Value, is_blank| {
        let expect = json!({"goals": ["door"], "screen": "play", "capture": "end"});
        let mut game = TestGame::default();
        game.is_blank = is_blank;
        let report = run_scenario(json!({"selfTest": 1, "steps": steps, "expect": expect}), &mut game, false);
        let checks = report["checks"].as_array().unwrap();
        checks.iter().find(|check| check["status"] != "passed").map_or(Value::Null, |check| check["name"].clone())
    };
    assert_eq!(find_failed_check(json!([{"teleport": 10}, {"press": "go"}]), false), Value::Null);
    assert_eq!(find_failed_check(json!([{"press": "go"}]), false), "goals");
    assert_eq!(find_failed_check(json!([{"teleport": 10}]), false), "screen");
    assert_eq!(find_failed_check(json!([{"teleport": 10}, {"press": ["go", "trip"]}]), false), "errors");
    assert_eq!(find_failed_check(json!([{"teleport": 10}, {"press": "go"}]), true), "capture");
}

#[test]
fn a_headless_run_skips_captures_and_reaches_the_same_state() {
    let scenario = json!({"selfTest": 1, "steps": [{"capture": "a"}, {"teleport": 3}], "expect": {"capture": "b"}});
    let [rendered, headless] =
        [false, true].map(|headless| run_scenario(scenario.clone(), &mut TestGame::default(), headless));
    assert_eq!(list_statuses(&headless["steps"]), ["skipped", "passed"]);
    assert_eq!(list_statuses(&headless["checks"]), ["passed", "skipped"]);
    assert_eq!((rendered["captures"][1]["name"].as_str(), &headless["captures"]), (Some("b"), &json!([])));
    assert_eq!(rendered["digest"], headless["digest"]);
}

#[test]
fn tick_digests_identify_the_first_divergence() {
    let [moving, idle] =
        ["walk", "stand"].map(|action| run_steps(json!([{"press": "go"}, {"action": {"name": action}}])));
    assert_ne!(moving["digest"], idle["digest"]);
    assert_eq!(
        (0..3).map(|tick| moving["ticks"][tick] == idle["ticks"][tick]).collect::<Vec<_>>(),
        [true, true, false]
    );
}

#[test]
fn a_parse_error_reports_its_cause_and_line() {
    let wrap_steps = |steps: &str| format!("{{\"selfTest\": 1,\r\n\"steps\": [{steps}]}}");
    let cases = [
        (r#"{"steps": []}"#.into(), "selfTest"),
        (r#"{"selfTest": 2, "novel": 1}"#.into(), r#""selfTest" is 2"#),
        (r#"{"selfTest": 1, "steps": [], "maxframes": 1}"#.into(), r#"unknown key "maxframes""#),
        (r#"{"selfTest": 1, "steps": [], "steps": []}"#.into(), r#""steps" appears twice"#),
        (r#"{"selfTest": 1, "steps": [], "expect": {"goal": "door"}}"#.into(), r#"unknown key "goal""#),
        (wrap_steps(r#"{"jump": 1}"#), r#"line 2: unknown step "jump""#),
        (wrap_steps(r#"{"frames": 1, "press": "a"}"#), "exactly one key"),
        (wrap_steps(r#"{"wait": {"screen": "a", "timout": 1}}"#), r#"unknown key "timout""#),
        (wrap_steps(r#"{"wait": {"screen": "a", "text": "b"}}"#), "exactly one of"),
        (wrap_steps(r#"{"axis": {"name": "x", "value": 2}}"#), "2 is not between -1 and 1"),
        (wrap_steps(r#"{"action": {"name": "a", "frames": 0}}"#), r#""frames" must be from 1"#),
        (wrap_steps(r#"{"frames": 1.5}"#), "1.5 is not an integer"),
        (wrap_steps(r#"{"capture": "../up"}"#), "capture name"),
        (wrap_steps("{"), "line 2"),
        (wrap_steps(&"[".repeat(100_000)), "line 2"),
    ];
    for (text, expected) in cases {
        let error = Scenario::parse::<TestGame>(&text).unwrap_err();
        assert!(error.contains(expected), "{error:?} does not contain {expected:?}");
    }
}
