//! The names of dialects and of tools, and how many tools fit.

use modis_tools::{Dialect, ToolCall, ToolRegistry};
use serde_json::json;

use crate::support::{APIS, definition, echo, first_tool};

#[test]
fn dialects_have_one_spelling_in_text_and_serde() {
    let spellings = ["openai-chat", "openai-responses", "anthropic", "gemini", "mcp", "text"];
    assert_eq!(json!(Dialect::ALL), json!(spellings));
    for (dialect, spelling) in Dialect::ALL.iter().zip(spellings) {
        assert_eq!(dialect.to_string(), spelling);
        assert_eq!(spelling.parse(), Ok(*dialect));
        assert_eq!(serde_json::from_value::<Dialect>(spelling.into()).unwrap(), *dialect);
    }
    let error = "openai".parse::<Dialect>().unwrap_err().to_string();
    assert_eq!(
        error,
        format!("unknown dialect `openai`: expected one of {}", spellings.join(", "))
    );
}

#[tokio::test]
async fn the_registry_answers_to_the_name_that_was_sent() {
    let registry = echo("orders.lookup", json!({"type": "object"}));
    for dialect in APIS {
        let tools = registry.definitions_for(dialect).unwrap();
        let (name, _) = first_tool(dialect, &tools);
        assert_eq!(name, "orders_lookup");
        let result = registry.execute_tool_call(&ToolCall::new("a", name, "{}")).await;
        assert!(result.is_ok(), "{}", result.content());
        let answer = &Dialect::Gemini.result_messages(&[result])[0]["parts"][0]["functionResponse"];
        assert_eq!(answer["name"], name);
    }
}

#[test]
fn one_tool_too_many_is_named() {
    let tools: Vec<_> = (1..=513).map(|n| definition(&format!("t{n}"), json!({}), false)).collect();
    for (dialect, limit) in [(Dialect::OpenAiChat, 128), (Dialect::Gemini, 512)] {
        assert!(dialect.definitions(&tools[..limit]).is_ok());
        let (count, error) = (limit + 1, dialect.definitions(&tools[..=limit]).unwrap_err());
        let expected = format!(
            "{dialect} takes at most {limit} tools, not {count}: `t{count}` is the first too many"
        );
        assert_eq!(error.to_string(), expected);
    }
    assert!(Dialect::Anthropic.definitions(&tools).is_ok());
}

#[test]
fn no_tools_are_an_empty_list() {
    for dialect in APIS {
        assert_eq!(ToolRegistry::new().definitions_for(dialect).unwrap(), json!([]));
    }
    assert_eq!(ToolRegistry::new().definitions_for(Dialect::Text).unwrap(), "");
}

#[test]
fn mcp_gets_the_hints_that_a_tool_claims_and_an_object_output_schema() {
    let object = json!({"type": "object", "properties": {"total": {"type": "number"}}});
    let tools = [
        definition("a", json!({}), false).with_read_only(true).with_output_schema(object.clone()),
        definition("b", json!({}), false).with_output_schema(json!({"type": "array"})),
    ];
    let tools = Dialect::Mcp.definitions(&tools).unwrap();
    assert_eq!(tools[0]["annotations"], json!({"readOnlyHint": true}));
    assert_eq!(tools[0]["outputSchema"], object);
    let bare = json!({"name": "b", "description": "A tool.", "inputSchema": {"type": "object", "properties": {}}});
    assert_eq!(tools[1], bare);
}
