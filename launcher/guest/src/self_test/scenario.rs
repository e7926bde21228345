//! Parses a scenario. Unknown keys and steps are rejected by name, so that a typo cannot produce a passing test.

use super::game::{Game, Input};
use nojson::{JsonParseError, JsonValueKind, RawJson, RawJsonOwned, RawJsonValue as Json};

type ParseResult<T> = Result<T, JsonParseError>;

const VERSION: u32 = 1;
const MAX_SIZE: usize = 4 << 20;
const DEFAULT_MAX_FRAMES: u32 = 3600;
/// Over four hours at 60 ticks a second. The report holds a digest for each.
const MAX_COUNT: u32 = 1_000_000;
const DEFAULT_TIMEOUT: u32 = 600;
const SMOKE_SCENARIO: &str = r#"{"selfTest": 1, "steps": [{"frames": 180}], "expect": {"capture": "smoke"}}"#;

#[derive(Debug)]
pub struct Scenario {
    pub(super) max_frames: u32,
    pub(super) steps: Vec<Step>,
    pub(super) final_checks: Vec<Step>,
}

#[derive(Debug)]
pub(super) struct Step {
    pub name: String,
    pub action: Action,
}

/// `Hold` runs `repeat` times: `frames` ticks with the input, then `gap` ticks without.
#[derive(Debug)]
pub(super) enum Action {
    Hold { input: Input, frames: u32, repeat: u32, gap: u32 },
    Wait { until: Condition, timeout: u32 },
    Expect(Vec<Condition>),
    NoErrors,
    Capture(String),
    RepeatUntil { until: Condition, steps: Vec<Step> },
    Engine(RawJsonOwned),
}

#[derive(Debug)]
pub(super) enum Condition {
    Screen(String),
    Gone(String),
    Text(String),
    Goal(String),
}

impl Scenario {
    /// The error contains the line number and the cause.
    pub fn parse<G: Game>(text: &str) -> Result<Self, String> {
        if text.len() > MAX_SIZE {
            return Err("the scenario exceeds 4 MiB".into());
        }
        let parser = Parser { engine_steps: G::STEPS, ticks_per_second: G::TICKS_PER_SECOND };
        RawJson::parse(text).and_then(|json| parser.parse_scenario(json.value())).map_err(|error| {
            let line = 1 + text.bytes().take(error.position()).filter(|byte| *byte == b'\n').count();
            match error {
                JsonParseError::InvalidValue { error, .. } => format!("line {line}: {error}"),
                malformed => format!("line {line}: {malformed}"),
            }
        })
    }

    /// The built-in `smoke`: 180 ticks, no errors, and a frame that is not blank.
    pub fn smoke<G: Game>() -> Self {
        Self::parse::<G>(SMOKE_SCENARIO).expect("the built-in scenario is valid")
    }
}

struct Parser {
    engine_steps: &'static [&'static str],
    ticks_per_second: u32,
}

impl Parser {
    fn parse_scenario(&self, json: Json) -> ParseResult<Scenario> {
        let version = json.to_member("selfTest")?.required()?;
        if parse_integer(version)? != VERSION {
            return Err(version.invalid(format!("\"selfTest\" is {version}, but this engine supports only {VERSION}")));
        }
        validate_keys(json, &["selfTest", "maxFrames", "steps", "expect"])?;
        let max_frames = parse_count(json, "maxFrames", DEFAULT_MAX_FRAMES)?;
        let steps = self.parse_steps(json)?;
        Ok(Scenario { max_frames, steps, final_checks: parse_final_checks(json.to_member("expect")?.optional())? })
    }

    fn parse_steps(&self, parent: Json) -> ParseResult<Vec<Step>> {
        parent.to_member("steps")?.required()?.to_array()?.map(|step| self.parse_step(step)).collect()
    }

    fn parse_step(&self, json: Json) -> ParseResult<Step> {
        let [(key, value)] = json.to_object()?.collect::<Vec<_>>()[..] else {
            return Err(json.invalid(format!("step {json} must have exactly one key")));
        };
        let name = String::try_from(key)?;
        let hold_once = |input, frames, gap| Action::Hold { input, frames, repeat: 1, gap };
        let idle = |frames| hold_once(Input::default(), frames, 0);
        let action = match name.as_str() {
            "frames" => idle(parse_integer(value)?),
            "sleep" => idle((parse_number(value, 0.0, 86_400.0)? * self.ticks_per_second as f32).round() as u32),
            "press" => hold_once(Input { actions: parse_names(value)?, ..Input::default() }, 1, 1),
            "action" | "axis" | "touch" => parse_hold(&name, value)?,
            "wait" => Action::Wait {
                until: parse_condition(value, "timeout")?,
                timeout: parse_count(value, "timeout", DEFAULT_TIMEOUT)?,
            },
            "expect" => parse_goals(value)?,
            "capture" => parse_capture(value)?,
            "repeatUntil" => {
                Action::RepeatUntil { until: parse_condition(value, "steps")?, steps: self.parse_steps(value)? }
            }
            name if self.engine_steps.contains(&name) => Action::Engine(value.try_into()?),
            name => return Err(key.invalid(format!("unknown step {name:?}"))),
        };
        Ok(Step { name, action })
    }
}

