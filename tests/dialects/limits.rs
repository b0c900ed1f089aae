//! The dialects' limits, each at its edge and just past it.
//!
//! `names` tries the number of tools, and `strict` the sizes of the strict modes.

use modis_tools::Dialect::{self, Gemini, OpenAiChat};
use serde_json::{Value, json};

use crate::support::{APIS, definition, holding, refusal, sent};

const COPY_BUDGET: usize = 256 << 10;

/// A schema whose compact JSON takes this many bytes.
fn of_bytes(bytes: usize) -> Value {
    let described = |text: String| json!({"type": "string", "description": text});
    described("x".repeat(bytes - described(String::new()).to_string().len()))
}

fn nested(levels: usize, innermost: Value) -> Value {
    (0..levels).fold(innermost, |inner, _| holding(inner))
}

fn has_reference(schema: &Value) -> bool {
    schema.to_string().contains("$ref")
}

#[test]
fn subschemas_nest_64_deep() {
    let string = json!({"type": "string"});
    for dialect in APIS {
        let deepest = sent(dialect, nested(64, string.clone()), false);
        assert_eq!(deepest.pointer(&"/properties/value".repeat(64)), Some(&string), "{dialect}");
        let tools = [definition("tool", nested(65, string.clone()), false)];
        assert_eq!(refusal(dialect, &tools).2, "the schema is nested more than 64 deep");
    }
}

#[test]
fn references_are_written_out_up_to_256_kib() {
    let referring = |bytes| {
        let mut schema = holding(json!({"$ref": "#/$defs/Long"}));
        schema["$defs"] = json!({"Long": of_bytes(bytes)});
        schema
    };
    for dialect in APIS {
        let at_edge = sent(dialect, referring(COPY_BUDGET), false);
        assert!(at_edge["properties"]["value"] == of_bytes(COPY_BUDGET), "{dialect}");
        let beyond = sent(dialect, referring(COPY_BUDGET + 1), false);
        assert_eq!(beyond["properties"]["value"], json!({"$ref": "#/$defs/Long"}), "{dialect}");
        assert!(beyond["$defs"]["Long"] == of_bytes(COPY_BUDGET + 1), "{dialect}");
    }
}

#[test]
fn references_are_written_out_up_to_64_levels() {
    // Following the reference is a level too.
    let referring = |levels: usize| {
        let mut schema = holding(json!({"$ref": "#/$defs/Deep"}));
        schema["$defs"] = json!({"Deep": nested(levels - 2, json!({"type": "string"}))});
        schema
    };
    for dialect in APIS {
        assert!(!has_reference(&sent(dialect, referring(64), false)), "{dialect}");
        assert!(has_reference(&sent(dialect, referring(65), false)), "{dialect}");
    }
}

#[test]
fn shared_properties_are_copied_into_branches_up_to_256_kib() {
    let union = |bytes| {
        let branch = |name: &str| json!({"properties": {name: {"type": "integer"}}});
        let shared = json!({"shared": of_bytes(bytes)});
        holding(
            json!({"type": "object", "properties": shared, "anyOf": [branch("a"), branch("b")]}),
        )
    };
    // Each of the two copies has a few bytes around the property.
    let copied = sent(Gemini, union(COPY_BUDGET / 2 - 100), false);
    assert_eq!(copied.to_string().matches(r#""shared":"#).count(), 2);
    let (_, _, reason) = refusal(Gemini, &[definition("tool", union(COPY_BUDGET / 2), false)]);
    assert_eq!(reason, "written out, the schema grows by over 256 KiB");
}

#[test]
fn openai_counts_the_characters_of_an_enum_from_251_values() {
    let tools = |count: usize| {
        let values: Vec<_> = (0..count).map(|n| format!("{n:0100}")).collect();
        [definition("tool", holding(json!({"enum": values})), true)]
    };
    assert!(OpenAiChat.definitions(&tools(250)).is_ok());
    assert!(refusal(OpenAiChat, &tools(251)).2.contains("15000 characters in an enum of over 250"));
}

#[test]
fn a_providers_error_keeps_2000_characters() {
    for length in [2_000, 2_001, 1_000_000] {
        let error = OpenAiChat.tool_calls(&json!({"error": "é".repeat(length)})).unwrap_err();
        assert_eq!(error.to_string().matches('é').count(), 2_000);
    }
}

#[test]
fn a_reply_may_hold_5000_calls_with_one_id() {
    let entry =
        |day| json!({"id": "same", "function": {"name": "weather", "arguments": {"day": day}}});
    let chat =
        json!({"choices": [{"message": {"tool_calls": Vec::from_iter((0..5_000).map(entry))}}]});
    let text = r#"<tool_call>{"name": "weather", "arguments": {}}</tool_call>"#.repeat(5_000);
    for (dialect, reply) in [(OpenAiChat, chat), (Dialect::Text, text.into())] {
        let calls = dialect.tool_calls(&reply).unwrap();
        let ids: std::collections::HashSet<_> = calls.iter().map(|call| call.id()).collect();
        assert_eq!((calls.len(), ids.len()), (5_000, 5_000), "{dialect}");
    }
}
