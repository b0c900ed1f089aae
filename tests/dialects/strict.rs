//! The strict modes of OpenAI and Anthropic.

use modis_tools::Dialect::{Anthropic, OpenAiChat, OpenAiResponses};
use modis_tools::{ToolRegistry, tool};
use modis_tools_tests::call;
use serde_json::{Map, Value, json};

use crate::samples::schema;
use crate::support::{definition, echo, first_tool, holding, refusal, sent};

#[derive(Debug, serde::Deserialize, schemars::JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Area {
    Everywhere,
    Near { city: String, km: Option<u32> },
}

/// Search the catalogue.
#[tool(strict)]
async fn search(
    area: Area,
    #[arg(default = 10, min = 1, max = 50)] limit: u8,
    tag: Option<String>,
) -> String {
    match area {
        Area::Everywhere => format!("{limit} {tag:?}"),
        Area::Near { city, km } => format!("{limit} {tag:?} {city} {km:?}"),
    }
}

fn catalogue() -> ToolRegistry {
    let mut registry = ToolRegistry::new();
    registry.register(SearchTool).unwrap();
    registry
}

#[tokio::test]
async fn openai_sends_null_for_what_is_optional() {
    let tools = catalogue().definitions_for(OpenAiChat).unwrap();
    assert_eq!(tools[0]["function"]["strict"], true);
    let (_, schema) = first_tool(OpenAiChat, &tools);
    let limit = json!({"type": ["integer", "null"], "description": "Default: 10.", "minimum": 1, "maximum": 50});
    assert_eq!(schema["properties"]["limit"], limit);
    assert_eq!(schema["required"].as_array().unwrap().len(), 3);
    assert_eq!(schema["properties"]["area"]["anyOf"][1]["additionalProperties"], false);
    let arguments =
        json!({"area": {"kind": "near", "city": "Oslo", "km": null}, "limit": null, "tag": null});
    assert_eq!(call(&catalogue(), "search", arguments).await.content(), "10 None Oslo None");
}

#[tokio::test]
async fn nulls_for_the_other_branches_of_a_root_union_are_accepted() {
    let strict = sent(OpenAiChat, schema("root_union"), true);
    assert_eq!(strict["properties"]["id"]["type"], json!(["integer", "null"]));
    let cases = [
        (
            "root_union",
            json!({"action": "create", "id": null, "title": "Milk"}),
            json!({"action": "create", "title": "Milk"}),
        ),
        ("root_either_key", json!({"id": 1, "email": null}), json!({"id": 1})),
    ];
    for (name, arguments, received) in cases {
        let result = call(&echo("tool", schema(name)), "tool", arguments).await;
        assert_eq!(result.structured_content(), Some(received), "{}", result.content());
    }
}

#[tokio::test]
async fn a_bound_that_anthropic_refuses_is_described_and_still_enforced() {
    let tools = catalogue().definitions_for(Anthropic).unwrap();
    let limit =
        json!({"type": "integer", "description": "Minimum: 1. Maximum: 50.", "default": 10});
    assert_eq!(tools[0]["input_schema"]["properties"]["limit"], limit);
    let result =
        call(&catalogue(), "search", json!({"area": {"kind": "everywhere"}, "limit": 51})).await;
    assert!(!result.is_ok() && result.content().contains("50"), "{}", result.content());
}