fn parse_hold(kind: &str, json: Json) -> ParseResult<Action> {
    let get_member = |name| json.to_member(name)?.required();
    let mut input = Input::default();
    let own_keys: &[&str] = match kind {
        "action" => {
            input.actions = parse_names(get_member("name")?)?;
            &["name"]
        }
        "axis" => {
            input.axis = Some((get_member("name")?.try_into()?, parse_number(get_member("value")?, -1.0, 1.0)?));
            &["name", "value"]
        }
        _ => {
            input.touch = Some((parse_number(get_member("x")?, 0.0, 1.0)?, parse_number(get_member("y")?, 0.0, 1.0)?));
            &["x", "y"]
        }
    };
    validate_keys(json, &[own_keys, &["frames", "repeat", "gap"]].concat())?;
    let repeat = parse_count(json, "repeat", 1)?;
    // Repeats with no gap would be one long hold.
    let gap = parse_count(json, "gap", u32::from(repeat > 1))?;
    Ok(Action::Hold { input, frames: parse_count(json, "frames", 1)?, repeat, gap })
}

/// Parses the checks that follow the last step. The `errors` check is always included.
fn parse_final_checks(expect: Option<Json>) -> ParseResult<Vec<Step>> {
    let get_member = |name| expect.map_or(Ok(None), |expect| Ok(expect.to_member(name)?.optional()));
    expect.map_or(Ok(()), |expect| validate_keys(expect, &["goals", "screen", "capture"]))?;
    let parse_screen = |json: Json| Ok(Action::Expect(vec![Condition::Screen(json.try_into()?)]));
    let checks = [
        ("goals", get_member("goals")?.map(parse_goals).transpose()?),
        ("screen", get_member("screen")?.map(parse_screen).transpose()?),
        ("errors", Some(Action::NoErrors)),
        ("capture", get_member("capture")?.map(parse_capture).transpose()?),
    ];
    Ok(checks.into_iter().filter_map(|(name, action)| Some(Step { name: name.into(), action: action? })).collect())
}

fn parse_condition(json: Json, other_key: &str) -> ParseResult<Condition> {
    validate_keys(json, &["screen", "gone", "text", "goal", other_key])?;
    let mut conditions = Vec::new();
    for (key, value) in json.to_object()? {
        conditions.push(match &*key.to_unquoted_string_str()? {
            "screen" => Condition::Screen(value.try_into()?),
            "gone" => Condition::Gone(value.try_into()?),
            "text" => Condition::Text(value.try_into()?),
            "goal" => Condition::Goal(value.try_into()?),
            _ => continue,
        });
    }
    let condition = conditions.pop().filter(|_| conditions.is_empty());
    condition.ok_or_else(|| json.invalid(r#"expected exactly one of "screen", "gone", "text" and "goal""#))
}

fn parse_goals(json: Json) -> ParseResult<Action> {
    Ok(Action::Expect(parse_names(json)?.into_iter().map(Condition::Goal).collect()))
}

/// A capture's name becomes a file name.
fn parse_capture(json: Json) -> ParseResult<Action> {
    let name = String::try_from(json)?;
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
    if (1..=64).contains(&name.len()) && name.bytes().all(is_allowed) {
        return Ok(Action::Capture(name));
    }
    Err(json.invalid(format!("the capture name {name:?} must be 1 to 64 letters, digits, - or _")))
}

/// One name, or a list of them.
fn parse_names(json: Json) -> ParseResult<Vec<String>> {
    if json.kind() == JsonValueKind::Array { json.try_into() } else { Ok(vec![json.try_into()?]) }
}

/// Some tools write 30 as 30.0.
fn parse_integer(json: Json) -> ParseResult<u32> {
    let number = f64::try_from(json)?;
    let integer = Some(number as u32).filter(|integer| f64::from(*integer) == number);
    integer.ok_or_else(|| json.invalid(format!("{json} is not an integer from 0 to {}", u32::MAX)))
}

fn parse_number(json: Json, min: f32, max: f32) -> ParseResult<f32> {
    let number = Some(f32::try_from(json)?).filter(|number| (min..=max).contains(number));
    number.ok_or_else(|| json.invalid(format!("{json} is not between {min} and {max}")))
}

/// Parses a tick or repeat count. Zero is rejected, so every hold consumes ticks and every run terminates.
fn parse_count(parent: Json, name: &str, default: u32) -> ParseResult<u32> {
    let Some(json) = parent.to_member(name)?.optional() else { return Ok(default) };
    let count = Some(parse_integer(json)?).filter(|count| (1..=MAX_COUNT).contains(count));
    count.ok_or_else(|| json.invalid(format!("{name:?} must be from 1 to {MAX_COUNT}")))
}

fn validate_keys(json: Json, allowed_keys: &[&str]) -> ParseResult<()> {
    let mut seen = Vec::new();
    for (key, _) in json.to_object()? {
        let name = key.to_unquoted_string_str()?;
        if !allowed_keys.contains(&&*name) {
            return Err(key.invalid(format!("unknown key {name:?}; expected one of {}", allowed_keys.join(", "))));
        }
        if seen.contains(&name) {
            return Err(key.invalid(format!("the key {name:?} appears twice")));
        }
        seen.push(name);
    }
    Ok(())
}
