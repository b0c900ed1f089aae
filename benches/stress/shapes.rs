//! The costliest arguments that the size limit allows. Each is tried in a child process of its own,
//! whose peak memory is then that of one call.

use std::process::Command;
use std::time::Instant;

use modis_tools::{DynamicTool, ErrorKind, ToolCall, ToolRegistry, tool};
use modis_tools_benches::peak_memory_mb;
use serde_json::{Value, json};

const MAX_ARGUMENT_BYTES: usize = 4 << 20;

/// A small machine's memory.
const MAX_PEAK_MB: f64 = 1000.0;

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Accepted,
    Refused,
}
use Verdict::{Accepted, Refused};

/// What it is, the tool that gets it, what must come of it, and its text.
type Shape = (&'static str, &'static str, Verdict, fn() -> String);

const SHAPES: &[Shape] = &[
    ("one string", "text", Accepted, || string("x")),
    ("one string of escapes", "text", Accepted, || string(r"\ud83d\ude00\n")),
    ("one string of raw line breaks, repaired", "text", Accepted, || string("\n")),
    ("one string that is cut off", "text", Refused, || filled(r#"{"a":""#, |_| "x".into(), "")),
    ("one number", "numbers", Refused, || filled(r#"{"a":["#, |_| "9".into(), "]}")),
    ("one key, unknown", "numbers", Refused, || filled(r#"{""#, |_| "k".into(), r#"":0}"#)),
    ("2 million numbers", "numbers", Accepted, || list("0")),
    ("1 million numbers, each repaired", "numbers", Accepted, || list(r#""0""#)),
    ("1.4 million items, each refused", "numbers", Refused, || list("{}")),
    ("2 million numbers, as a Value", "any", Accepted, || list("0")),
    ("2 million numbers for strings, each repaired", "words", Accepted, || list("0")),
    ("2 million numbers for lists, each repaired", "lists", Accepted, || list("0")),
    ("600,000 objects, as a Value", "any", Accepted, || list(r#"{"":0}"#)),
    ("lists 64 deep, as a Value", "any", Accepted, || list(&nested("[", "]"))),
    ("objects 64 deep, as a Value", "any", Accepted, || list(&nested(r#"{"":"#, "}"))),
    ("4 million open brackets", "any", Refused, || filled(r#"{"a":"#, |_| "[".into(), "")),
    ("400,000 keys, as a Value", "any", Accepted, || keys(|at| format!(r#""{at:x}":0,"#))),
    ("400,000 keys, each unknown", "numbers", Refused, || keys(|at| format!(r#""{at:x}":0,"#))),
    ("one key 700,000 times, repaired", "any", Accepted, || keys(|_| r#""a":0,"#.into())),
    ("one object 2 million times, repaired", "any", Accepted, || filled("", |_| "{}".into(), "")),
    ("2 million repeats of a unique item", "unique", Refused, || list("0")),
    ("1 million items of a union, each repaired", "union", Accepted, || list(r#""0""#)),
    ("1.4 million items of a union, each refused", "union", Refused, || list("{}")),
];

/// As many pieces as the size limit leaves room for.
fn filled(start: &str, piece: impl Fn(usize) -> String, end: &str) -> String {
    let mut text = String::from(start);
    for piece in (0..).map(piece) {
        if text.len() + piece.len() + end.len() > MAX_ARGUMENT_BYTES {
            break;
        }
        text += &piece;
    }
    text + end
}

fn string(piece: &str) -> String {
    filled(r#"{"a":""#, |_| piece.into(), r#""}"#)
}

fn list(item: &str) -> String {
    filled(r#"{"a":["#, |_| format!("{item},"), &format!("{item}]}}"))
}

fn keys(field: impl Fn(usize) -> String) -> String {
    filled("{", field, r#""last":0}"#)
}

/// An item that takes its list to the depth limit.
fn nested(open: &str, close: &str) -> String {
    format!("{}0{}", open.repeat(62), close.repeat(62))
}

/// Measure a text.
#[tool]
async fn text(a: &str) -> usize {
    a.len()
}

/// Count numbers.
#[tool]
async fn numbers(a: Vec<u64>) -> usize {
    a.len()
}

/// Count words.
#[tool]
async fn words(a: Vec<String>) -> usize {
    a.len()
}

/// Count lists.
#[tool]
async fn lists(a: Vec<Vec<String>>) -> usize {
    a.len()
}

fn registry() -> ToolRegistry {
    let mut registry = ToolRegistry::new();
    registry.register(TextTool).unwrap();
    registry.register(NumbersTool).unwrap();
    registry.register(WordsTool).unwrap();
    registry.register(ListsTool).unwrap();
    let holding = |list: Value| json!({ "properties": { "a": list } });
    let address = json!({ "type": "object", "required": ["name", "street", "city", "country"] });
    let schemas = [
        ("any", json!({})),
        ("unique", holding(json!({ "uniqueItems": true }))),
        ("union", holding(json!({ "items": { "anyOf": [{ "type": "integer" }, address] } }))),
    ];
    for (name, schema) in schemas {
        let tool = DynamicTool::new(name, "Do nothing.", schema, async |_, _| Ok(()));
        registry.register(tool.unwrap()).unwrap();
    }
    registry
}

/// The child's work.
pub(crate) async fn try_one(number: usize) {
    let (what, name, verdict, text) = SHAPES[number];
    let (registry, call, start) = (registry(), ToolCall::new("1", name, text()), Instant::now());
    let result = registry.execute_tool_call(&call).await;
    let peak = peak_memory_mb().unwrap_or_default();
    println!("shapes: {what}: {:.0?}, peak {peak:.0} MB", start.elapsed());
    let kind = result.error().map(|error| error.kind().clone());
    let expected = (verdict == Refused).then_some(ErrorKind::InvalidArguments);
    assert_eq!(kind, expected, "{what}: {}", result.content());
    assert!(peak <= MAX_PEAK_MB, "{what}: one call took over {MAX_PEAK_MB} MB");
}

pub(crate) fn try_all() {
    let fails = |number: &usize| {
        let mut child = Command::new(std::env::current_exe().unwrap());
        !child.args(["shape", &number.to_string()]).status().unwrap().success()
    };
    let failed: Vec<_> = (0..SHAPES.len()).filter(fails).map(|number| SHAPES[number].0).collect();
    assert!(failed.is_empty(), "these shapes failed: {failed:?}");
}