#[test]
fn every_dropped_rule_is_described() {
    let bounds = &sent(Anthropic, schema("bounds"), true)["properties"];
    let code = r"Minimum length: 2. Maximum length: 8. Must match the pattern /^(?!x)\w+$/.";
    assert_eq!(bounds["code"], json!({"type": "string", "description": code}));
    let tags = "Minimum number of items: 2. Maximum number of items: 5. Items must be unique.";
    assert_eq!(bounds["tags"]["description"], tags);
    let pair = &sent(OpenAiChat, schema("draft_4"), true)["properties"]["pair"];
    assert_eq!(pair["items"], json!({"anyOf": [{"type": "string"}, {"type": "integer"}]}));
    assert_eq!(
        pair["description"],
        r#"The items, in order: [{"type":"string"},{"type":"integer"}]."#
    );
    let conditional = sent(OpenAiChat, schema("conditional"), true);
    assert!(
        conditional["description"].as_str().unwrap().contains(r#""then":{"required":["zip"]}"#)
    );
    let overlapping = holding(json!({"oneOf": [{"type": "number"}, {"type": "integer"}]}));
    let value = &sent(OpenAiChat, overlapping, true)["properties"]["value"];
    assert_eq!(value["description"], "Must fit exactly one of the alternatives.");
}

#[test]
fn responses_always_states_whether_a_tool_is_strict() {
    for is_strict in [false, true] {
        let tools = OpenAiResponses.definitions(&[definition("a", json!({}), is_strict)]).unwrap();
        assert_eq!(tools[0]["strict"], is_strict);
    }
}

fn object(count: usize, property: Value) -> Value {
    let properties: Map<_, _> =
        (0..count).map(|n| (format!("p{n:04}"), property.clone())).collect();
    json!({"type": "object", "properties": properties})
}

#[test]
fn what_cannot_be_expressed_names_the_tool_and_the_path() {
    let error =
        OpenAiChat.definitions(&[definition("billing.create", schema("map"), true)]).unwrap_err();
    assert_eq!(
        error.to_string(),
        "tool `billing.create` cannot be sent to openai-chat: at `lines[].extras`, \
         strict mode cannot express a map, or an object with unlisted keys"
    );
    let unlisted = json!({"properties": {"a": {"type": "string"}}, "if": {}, "then": {"properties": {"b": {}}}});
    let cases = [
        (OpenAiChat, holding(json!({"type": "object"})), "value", "a map"),
        (OpenAiChat, json!({"type": "object", "additionalProperties": true}), "", "a map"),
        (OpenAiChat, holding(json!({"type": "array"})), "value[]", "any type"),
        (OpenAiChat, holding(unlisted), "value.b", "does not list"),
        (Anthropic, holding(json!({})), "value", "any type"),
        (Anthropic, schema("tree"), "children[]", "recursive"),
        (Anthropic, json!({"properties": {"$top": {"type": "integer"}}}), "$top", "name"),
    ];
    for (dialect, schema, expected_path, cause) in cases {
        let (_, path, reason) = refusal(dialect, &[definition("tool", schema, true)]);
        assert!(path == expected_path && reason.contains(cause), "{path}: {reason}");
    }
}

#[test]
fn openai_takes_up_to_each_limit_and_no_more() {
    fn words(count: usize, length: usize) -> Value {
        holding(json!({"enum": (0..count).map(|n| format!("{n:0length$}")).collect::<Vec<_>>()}))
    }
    type OfSize = fn(usize) -> Value;
    let cases: [(OfSize, usize, &str); 5] = [
        (
            |levels| (0..levels).fold(json!({"type": "string"}), |inner, _| holding(inner)),
            10,
            "10 levels",
        ),
        (|count| object(count, json!({"type": "string"})), 5_000, "5000 properties"),
        (|count| words(count, 4), 1_000, "1000 enum values"),
        (|length| words(300, length), 50, "15000 characters"),
        (|length| words(100, length), 1_199, "120000 characters"),
    ];
    for (make, most, cause) in cases {
        assert!(OpenAiChat.definitions(&[definition("tool", make(most), true)]).is_ok(), "{cause}");
        let (_, _, reason) = refusal(OpenAiChat, &[definition("tool", make(most + 1), true)]);
        assert!(reason.contains(cause), "{reason}");
    }
}

#[test]
fn anthropic_counts_its_limits_across_the_strict_tools_of_a_request() {
    let cases = [
        (json!({}), 20, "20 strict tools"),
        (object(6, json!({"type": "string"})), 4, "24 optional parameters"),
        (holding(json!({"type": ["string", "null"]})), 16, "16 parameters with a union type"),
    ];
    for (schema, most, cause) in cases {
        let mut tools: Vec<_> =
            (0..most).map(|n| definition(&format!("t{n}"), schema.clone(), true)).collect();
        tools.push(definition("lax", schema.clone(), false));
        assert!(Anthropic.definitions(&tools).is_ok(), "{cause}");
        tools.push(definition("last", schema, true));
        let (tool, _, reason) = refusal(Anthropic, &tools);
        assert!(tool == "last" && reason.contains(cause), "{tool}: {reason}");
    }
}
