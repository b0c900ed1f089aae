//! The MoDIS wire format.

use modis_tools::{ContentPart, ToolCall, ToolDefinition, ToolOutput, ToolResult, tool};
use serde_json::{Value, json};

use crate::{holding, run};

/// Look up an order.
#[tool(name = "orders.lookup")]
async fn lookup_order(
    /// Order identifier.
    order_id: &str,
    /// Whether to include status history.
    #[arg(default = false)]
    include_history: bool,
) -> Result<Value, &'static str> {
    match (order_id, include_history) {
        ("text", _) => Ok(json!("héllo")),
        ("none", _) => Ok(json!(null)),
        ("empty", _) => Ok(json!([])),
        ("flag", flag) => Ok(json!(flag)),
        ("down", _) => Err("database is down"),
        _ => Ok(json!({ "order_id": order_id, "status": "processing" })),
    }
}

#[test]
fn a_definition_is_written_and_read() {
    let wire = json!([{
        "type": "function",
        "function": {
            "name": "orders.lookup",
            "description": "Look up an order.",
            "parameters": {
                "type": "object",
                "properties": {
                    "order_id": { "type": "string", "description": "Order identifier." },
                    "include_history": {
                        "type": "boolean",
                        "description": "Whether to include status history.",
                        "default": false,
                    },
                },
                "required": ["order_id"],
            },
        },
    }]);
    assert_eq!(json!(holding(LookupOrderTool).definitions()), wire);
    assert_eq!(json!(serde_json::from_value::<Vec<ToolDefinition>>(wire.clone()).unwrap()), wire);
}

#[test]
fn results_have_the_content_and_keys_of_modis() {
    let cases = [
        (
            "A-1",
            r#"{"order_id":"A-1","status":"processing"}"#,
            Some(json!({ "order_id": "A-1", "status": "processing" })),
        ),
        ("text", "héllo", Some(json!("héllo"))),
        ("none", "", None),
        ("empty", "Empty results.", Some(json!([]))),
        ("flag", "false", Some(json!(false))),
    ];
    for (id, content, structured) in cases {
        let result = run(&holding(LookupOrderTool), json!({ "order_id": id }));
        let mut wire = json!({ "name": "orders.lookup", "ok": true, "content": content, "toolCallId": "call_1", "metadata": {} });
        structured.into_iter().for_each(|value| wire["structuredContent"] = value);
        assert_eq!(json!(result), wire);
        assert_eq!(json!(serde_json::from_value::<ToolResult>(wire.clone()).unwrap()), wire);
        assert_eq!(
            result.to_chat_message(),
            json!({ "role": "tool", "toolCallId": "call_1", "content": content })
        );
    }
}

#[test]
fn a_failure_is_written_and_read() {
    let wire = json!({
        "name": "orders.lookup",
        "ok": false,
        "content": "Tool orders.lookup failed: database is down",
        "toolCallId": "call_1",
        "error": { "type": "internal", "message": "database is down" },
        "metadata": {},
    });
    assert_eq!(json!(run(&holding(LookupOrderTool), r#"{"order_id":"down"}"#)), wire);
    assert_eq!(json!(serde_json::from_value::<ToolResult>(wire.clone()).unwrap()), wire);
}

#[test]
fn a_calls_arguments_may_be_a_string_an_object_or_absent() {
    let read = |function: &str| {
        let call = format!(r#"{{"id":"c","function":{{"name":"n"{function}}}}}"#);
        serde_json::from_str::<ToolCall>(&call).unwrap()
    };
    assert_eq!(read(r#","arguments":"{\"a\": 1}""#).arguments(), r#"{"a": 1}"#);
    assert_eq!(
        read(r#","arguments":{"a":[1,"x,",{}],"a":null}"#).arguments(),
        r#"{"a":[1,"x,",{}],"a":null}"#
    );
    assert_eq!(read(r#","arguments":null"#), read(""));
    assert_eq!(
        json!(read("")),
        json!({ "id": "c", "type": "function", "function": { "name": "n", "arguments": "" } })
    );
    for call in [read("").refused("cut off"), read(r#","arguments":{"a":1.5}"#)] {
        assert_eq!(serde_json::from_value::<ToolCall>(json!(call)).unwrap(), call);
    }
}

#[test]
fn image_data_is_a_content_part_and_never_text() {
    let output = ToolOutput::text("A chart.")
        .with_part(ContentPart::from_bytes("image/png", b"pixels"))
        .with_part(ContentPart::from_url("video/mp4", "https://example.com/v").with_name("v.mp4"));
    let result = ToolResult::new(&ToolCall::new("c", "chart", ""), Ok(output));
    let wire = json!(result);
    assert_eq!(
        wire["contentParts"][0],
        json!({ "type": "input_image", "image_url": "data:image/png;base64,cGl4ZWxz" })
    );
    assert_eq!(serde_json::from_value::<ToolResult>(wire).unwrap().parts(), result.parts());
    assert!(!format!("{} {result:?}", result.to_chat_message()).contains("cGl4ZWxz"));
}

#[test]
fn a_definition_says_that_its_tool_needs_approval() {
    let plain = modis_tools::ToolDefinition::new("pay", "Pay.", json!({})).unwrap();
    assert_eq!(json!(plain).get("requiresApproval"), None);
    let written = json!(plain.with_approval(true));
    assert_eq!(written["requiresApproval"], true);
    let read: modis_tools::ToolDefinition = serde_json::from_value(written).unwrap();
    assert!(read.requires_approval());
}

#[test]
fn a_call_of_any_length_keeps_its_parts() {
    for length in 0..150 {
        let (id, arguments) = ("é".repeat(length / 3), "x".repeat(length));
        let call = ToolCall::new(&id, "名", &arguments);
        for call in [call.clone(), call.refused("No.")] {
            assert_eq!((call.id(), call.name(), call.arguments()), (&*id, "名", &*arguments));
            assert_eq!(serde_json::from_value::<ToolCall>(json!(call)).unwrap(), call);
        }
    }
}
