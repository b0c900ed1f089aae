//! Reading calls from replies, as providers and compatible servers send them.

use modis_tools::Dialect::{self, Anthropic, Gemini, Mcp, OpenAiChat, OpenAiResponses, Text};
use modis_tools::{DialectError, ToolCall};
use serde_json::{Value, json};

use crate::samples::{call_fields, chat_reply, reply};
use crate::support::weather;

const PROVIDERS: [Dialect; 4] = [OpenAiChat, OpenAiResponses, Anthropic, Gemini];

fn edited(dialect: Dialect, pointer: &str, value: Value) -> Value {
    let mut response = reply(dialect);
    *response.pointer_mut(pointer).unwrap() = value;
    response
}

fn ids(dialect: Dialect, response: &Value) -> Vec<String> {
    dialect.tool_calls(response).unwrap().iter().map(|call| call.id().to_owned()).collect()
}

#[test]
fn a_sound_reply_is_read_and_kept_untouched() {
    let originals = ["/choices/0/message", "/output", "/content", "/candidates/0/content"];
    for (dialect, original) in PROVIDERS.into_iter().zip(originals) {
        let response = reply(dialect);
        let reply = dialect.read_reply(&response).unwrap();
        let calls: Vec<_> =
            reply.calls().iter().map(|call| (call.id(), call.name(), call.arguments())).collect();
        assert_eq!(
            calls,
            [("a", "weather", r#"{"city":"Oslo"}"#), ("b", "weather", r#"{"city":"Lima"}"#)]
        );
        assert_eq!((reply.text(), reply.is_cut_off()), ("Checking.", false));
        let original = response.pointer(original).unwrap();
        let expected = match dialect {
            OpenAiResponses => original.clone(),
            Anthropic => json!([{"role": "assistant", "content": original}]),
            _ => json!([original]),
        };
        assert_eq!(json!(reply.messages()), expected);
    }
}

#[tokio::test]
async fn arguments_may_be_an_object_text_or_nothing() {
    let lima = json!({"city": "Lima"});
    let cases = [
        (lima.clone(), &lima),
        (lima.to_string().into(), &lima),
        (json!(""), &json!({})),
        (json!(null), &json!({})),
    ];
    for dialect in PROVIDERS {
        for (arguments, received) in &cases {
            let response = edited(dialect, &call_fields(dialect, 1).1, arguments.clone());
            let results =
                weather().execute_tool_calls(&dialect.tool_calls(&response).unwrap()).await;
            assert_eq!(results[1].structured_content().as_ref(), Some(*received), "{dialect}");
        }
    }
}

#[test]
fn a_missing_or_repeated_id_is_replaced_by_one_that_depends_on_the_reply() {
    for dialect in PROVIDERS {
        let mut invented = Vec::new();
        for id in [json!(null), json!(""), json!("a")] {
            let response = edited(dialect, &call_fields(dialect, 1).0, id);
            let found = ids(dialect, &response);
            assert_eq!(found, ids(dialect, &response));
            assert!(
                found[0] == "a" && found[1].starts_with("modis_") && !invented.contains(&found[1])
            );
            let history = json!(dialect.read_reply(&response).unwrap().messages()).to_string();
            assert_eq!(history.contains(&found[1]), dialect != Gemini, "{history}");
            invented.push(found[1].clone());
        }
    }
}

#[tokio::test]
async fn chat_calls_are_found_whatever_the_finish_reason_and_shape() {
    let function = json!({"name": "weather"});
    let messages = [
        json!({"tool_calls": [{"function": function}]}),
        json!({"tool_calls": {"function": function}}),
        json!({"tool_calls": [], "function_call": function}),
    ];
    for message in messages {
        let reply = OpenAiChat.read_reply(&chat_reply(message, "stop")).unwrap();
        assert!(weather().execute_tool_call(&reply.calls()[0]).await.is_ok());
        let function = json!({"name": "weather", "arguments": "{}"});
        let entry = json!({"id": reply.calls()[0].id(), "type": "function", "function": function});
        assert_eq!(reply.messages(), [json!({"role": "assistant", "tool_calls": [entry]})]);
    }
    let none = chat_reply(
        json!({"content": null, "tool_calls": [], "reasoning_details": [1]}),
        "tool_calls",
    );
    let reply = OpenAiChat.read_reply(&none).unwrap();
    assert!(reply.calls().is_empty());
    assert_eq!(
        reply.messages(),
        [json!({"role": "assistant", "content": "", "reasoning_details": [1]})]
    );
}

#[tokio::test]
async fn no_call_of_a_cut_off_reply_runs_and_each_gets_a_result() {
    let cases = [
        (OpenAiChat, "/choices/0/finish_reason", ["length", "content_filter"]),
        (Text, "/choices/0/finish_reason", ["length", "error"]),
        (OpenAiResponses, "/status", ["incomplete", "cancelled"]),
        (Anthropic, "/stop_reason", ["max_tokens", "schema_enforcement_failed"]),
        (Anthropic, "/stop_reason", ["model_context_window_exceeded", "refusal"]),
        (Gemini, "/candidates/0/finishReason", ["MAX_TOKENS", "MALFORMED_FUNCTION_CALL"]),
    ];
    for (dialect, pointer, reasons) in cases {
        for reason in reasons {
            let reply = dialect.read_reply(&edited(dialect, pointer, reason.into())).unwrap();
            assert_eq!((reply.is_cut_off(), reply.stop_reason()), (true, Some(reason)));
            let results = weather().execute_tool_calls(reply.calls()).await;
            assert_eq!(results.len(), 2);
            for result in results {
                assert!(
                    !result.is_ok() && result.content().contains(&format!("cut off ({reason})"))
                );
            }
        }
    }
    let mut response = reply(OpenAiResponses);
    response["output"][3]["status"] = "incomplete".into();
    assert!(OpenAiResponses.read_reply(&response).unwrap().is_cut_off());
}

#[tokio::test]
async fn a_call_with_no_name_gets_a_result() {
    let calls = Anthropic.tool_calls(&edited(Anthropic, "/content/2/name", json!(null))).unwrap();
    let results = weather().execute_tool_calls(&calls).await;
    assert!(results[0].content().contains("names no tool") && results[1].is_ok());
}

#[test]
fn anthropic_history_has_no_empty_text_or_message() {
    let response = json!({"content": [{"type": "text", "text": "\n"}], "stop_reason": "end_turn"});
    assert!(Anthropic.read_reply(&response).unwrap().messages().is_empty());
}

#[test]
fn a_providers_error_is_an_error() {
    let cases = [
        (OpenAiChat, json!({"error": {"message": "Overloaded", "code": 502}})),
        (OpenAiChat, json!({"error": "Overloaded"})),
        (OpenAiChat, json!({"object": "error", "message": "Overloaded"})),
        (OpenAiChat, json!({"choices": [{"message": {}, "error": {"message": "Overloaded"}}]})),
        (
            OpenAiResponses,
            json!({"status": "failed", "output": [], "error": {"message": "Overloaded"}}),
        ),
        (
            Anthropic,
            json!({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}),
        ),
    ];
    for (dialect, response) in cases {
        let error = dialect.tool_calls(&response).unwrap_err();
        assert_eq!(error.to_string(), "the provider reported an error: Overloaded");
    }
    let error =
        Gemini.tool_calls(&json!({"promptFeedback": {"blockReason": "SAFETY"}})).unwrap_err();
    assert!(error.to_string().ends_with("the prompt was blocked (SAFETY)"));
}

#[test]
fn another_dialects_reply_is_an_error() {
    for dialect in crate::support::APIS {
        for other in crate::support::APIS.into_iter().filter(|other| *other != dialect) {
            let outcome = dialect.tool_calls(&reply(other));
            assert!(
                matches!(outcome, Err(DialectError::UnexpectedReply { .. })),
                "{dialect}, {other}"
            );
        }
    }
}

#[test]
fn mcp_reads_a_request_or_its_params() {
    let request = reply(Mcp);
    assert_eq!(ids(Mcp, &request), ["7"]);
    let calls = Mcp.tool_calls(&request["params"]).unwrap();
    assert_eq!(calls.iter().map(ToolCall::arguments).collect::<Vec<_>>(), [r#"{"city":"Oslo"}"#]);
    assert!(Mcp.tool_calls(&edited(Mcp, "/method", "prompts/get".into())).is_err());
}

#[test]
fn arguments_under_another_key_and_errors_in_another_shape_are_not_lost() {
    let call = json!({"id": "1", "function": {"name": "t", "parameters": {"a": 1}}});
    let response = json!({"choices": [{"message": {"tool_calls": [call]}}]});
    assert_eq!(Dialect::OpenAiChat.tool_calls(&response).unwrap()[0].arguments(), r#"{"a":1}"#);
    for body in [json!({"detail": "No quota"}), json!([{"error": {"message": "No quota"}}])] {
        let error = Dialect::Gemini.tool_calls(&body).unwrap_err();
        assert!(error.to_string().contains("No quota"), "{error}");
    }
}
