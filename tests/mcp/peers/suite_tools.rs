//! The tools, resources and prompts that the conformance suite's server scenarios use.

use modis_tools::mcp::McpServer;
use modis_tools::{
    ContentPart, DynamicTool, Progress, Request, ToolContext, ToolError, ToolOutput, ToolRegistry,
};
use serde_json::{Value, json};

type Outcome = Result<ToolOutput, ToolError>;

pub(crate) fn server() -> McpServer {
    let tool = |name: &str, fields: Value, run: fn(Value, &ToolContext) -> Outcome| {
        let run = move |arguments, context| async move { run(arguments, &context) };
        let schema = json!({"type": "object", "properties": fields});
        DynamicTool::new(format!("test_{name}"), "For the suite.", schema, run).unwrap()
    };
    let echo = |arguments: Value, _: &ToolContext| Ok(ToolOutput::text(arguments.to_string()));
    let image = |_, _: &ToolContext| Ok(part("image/png").into());
    let file = |_, _: &ToolContext| Ok(part("text/plain").into());
    let asking = |_, context: &ToolContext| {
        ask(context, "user_context", json!({"context": {"type": "string"}}))
    };
    McpServer::new(registry())
        .with_resource("test://static-text", "text/plain", tool("text", json!({}), echo))
        .with_resource("test://static-binary", "image/png", tool("binary", json!({}), image))
        .with_resource(
            "test://template/{id}/data",
            "text/plain",
            tool("data", json!({"id": {}}), echo),
        )
        .with_prompt(tool("simple_prompt", json!({}), echo))
        .with_prompt(tool("prompt_with_arguments", json!({"arg1": {}, "arg2": {}}), echo))
        .with_prompt(tool("prompt_with_embedded_resource", json!({"resourceUri": {}}), file))
        .with_prompt(tool("prompt_with_image", json!({}), image))
        .with_prompt(tool("input_required_result_prompt", json!({}), asking))
}

fn registry() -> ToolRegistry {
    let mut registry = ToolRegistry::new();
    let mut add = |name: &str, schema: Value, run: fn(&ToolContext) -> Outcome| {
        let run = move |_, context| async move { run(&context) };
        registry.register(DynamicTool::new(name, "For the suite.", schema, run).unwrap()).unwrap();
    };
    for (name, run) in PLAIN {
        add(&format!("test_{name}"), json!({"type": "object"}), *run);
    }
    add("json_schema_2020_12_tool", rich_schema(), text);
    let region = json!({"type": "string", "x-mcp-header": "Region"});
    add("test_header", json!({"type": "object", "properties": {"region": region}}), text);
    registry
}

#[allow(clippy::type_complexity, reason = "a table of names and functions")]
const PLAIN: &[(&str, fn(&ToolContext) -> Outcome)] = &[
    ("simple_text", text),
    ("logging_tool", text),
    ("image_content", |_| Ok(part("image/png").into())),
    ("audio_content", |_| Ok(part("audio/wav").into())),
    ("embedded_resource", |_| Ok(part("text/plain").into())),
    ("multiple_content_types", |context| {
        Ok(text(context)?.with_part(part("image/png")).with_part(part("application/json")))
    }),
    ("error_handling", |_| Err("It fails on purpose.".into())),
    ("tool_with_progress", |context| {
        for done in [0, 50, 100] {
            context.progress(Progress::new(done).with_total(100));
        }
        text(context)
    }),
    ("elicitation", |context| ask(context, "input", json!({"username": {"type": "string"}}))),
    ("elicitation_sep1034_defaults", |context| ask(context, "input", fields_with_defaults())),
    ("elicitation_sep1330_enums", |context| ask(context, "input", fields_with_choices())),
    ("missing_capability", ask_name),
    ("streaming_elicitation", ask_name),
    ("input_required_result_elicitation", ask_name),
    ("input_required_result_request_state", confirm),
    ("input_required_result_tampered_state", confirm),
    ("input_required_result_multi_round", |context| {
        ask_name(context)?;
        ask(context, "input", json!({"color": {"type": "string"}}))
    }),
];

fn text(_: &ToolContext) -> Outcome {
    Ok(ToolOutput::text("Some text."))
}

fn part(mime_type: &str) -> ContentPart {
    ContentPart::from_bytes(mime_type, "{}")
}

fn ask(context: &ToolContext, kind: &str, fields: Value) -> Outcome {
    let data = json!({"schema": {"type": "object", "properties": fields}});
    ToolOutput::json(&context.ask(Request::new(kind, "Fill this in.").with_data(data))?.data())
}

/// A request's kind is its key in `inputRequests`, and the suite expects this key.
fn ask_name(context: &ToolContext) -> Outcome {
    ask(context, "user_name", json!({"name": {"type": "string"}}))
}

fn confirm(context: &ToolContext) -> Outcome {
    context.ask(Request::approval("Go on?"))?;
    Ok(ToolOutput::text("state-ok"))
}

fn fields_with_defaults() -> Value {
    json!({
        "name": {"type": "string", "default": "John Doe"},
        "age": {"type": "integer", "default": 30},
        "score": {"type": "number", "default": 95.5},
        "status": {"type": "string", "enum": ["active", "inactive", "pending"], "default": "active"},
        "verified": {"type": "boolean", "default": true},
    })
}

fn fields_with_choices() -> Value {
    let plain = json!({"type": "string", "enum": ["option1", "option2"]});
    let titled = json!([{"const": "value1", "title": "One"}, {"const": "value2", "title": "Two"}]);
    json!({
        "untitledSingle": plain,
        "titledSingle": {"type": "string", "oneOf": titled},
        "legacyEnum": {"type": "string", "enum": ["opt1", "opt2"], "enumNames": ["One", "Two"]},
        "untitledMulti": {"type": "array", "items": plain},
        "titledMulti": {"type": "array", "items": {"anyOf": titled}},
    })
}

/// Has each keyword that the suite looks for.
fn rich_schema() -> Value {
    json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "type": "object",
        "$defs": {"address": {"$anchor": "addressDef", "type": "object"}},
        "properties": {"address": {"$ref": "#/$defs/address"}, "phone": {"type": "string"}, "email": {"type": "string"}},
        "allOf": [{"anyOf": [{"required": ["phone"]}, {"required": ["email"]}]}],
        "if": {"required": ["address"]},
        "then": {"required": ["phone"]},
        "else": {"required": ["email"]},
        "additionalProperties": false,
    })
}
