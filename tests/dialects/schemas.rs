//! How schemas are rewritten outside the strict modes.

use modis_tools::Dialect::{Anthropic, Gemini, Mcp, OpenAiChat};
use modis_tools_tests::call;
use serde_json::{Map, Value, json};

use crate::samples::{self, schema};
use crate::support::{APIS, definition, echo, holding, refusal, sent};

#[test]
fn a_plain_schema_is_sent_as_it_is() {
    let plain = holding(json!({"type": "integer", "description": "How many.", "minimum": 1}));
    for dialect in APIS {
        assert_eq!(sent(dialect, plain.clone(), false), plain, "{dialect}");
        assert_eq!(sent(dialect, json!({}), false), json!({"type": "object", "properties": {}}));
    }
    assert_eq!(sent(Mcp, schema("keyword_names"), false), schema("keyword_names"));
}

#[tokio::test]
async fn every_sample_takes_its_example() {
    for sample in samples::schemas() {
        let result = call(&echo("tool", sample.schema), "tool", sample.example).await;
        assert!(result.is_ok(), "{}: {}", sample.name, result.content());
    }
}

#[tokio::test]
async fn a_root_union_becomes_one_object_and_is_still_enforced() {
    let sent = sent(OpenAiChat, schema("root_union"), false);
    let expected = json!({
        "type": "object",
        "description": "The arguments must fit exactly one of these forms (? marks optional):\n\
            - {action = \"create\", title} Makes a task.\n\
            - {action = \"rename\", id, title?}",
        "properties": {
            "action": {"type": "string", "enum": ["create", "rename"]},
            "id": {"type": "integer"},
            "title": {"type": "string"},
        },
        "required": ["action"],
    });
    assert_eq!(sent, expected);
    let result =
        call(&echo("tasks", schema("root_union")), "tasks", r#"{"action": "rename"}"#).await;
    assert!(!result.is_ok());
}

#[test]
fn older_drafts_and_openapi_become_2020_12() {
    let draft_4 = sent(Anthropic, schema("draft_4"), false);
    assert_eq!(
        draft_4["properties"]["size"],
        json!({"type": "number", "exclusiveMinimum": 0, "maximum": 9})
    );
    let positions = json!([{"type": "string"}, {"type": "integer"}]);
    let pair = json!({"type": "array", "prefixItems": positions, "items": {}, "maxItems": 2});
    assert_eq!(draft_4["properties"]["pair"], pair);
    assert_eq!(draft_4["dependentRequired"], json!({"id": ["pair"]}));
    let status =
        json!({"type": ["string", "null"], "enum": ["open", "shut", null], "examples": ["open"]});
    assert_eq!(sent(Anthropic, schema("openapi"), false)["properties"]["status"], status);
}

#[test]
fn inherited_rules_are_merged_to_the_tighter() {
    let merged = sent(OpenAiChat, schema("inheritance"), false);
    assert_eq!(merged["properties"]["age"], json!({"type": "integer", "minimum": 1}));
    assert_eq!(merged["required"], json!(["name", "lives"]));
}

#[test]
fn only_recursive_references_stay() {
    assert!(!sent(OpenAiChat, schema("pydantic"), false).to_string().contains('$'));
    let folder = sent(OpenAiChat, schema("mutual_recursion"), false);
    assert_eq!(folder["$defs"].as_object().unwrap().keys().collect::<Vec<_>>(), ["Folder"]);
}

/// A schema with `count` definitions, each made by `link` from a reference to the next.
fn chain(count: usize, link: impl Fn(Value) -> Value) -> Value {
    let reference = |index: usize| json!({"$ref": format!("#/$defs/D{index}")});
    let mut definitions: Map<_, _> =
        (0..count).map(|index| (format!("D{index}"), link(reference(index + 1)))).collect();
    definitions.insert(format!("D{count}"), json!({"type": "string"}));
    let mut schema = holding(reference(0));
    schema["$defs"] = definitions.into();
    schema
}

#[test]
fn references_that_would_explode_or_nest_too_deeply_stay_references() {
    let doubling =
        chain(30, |next| json!({"type": "object", "properties": {"a": next, "b": next}}));
    for schema in [doubling, chain(500, holding)] {
        for dialect in APIS {
            let size = sent(dialect, schema.clone(), true).to_string().len();
            assert!(size < 3 * schema.to_string().len(), "{dialect}: {size}");
        }
    }
}

#[test]
fn unions_that_multiply_are_refused() {
    let choice = |n| json!({"oneOf": [{"properties": {format!("a{n}"): {"const": 1}}}, {"properties": {format!("b{n}"): {"const": 2}}}]});
    let schema = holding(json!({"allOf": (0..12).map(choice).collect::<Vec<_>>()}));
    let (_, path, reason) = refusal(Gemini, &[definition("tool", schema, false)]);
    assert_eq!(
        (path.as_str(), reason.as_str()),
        ("value", "written out, the schema grows by over 256 KiB")
    );
}

#[test]
fn gemini_gets_its_own_keywords_and_the_rest_in_words() {
    let bounds = &sent(Gemini, schema("bounds"), false)["properties"];
    let limit = json!({"type": "integer", "description": "How many. Default: 10.", "minimum": 1, "maximum": 50});
    assert_eq!(bounds["limit"], limit);
    assert_eq!(bounds["ratio"]["description"], "Greater than: 0. A multiple of: 0.5.");
    let values = &sent(Gemini, schema("values"), false)["properties"];
    assert_eq!(values["one"], json!({"type": "integer", "enum": [1]}));
    let many = json!([
        {"type": "string", "description": "Maximum length: 3."},
        {"type": "integer", "minimum": 0},
        {"type": "null"},
    ]);
    assert_eq!(values["many"], json!({"anyOf": many}));
}

#[test]
fn gemini_recurses_through_optional_properties_only() {
    let node = &sent(Gemini, schema("tree"), false)["$defs"]["Arguments"];
    assert_eq!(node["required"], json!(["name"]));
    assert_eq!(node["properties"]["children"]["description"], "Required.");
}

#[test]
fn a_property_name_that_anthropic_refuses_is_described() {
    let sent = sent(Anthropic, schema("odd_names"), false);
    assert_eq!(sent["properties"], json!({"page": {"type": "integer"}}));
    assert_eq!((&sent["required"], &sent["additionalProperties"]), (&json!([]), &json!(true)));
    let description = sent["description"].as_str().unwrap();
    assert!(
        description.contains(r#"the optional property "$top": {"type":"integer"}."#),
        "{description}"
    );
    assert!(description.contains(r#"the required property "ids[]""#), "{description}");
}
