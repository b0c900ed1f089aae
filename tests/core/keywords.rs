//! Patterns, references, unions and the keywords that need the `jsonschema` feature.

use std::collections::BTreeMap;

use modis_tools::{Dialect, DynamicTool, ToolDefinition, ToolRegistry, tool};
use serde_json::{Value, json};

use crate::schemas::enforces;
use crate::{accepted, echo, holding, refused};

/// Whether the `jsonschema` feature is on, which another package's features can bring about.
fn has_jsonschema() -> bool {
    let schema = json!({ "dependentRequired": { "a": ["b"] } });
    ToolDefinition::new("t", "", schema).unwrap().unenforced_keywords().is_empty()
}

fn imported(schema: Value) -> ToolRegistry {
    let definition = ToolDefinition::new("echo", "", schema).unwrap().with_imported(true);
    holding(DynamicTool::from_definition(definition, |arguments, _| async { Ok(arguments) }))
}

#[test]
fn what_this_build_cannot_enforce_costs_only_the_hosts_own_tool() {
    let text = |pattern: &str| json!({ "properties": { "a": { "pattern": pattern } } });
    let inner = json!({ "unevaluatedProperties": false });
    let cases = [
        (json!({ "dependentRequired": { "a": ["b"] } }), "dependentRequired"),
        (json!({ "properties": { "a": {} }, "allOf": [inner] }), "unevaluatedProperties"),
        (text("^(?!x)"), "pattern"),
        (text(r"^\p{Lu}"), "pattern"),
    ];
    for (schema, keyword) in cases {
        let (own, passed_on) =
            (ToolRegistry::new().register(echo(schema.clone())), imported(schema));
        if has_jsonschema() {
            own.unwrap();
            refused(&passed_on, r#"{"a":"x"}"#, &[]);
        } else {
            let error = own.unwrap_err().to_string();
            assert!(error.contains(keyword) && error.contains("`jsonschema` feature"), "{error}");
            assert_eq!(passed_on.definitions()[0].unenforced_keywords(), [keyword]);
            accepted(&passed_on, r#"{"a":"x"}"#);
        }
    }
}

#[test]
fn a_pattern_that_nothing_reads_leaves_the_rest_of_an_imported_schema_in_force() {
    let schema = json!({ "properties": { "a": { "pattern": "(" }, "b": { "pattern": "^b" } } });
    let error = ToolRegistry::new().register(echo(schema.clone())).unwrap_err().to_string();
    assert!(error.contains("cannot read the pattern `(`"), "{error}");
    accepted(&imported(schema.clone()), r#"{"a":"x","b":"b"}"#);
    refused(&imported(schema), r#"{"b":"x"}"#, &["b: expected a string that matches `^b`"]);
}

#[test]
fn patterns_are_enforced_as_javascript_reads_them() {
    let cases = [
        (r"^T-\d{4}$", "T-1234", "all"),
        (r"^\d+$", "12", "12\n"),
        (r"^\d$", "3", "٣"),
        (r"b", "abc", "ac"),
        (r"^[\w-.]+$", "a-b.c", "a/b"),
        (r"^[+-\d]+$", "+1-2", "1,2"),
        (r"^\S+\s\S+$", "é\u{3000}é", "é\u{3000}\u{a0}é"),
        (r"^[^\s[\]&&]+$", "a", "a["),
        (r"^\<{name}\>\/$", "<{name}>/", "name"),
        (r"^[^]\u00e9$", "\né", "é"),
        (r"^[[:upper:]]$", "A", "a"),
    ];
    for (pattern, good, bad) in cases {
        enforces(json!({ "pattern": pattern }), &[json!(good), json!(1)], &[json!(bad)]);
    }
    let starting = |letter: &str| json!({ "type": "string", "pattern": format!("^{letter}") });
    enforces(json!({ "oneOf": [starting("a"), starting("ab")] }), &[json!("a")], &[json!("ab")]);
    let zip = holding(echo(json!({ "properties": { "zip": starting("[0-9]{5}$") } })));
    assert_eq!(accepted(&zip, r#"{"zip":12345}"#)["zip"], "12345");
    refused(&zip, r#"{"zip":1234}"#, &["zip: expected a string that matches `^[0-9]{5}$`"]);
}

#[test]
fn a_key_takes_the_schema_of_every_pattern_that_it_has() {
    let schema = json!({
        "properties": { "ab": { "minimum": 2 } },
        "patternProperties": { "^a": { "type": "integer" }, "b$": { "maximum": 5 } },
        "additionalProperties": { "type": "boolean" },
    });
    let good = [json!({ "ab": 2, "a": 9, "b": "text", "axb": 1, "c": true })];
    let bad = [("ab", json!(6)), ("axb", json!(6)), ("axb", json!(0.5)), ("c", json!(1))];
    enforces(schema, &good, &bad.map(|(key, value)| json!({ key: value })));
}

#[test]
fn the_standard_types_need_no_feature() {
    /// Count.
    #[tool]
    fn count(step: std::num::NonZeroI8, names: BTreeMap<u8, String>) -> Value {
        json!([step, names])
    }
    let registry = holding(CountTool);
    assert_eq!(accepted(&registry, r#"{"step":-1,"names":{"7":"a"}}"#), json!([-1, { "7": "a" }]));
    let words = ["step: expected an integer other than 0", "names.x: unknown key"];
    refused(&registry, r#"{"step":0,"names":{"x":"a"}}"#, &words);
    enforces(json!({ "anyOf": [{ "not": {} }, { "type": "null" }] }), &[json!(null)], &[json!(1)]);
    enforces(json!({ "enum": ["a", "b"], "not": { "const": "a" } }), &[json!("b")], &[json!("a")]);
}

#[test]
fn a_bound_may_lie_beyond_64_bits() {
    let schema =
        r#"{"type":"integer","minimum":-9223372036854776000,"maximum":18446744073709552000}"#;
    let (schema, good) =
        (serde_json::from_str(schema).unwrap(), [json!(i64::MIN), json!(u64::MAX)]);
    enforces(schema, &good, &[json!(1e20)]);
}

#[test]
fn references_go_by_id_and_anchor_and_reach_providers() {
    let schema = json!({
        "$id": "https://example.com/schemas/order",
        "properties": { "item": { "$ref": "parts/item" }, "size": { "$ref": "parts/item#size" } },
        "$defs": {
            "n": { "type": "string" },
            "the item": {
                "$id": "https://example.com/schemas/parts/item",
                "properties": { "n": { "$ref": "#/$defs/n" }, "more": { "$ref": "../order" } },
                "$defs": { "n": { "$anchor": "size", "type": "integer", "maximum": 9 } },
            },
        },
    });
    let registry = holding(echo(schema));
    accepted(&registry, r#"{"item":{"n":9,"more":{"size":1}}}"#);
    let words = ["item.n: expected an integer", "item.more.size: expected an integer"];
    refused(&registry, r#"{"item":{"n":10,"more":{"size":10}}}"#, &words);
    let shown = registry.definitions_for(Dialect::Anthropic).unwrap();
    assert_eq!(shown[0]["input_schema"]["properties"]["size"]["maximum"], 9);
}

#[test]
fn up_to_draft_7_a_reference_overrides_its_neighbours() {
    let mut schema = json!({
        "properties": { "a": { "$ref": "#/definitions/n", "maximum": 1 } },
        "definitions": { "n": { "type": "integer" } },
    });
    refused(&holding(echo(schema.clone())), r#"{"a":2}"#, &["a: "]);
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    accepted(&holding(echo(schema.clone())), r#"{"a":2}"#);
    schema["definitions"]["n"] = json!({ "$ref": "#/properties/a" });
    accepted(&holding(echo(schema)), r#"{"a":2}"#);
}

#[test]
fn unevaluated_properties_and_dynamic_references_follow_the_value() {
    let [a, b] = ["a", "b"].map(|key| json!({ "properties": { key: { "type": "integer" } } }));
    let (both, other) = ([json!({ "a": 1, "b": 1 })], json!({ "a": 1, "c": 1 }));
    let merged = json!({ "allOf": [a, b], "unevaluatedProperties": false });
    enforces(merged, &both, std::slice::from_ref(&other));
    if !has_jsonschema() {
        return;
    }
    let either = json!({ "anyOf": [a, b], "unevaluatedProperties": false });
    enforces(either, &both, &[other, json!({ "a": 1, "b": [] })]);
    let list = json!({
        "$id": "https://example.com/list",
        "items": { "$dynamicRef": "#item" },
        "$defs": { "any": { "$dynamicAnchor": "item" } },
    });
    let numbers = json!({
        "$id": "https://example.com/numbers",
        "$ref": "list",
        "$defs": { "list": list, "number": { "$dynamicAnchor": "item", "type": "number" } },
    });
    enforces(numbers, &[json!([1])], &[json!([null])]);
}

#[test]
fn a_value_may_fit_two_variants_of_an_any_of() {
    let having =
        |key: &str, schema: Value| json!({ "properties": { key: schema }, "required": [key] });
    let [email, phone] = ["email", "phone"].map(|key| having(key, json!({ "type": "string" })));
    let (both, stray) =
        (json!({ "email": "a", "phone": "1" }), json!({ "email": "a", "phone": "1", "fax": "2" }));
    let bad = [stray.clone(), json!({ "email": "a", "phone": [] })];
    enforces(json!({ "anyOf": [email, phone] }), std::slice::from_ref(&both), &bad);
    enforces(json!({ "oneOf": [email, phone] }), &[], std::slice::from_ref(&both));
    let nested = holding(echo(json!({ "anyOf": [having("to", email), having("to", phone)] })));
    accepted(&nested, json!({ "to": both }));
    refused(&nested, json!({ "to": stray }), &["arguments: to.fax: unknown key"]);
}

#[test]
fn a_slip_inside_a_union_is_named_by_its_path() {
    let with =
        |variants: Value| holding(echo(json!({ "properties": { "x": { "oneOf": variants } } })));
    let team = json!({ "properties": { "name": { "type": "string" } } });
    let needing = |key: &str| json!({ "properties": { "team": team, key: {} }, "required": [key] });
    let slip = r#"{"x":{"team":{"nmae":"a"}}}"#;
    let named = ["x.team.nmae: unknown key; did you mean `name`?"];
    refused(&with(json!([{ "properties": { "team": team } }, needing("key")])), slip, &named);
    let two = with(json!([needing("id"), needing("key")]));
    refused(&two, slip, &named);
    refused(&two, r#"{"x":{"team":{}}}"#, &["Either x.id: missing", "Or x.key: missing"]);
    refused(&two, r#"{"x":{"kye":1}}"#, &["an object with `key`", "x.kye: unknown key"]);
    refused(&two, r#"{"x":{}}"#, &["Either x.id: missing", "Or x.key: missing"]);
    let small_or_text = with(json!([{ "type": "integer", "maximum": 9 }, { "type": "string" }]));
    refused(&small_or_text, r#"{"x":10}"#, &["x: expected an integer of at most 9"]);
    let lists = with(json!([{ "items": needing("id") }, { "items": { "type": "boolean" } }]));
    refused(&lists, r#"{"x":[{"id":1},{"id":2,"team":{"nmae":"a"}}]}"#, &["x[1].team.nmae"]);
}
