//! Random schemas, each with arguments that fit, and random damage that must not cause a panic.

use modis_tools::{Dialect, ToolDefinition};
use modis_tools_tests::seeded;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use crate::samples::{self, Sample};
use crate::support::holding;

/// A schema and a value that fits it.
type Pair = (Value, Value);

fn leaf() -> impl Strategy<Value = Pair> {
    select(vec![
        (json!({"type": "string", "minLength": 1, "format": "regex"}), json!("a")),
        (json!({"type": "integer", "exclusiveMaximum": 9, "default": 1}), json!(8)),
        (json!({"type": ["number", "boolean"], "minimum": 0}), json!(false)),
        (json!({"enum": ["a", 1.5, true]}), json!(true)),
        (json!({"const": "tag", "description": "A tag."}), json!("tag")),
        (json!({"type": "string", "not": {"const": "b"}}), json!("a")),
        (json!({"$ref": "#/$defs/Point", "description": "A point."}), json!({"x": 1})),
    ])
}

fn wrap(form: u8, (one, value): Pair, (other, second): Pair) -> Pair {
    let tagged = |tag, schema| json!({"properties": {"tag": {"const": tag}, "of": schema}, "required": ["tag", "of"]});
    match form {
        0 => (json!({"type": "array", "items": one, "minItems": 2}), json!([value, value])),
        1 => (
            json!({"type": "array", "prefixItems": [one, other], "items": false}),
            json!([value, second]),
        ),
        2 => {
            (json!({"properties": {"a": one, "b": other}, "required": ["a"]}), json!({"a": value}))
        }
        3 => (json!({"anyOf": [one, other], "description": "Either."}), second),
        4 => (json!({"allOf": [one], "nullable": true}), value),
        5 => (
            json!({"allOf": [holding(one), {"properties": {"b": other}}]}),
            json!({"value": value, "b": second}),
        ),
        _ => (
            json!({"type": "object", "properties": {"id": {"type": "integer"}}, "oneOf": [tagged("a", one), tagged("b", other)]}),
            json!({"id": 1, "tag": "b", "of": second}),
        ),
    }
}

/// The same `count` samples on every run. They are small enough for every strict mode.
pub(crate) fn schemas(count: usize) -> Vec<Sample> {
    let inner = leaf().prop_recursive(2, 16, 2, |inner| {
        (0..7_u8, inner.clone(), inner).prop_map(|(form, one, other)| wrap(form, one, other))
    });
    let root = (select(vec![2, 5, 6]), inner.clone(), inner);
    let mut runner = TestRunner::new(seeded(1));
    let sample = |index| {
        let (form, one, other) = root.new_tree(&mut runner).unwrap().current();
        let (mut schema, example) = wrap(form, one, other);
        schema["$defs"] =
            json!({"Point": {"type": "object", "properties": {"x": {"type": "integer"}}}});
        Sample { name: format!("generated_{index}"), schema, example, not_strict: Vec::new() }
    };
    (0..count).map(sample).collect()
}

fn pointers(value: &Value, here: &str) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Array(items) => {
            items.iter().enumerate().map(|(at, item)| (at.to_string(), item)).collect()
        }
        Value::Object(members) => {
            members.iter().map(|(key, item)| (key.replace('/', "~1"), item)).collect()
        }
        _ => Vec::new(),
    };
    let below =
        children.into_iter().flat_map(|(key, child)| pointers(child, &format!("{here}/{key}")));
    below.chain([here.to_owned()]).collect()
}

/// `original` with a few of its parts replaced by values of other shapes.
fn damaged(original: impl Strategy<Value = Value>) -> impl Strategy<Value = Value> {
    let junk = json!([null, true, false, -1, "", "#", "object", [], [1], {}, {"$ref": "#"}, {"anyOf": []}]);
    let edits =
        prop::collection::vec((any::<Index>(), select(junk.as_array().unwrap().clone())), 1..4);
    (original, edits).prop_map(|(mut value, edits)| {
        for (index, junk) in edits {
            let pointer = index.get(&pointers(&value, "")).clone();
            *value.pointer_mut(&pointer).unwrap() = junk;
        }
        value
    })
}

proptest! {
    #![proptest_config(seeded(1_000))]

    #[test]
    fn a_damaged_schema_is_sent_as_an_object_or_refused_by_name(
        schema in damaged(select(samples::schemas().into_iter().map(|sample| sample.schema).collect::<Vec<_>>())),
        dialect in select(crate::support::APIS.to_vec()),
        is_strict: bool,
    ) {
        let Ok(tool) = ToolDefinition::new("damaged", "A tool.", schema) else { return Ok(()) };
        match dialect.definitions(&[tool.with_strict(is_strict)]) {
            Ok(tools) => prop_assert_eq!(&crate::support::first_tool(dialect, &tools).1["type"], "object"),
            Err(error) => prop_assert!(error.to_string().contains("`damaged`")),
        }
    }

    #[test]
    fn a_damaged_reply_has_distinct_ids_or_is_an_error(
        response in damaged(select(Dialect::ALL).prop_map(samples::reply)),
    ) {
        for calls in Dialect::ALL.iter().filter_map(|dialect| dialect.tool_calls(&response).ok()) {
            let ids: std::collections::HashSet<_> = calls.iter().map(|call| call.id()).collect();
            prop_assert!(ids.len() == calls.len() && !ids.contains(""));
        }
    }

    #[test]
    fn any_text_has_at_most_one_call_for_each_brace_or_opening(
        pieces in prop::collection::vec(select(vec![
            "<tool_call>", "</tool_call>", "```tool_call", "```", "<think>", "</think>", "{", "}", "[", "]",
            "\"", "'", "\\", ":", ",", "\"name\"", "é", "`", "<", "\n",
        ]), 0..24),
    ) {
        let calls = Dialect::Text.tool_calls(&pieces.concat().into()).unwrap();
        let starts = pieces.iter().filter(|piece| ["{", "<tool_call>", "```tool_call"].contains(piece));
        prop_assert!(calls.len() <= starts.count());
    }
}
