//! The dialects against the official Python SDKs' types and the providers' documented rules.

use std::io::{Seek, Write};
use std::process::Command;

use modis_tools::{Dialect, ToolOutput, ToolResult};
use modis_tools_tests::peer;
use serde_json::{Value, json};

use crate::support::{APIS, definition, holding, weather};
use crate::{generated, samples};

/// The problems that `checker/` finds in each item.
fn problems(items: &[Value]) -> Vec<Vec<String>> {
    let mut input = tempfile::tempfile().unwrap();
    input.write_all(&serde_json::to_vec(items).unwrap()).unwrap();
    input.rewind().unwrap();
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/dialects/checker/main.py");
    let output = Command::new(peer("sdks/bin/python")).arg(script).stdin(input).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let problems: Vec<_> = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(problems.len(), items.len());
    problems
}

fn assert_accepted(items: &[Value]) {
    let found = problems(items).into_iter().zip(items).filter(|(problems, _)| !problems.is_empty());
    let report: Vec<_> =
        found.map(|(problems, item)| format!("{problems:#?}\nin {item}")).collect();
    assert!(
        report.is_empty(),
        "{} refused:\n{}",
        report.len(),
        report[..report.len().min(4)].join("\n\n")
    );
}

fn item(kind: &str, dialect: Dialect, value: impl Into<Value>) -> Value {
    json!({"kind": kind, "dialect": dialect, "value": value.into()})
}

#[test]
fn definitions_are_accepted_and_still_take_valid_arguments() {
    let mut items = Vec::new();
    for sample in samples::schemas().into_iter().chain(generated::schemas(150)) {
        for (dialect, is_strict) in APIS.into_iter().flat_map(|api| [(api, false), (api, true)]) {
            let name = format!("samples.{}", sample.name);
            let tools = dialect.definitions(&[definition(&name, sample.schema.clone(), is_strict)]);
            let is_refused = is_strict && sample.not_strict.contains(&dialect);
            assert_eq!(tools.is_err(), is_refused, "{dialect}: {tools:?} for {}", sample.schema);
            if let Ok(tools) = tools {
                items.push(item("tools", dialect, tools));
                items.last_mut().unwrap()["examples"] = json!([sample.example]);
            }
        }
    }
    let tool =
        definition("hinted", holding(json!({})), false).with_output_schema(holding(json!({})));
    let tools = Dialect::Mcp.definitions(&[tool.with_read_only(true).with_idempotent(true)]);
    items.push(item("tools", Dialect::Mcp, tools.unwrap()));
    assert_accepted(&items);
}

#[tokio::test]
async fn histories_are_accepted() {
    let mut items = Vec::new();
    for &dialect in Dialect::ALL {
        let response = samples::reply(dialect);
        items.push(item("responses", dialect, [response.clone()]));
        let reply = dialect.read_reply(&response).unwrap();
        let outcomes: [fn(&_) -> ToolResult; 5] = [
            samples::failed,
            |call| ToolResult::new(call, Ok(ToolOutput::text(""))),
            |call| ToolResult::new(call, ToolOutput::json(&json!({"degrees": 4}))),
            |call| samples::with_files(call, "A map.", samples::files()),
            |call| samples::with_files(call, "", samples::files()[..1].to_vec()),
        ];
        for outcome in outcomes {
            let results: Vec<_> = reply.calls().iter().map(outcome).collect();
            let history = [reply.messages(), &dialect.result_messages(&results)].concat();
            items.push(item("history", dialect, history));
        }
    }
    for dialect in APIS.into_iter().filter(|dialect| *dialect != Dialect::Mcp) {
        for response in damaged_replies(dialect) {
            let reply = dialect.read_reply(&response).unwrap();
            let results = weather().execute_tool_calls(reply.calls()).await;
            let history = [reply.messages(), &dialect.result_messages(&results)].concat();
            items.push(item("history", dialect, history));
        }
    }
    assert_accepted(&items);
}

/// Replies whose second call has a bad id and bad arguments.
fn damaged_replies(dialect: Dialect) -> Vec<Value> {
    let (id_field, arguments_field) = samples::call_fields(dialect, 1);
    let damage = |(id, arguments)| {
        let mut response = samples::reply(dialect);
        *response.pointer_mut(&id_field).unwrap() = id;
        *response.pointer_mut(&arguments_field).unwrap() = arguments;
        response
    };
    let ids = [json!("a"), json!(""), json!(null), json!(7)];
    let arguments = [json!({"city": "Lima"}), json!(r#"{"city": "Li"#), json!(null), json!([1])];
    ids.into_iter().zip(arguments).map(damage).collect()
}

#[test]
fn the_checker_finds_what_providers_refuse() {
    use Dialect::{Anthropic, Gemini, OpenAiChat, OpenAiResponses};
    let chat = |name: &str, schema: Value, strict: bool| {
        let function = json!({"name": name, "parameters": schema, "strict": strict});
        item("tools", OpenAiChat, [json!({"type": "function", "function": function})])
    };
    let anthropic = |name: &str, strict: bool| {
        item(
            "tools",
            Anthropic,
            [json!({"name": "a", "input_schema": samples::schema(name), "strict": strict})],
        )
    };
    let gemini = |schema: Value| {
        item(
            "tools",
            Gemini,
            [json!({"functionDeclarations": [{"name": "a", "parametersJsonSchema": schema}]})],
        )
    };
    let plain = holding(json!({"type": "string"}));
    let mut narrowed = chat("a", plain.clone(), false);
    narrowed["examples"] = json!([{"value": 1}]);
    let mut cycle = holding(json!({"$ref": "#/$defs/A"}));
    cycle["$defs"] = json!({"A": cycle.clone()});
    let unanswered = |dialect: Dialect| {
        item("history", dialect, dialect.read_reply(&samples::reply(dialect)).unwrap().messages())
    };
    let image = json!({"type": "image_url", "image_url": {"url": "https://example.com/a.png"}});
    let cases = [
        (chat("a.b", plain.clone(), false), "names are portable"),
        (chat("a", samples::schema("root_union"), false), "root is plain"),
        (chat("a", samples::schema("anything"), false), "arrays have items"),
        (chat("a", samples::schema("draft_4"), false), "not 2020-12"),
        (chat("a", plain.clone(), true), "closed"),
        (chat("a", samples::schema("bounds"), true), "all required"),
        (narrowed, "shuts out valid arguments"),
        (anthropic("odd_names", false), "property names"),
        (anthropic("bounds", true), "no bounds"),
        (gemini(samples::schema("values")), "Gemini keywords"),
        (gemini(cycle), "no required cycle"),
        (
            item(
                "tools",
                OpenAiResponses,
                [json!({"type": "function", "name": "a", "parameters": plain})],
            ),
            "SDK refuses",
        ),
        (
            item(
                "history",
                OpenAiChat,
                [json!({"role": "tool", "tool_call_id": "a", "content": [image]})],
            ),
            "SDK refuses",
        ),
        (
            item("history", OpenAiChat, [json!({"role": "user", "content": "", "isError": true})]),
            "SDK drops",
        ),
        (unanswered(OpenAiChat), "answered by"),
        (unanswered(OpenAiResponses), "answered by"),
        (unanswered(Anthropic), "answered by"),
        (unanswered(Gemini), "answered by"),
    ];
    let (items, expected): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    for (problems, expected) in problems(&items).into_iter().zip(expected) {
        assert!(
            problems.iter().any(|problem| problem.contains(expected)),
            "{expected}: {problems:?}"
        );
    }
}
