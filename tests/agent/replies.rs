//! One reply in each provider's format, whole and as a stream. `official` checks them all against
//! the SDKs' types.

use modis_tools::Dialect;
use serde_json::{Value, json};

use crate::mock::Response;

/// In every reply that has a place for one.
pub(crate) const SIGNATURE: &str = "c2lnbmVkL3Rob3VnaHQr";

/// What a model says. It reports 100 input tokens, 40 of them cached, and 20 output tokens.
#[derive(Clone, Default)]
pub(crate) struct Said {
    pub(crate) text: &'static str,
    /// Ids, names and the text of arguments.
    pub(crate) calls: Vec<(&'static str, &'static str, &'static str)>,
    pub(crate) is_cut_off: bool,
}

pub(crate) fn answer() -> Said {
    Said { text: "It rains in Tromsø ☔.", ..Said::default() }
}

pub(crate) fn two_calls() -> Said {
    let calls = vec![
        ("call_a", "weather_now", r#"{"city":"Tromsø"}"#),
        ("call_b", "note", r#"{"text":"☔"}"#),
    ];
    Said { text: "Let me look.", calls, is_cut_off: false }
}

pub(crate) fn cut_off_mid_call() -> Said {
    let calls =
        vec![("call_c", "note", r#"{"text":"whole"}"#), ("call_d", "note", r#"{"text":"ha"#)];
    Said { text: "", calls, is_cut_off: true }
}

fn halves(text: &str) -> [&str; 2] {
    text.split_at(text.floor_char_boundary(text.len() / 2)).into()
}

/// Where arguments are an object, a cut leaves an empty one.
fn object(arguments: &str) -> Value {
    serde_json::from_str(arguments).unwrap_or(json!({}))
}

pub(crate) fn event_stream(dialect: Dialect, events: &[Value]) -> String {
    let write = |event: &Value| match (dialect, event["type"].as_str()) {
        (Dialect::Gemini, _) => format!("data: {event}\r\n\r\n"),
        (_, Some(name)) => format!("event: {name}\ndata: {event}\n\n"),
        (_, None) => format!("data: {event}\n\n"),
    };
    let end = if dialect == Dialect::OpenAiChat { "data: [DONE]\n\n" } else { "" };
    events.iter().map(write).collect::<String>() + end
}

impl Said {
    pub(crate) fn response(&self, dialect: Dialect, is_streamed: bool) -> Response {
        match is_streamed {
            true => Response::stream(event_stream(dialect, &self.events(dialect))),
            false => Response::json(200, &self.body(dialect)),
        }
    }

    pub(crate) fn body(&self, dialect: Dialect) -> Value {
        match dialect {
            Dialect::OpenAiResponses => self.responses(),
            Dialect::Anthropic => self.anthropic(),
            Dialect::Gemini => self.gemini(),
            _ => self.chat(),
        }
    }

    pub(crate) fn events(&self, dialect: Dialect) -> Vec<Value> {
        match dialect {
            Dialect::OpenAiResponses => self.responses_events(),
            Dialect::Anthropic => self.anthropic_events(),
            Dialect::Gemini => self.gemini_events(),
            _ => self.chat_events(),
        }
    }

    fn ending(&self, [finished, calling, cut_off]: [&'static str; 3]) -> &'static str {
        match (self.is_cut_off, self.calls.is_empty()) {
            (true, _) => cut_off,
            (false, true) => finished,
            (false, false) => calling,
        }
    }

    fn chat(&self) -> Value {
        let content = Some(self.text).filter(|text| !text.is_empty());
        let mut message = json!({"role": "assistant", "content": content});
        if !self.calls.is_empty() {
            let entry = |(id, name, arguments): &(&str, &str, &str)| json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments}});
            message["tool_calls"] = self.calls.iter().map(entry).collect();
        }
        let finish_reason = self.ending(["stop", "tool_calls", "length"]);
        json!({
            "id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": "test-model",
            "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
            "usage": {
                "prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120,
                "prompt_tokens_details": {"cached_tokens": 40},
            },
        })
    }

    fn chat_events(&self) -> Vec<Value> {
        let whole = self.chat();
        let mut deltas = vec![json!({"role": "assistant", "content": ""})];
        deltas.extend(halves(self.text).map(|piece| json!({"content": piece})));
        for (index, (id, name, arguments)) in self.calls.iter().enumerate() {
            let function = json!({"name": name, "arguments": ""});
            let first = json!({"index": index, "id": id, "type": "function", "function": function});
            let rest =
                halves(arguments).map(|it| json!({"index": index, "function": {"arguments": it}}));
            deltas
                .extend([first].into_iter().chain(rest).map(|call| json!({"tool_calls": [call]})));
        }
        let chunk = |choices: Value, usage: &Value| {
            json!({
                "id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1,
                "model": "test-model", "choices": choices, "usage": usage,
            })
        };
        let choice = |delta: Value, reason: &Value| {
            chunk(json!([{"index": 0, "delta": delta, "finish_reason": reason}]), &Value::Null)
        };
        let last = choice(json!({}), &whole["choices"][0]["finish_reason"]);
        let deltas = deltas.into_iter().map(|delta| choice(delta, &Value::Null));
        deltas.chain([last, chunk(json!([]), &whole["usage"])]).collect()
    }

    fn responses(&self) -> Value {
        let mut output = vec![
            json!({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": SIGNATURE}),
        ];
        if !self.text.is_empty() {
            output.push(json!({
                "type": "message", "id": "msg_1", "role": "assistant", "status": "completed",
                "content": [{"type": "output_text", "text": self.text, "annotations": []}],
            }));
        }
        let status = self.ending(["completed", "completed", "incomplete"]);
        output.extend(self.calls.iter().map(|(id, name, arguments)| {
            json!({
                "type": "function_call", "id": format!("fc_{id}"), "call_id": id, "name": name,
                "arguments": arguments, "status": status,
            })
        }));
        json!({
            "id": "resp_1", "object": "response", "created_at": 1, "model": "test-model",
            "status": status, "error": null, "output": output,
            "incomplete_details": self.is_cut_off.then(|| json!({"reason": "max_output_tokens"})),
            "parallel_tool_calls": true, "tool_choice": "auto", "tools": [],
            "usage": {
                "input_tokens": 100, "output_tokens": 20, "total_tokens": 120,
                "input_tokens_details": {"cached_tokens": 40, "cache_write_tokens": 0},
                "output_tokens_details": {"reasoning_tokens": 5},
            },
        })
    }

    fn responses_events(&self) -> Vec<Value> {
        let whole = self.responses();
        let mut begun = whole.clone();
        (begun["status"], begun["output"], begun["usage"]) =
            (json!("in_progress"), json!([]), Value::Null);
        let mut events = vec![json!({"type": "response.created", "response": begun})];
        for (index, item) in whole["output"].as_array().unwrap().iter().enumerate() {
            let mut added = item.clone();
            added.as_object_mut().unwrap().remove("encrypted_content");
            events.push(
                json!({"type": "response.output_item.added", "output_index": index, "item": added}),
            );
            let delta = |kind: &str, piece: &str| json!({"type": kind, "item_id": item["id"], "output_index": index, "delta": piece});
            if let Some(arguments) = item["arguments"].as_str() {
                events.extend(
                    halves(arguments).map(|it| delta("response.function_call_arguments.delta", it)),
                );
            } else if item["type"] == "message" {
                for mut event in halves(self.text).map(|it| delta("response.output_text.delta", it))
                {
                    (event["content_index"], event["logprobs"]) = (json!(0), json!([]));
                    events.push(event);
                }
            }
            events.push(
                json!({"type": "response.output_item.done", "output_index": index, "item": item}),
            );
        }
        let last = format!("response.{}", whole["status"].as_str().unwrap());
        events.push(json!({"type": last, "response": whole}));
        events
            .iter_mut()
            .zip(0..)
            .for_each(|(event, number)| event["sequence_number"] = json!(number));
        events
    }

    fn anthropic(&self) -> Value {
        let mut content =
            vec![json!({"type": "thinking", "thinking": "Hm, so.", "signature": SIGNATURE})];
        content.extend((!self.text.is_empty()).then(|| json!({"type": "text", "text": self.text})));
        content.extend(self.calls.iter().map(|(id, name, arguments)| {
            json!({"type": "tool_use", "id": id, "name": name, "input": object(arguments)})
        }));
        json!({
            "id": "msg_1", "type": "message", "role": "assistant", "model": "test-model",
            "content": content, "stop_sequence": null,
            "stop_reason": self.ending(["end_turn", "tool_use", "max_tokens"]),
            "usage": {
                "input_tokens": 50, "cache_creation_input_tokens": 10, "cache_read_input_tokens": 40,
                "output_tokens": 20,
            },
        })
    }

    fn anthropic_events(&self) -> Vec<Value> {
        let whole = self.anthropic();
        let mut begun = whole.clone();
        (begun["content"], begun["stop_reason"]) = (json!([]), Value::Null);
        begun["usage"]["output_tokens"] = json!(1);
        let pieces = |kind: &str, key: &str, text: &str| {
            halves(text).map(|it| json!({"type": kind, key: it})).to_vec()
        };
        let mut thinking = pieces("thinking_delta", "thinking", "Hm, so.");
        thinking.push(json!({"type": "signature_delta", "signature": SIGNATURE}));
        let mut blocks =
            vec![(json!({"type": "thinking", "thinking": "", "signature": ""}), thinking)];
        if !self.text.is_empty() {
            blocks.push((
                json!({"type": "text", "text": ""}),
                pieces("text_delta", "text", self.text),
            ));
        }
        blocks.extend(self.calls.iter().map(|(id, name, arguments)| {
            let block = json!({"type": "tool_use", "id": id, "name": name, "input": {}});
            (block, pieces("input_json_delta", "partial_json", arguments))
        }));
        let mut events = vec![json!({"type": "message_start", "message": begun})];
        for (index, (block, deltas)) in blocks.into_iter().enumerate() {
            events.push(
                json!({"type": "content_block_start", "index": index, "content_block": block}),
            );
            events.extend(
                deltas
                    .iter()
                    .map(|it| json!({"type": "content_block_delta", "index": index, "delta": it})),
            );
            events.push(json!({"type": "content_block_stop", "index": index}));
        }
        let delta = json!({"stop_reason": whole["stop_reason"], "stop_sequence": null});
        let usage = json!({"input_tokens": null, "output_tokens": 20});
        events.push(json!({"type": "message_delta", "delta": delta, "usage": usage}));
        events.push(json!({"type": "message_stop"}));
        events
    }

    fn gemini_calls(&self) -> Vec<Value> {
        let part = |(id, name, arguments): &(&str, &str, &str)| json!({"functionCall": {"id": id, "name": name, "args": object(arguments)}});
        let mut parts: Vec<Value> = self.calls.iter().map(part).collect();
        if let Some(first) = parts.first_mut() {
            first["thoughtSignature"] = SIGNATURE.into();
        }
        parts
    }

    fn gemini(&self) -> Value {
        let text = (!self.text.is_empty()).then(|| json!({"text": self.text}));
        self.gemini_ending(text.into_iter().chain(self.gemini_calls()).collect())
    }

    fn gemini_ending(&self, parts: Vec<Value>) -> Value {
        let reason = self.ending(["STOP", "STOP", "MAX_TOKENS"]);
        json!({
            "candidates": [{"index": 0, "content": {"role": "model", "parts": parts}, "finishReason": reason}],
            "usageMetadata": {
                "promptTokenCount": 100, "cachedContentTokenCount": 40, "candidatesTokenCount": 15,
                "thoughtsTokenCount": 5, "totalTokenCount": 120,
            },
        })
    }

    fn gemini_events(&self) -> Vec<Value> {
        let parts =
            halves(self.text).map(|it| json!({"text": it})).into_iter().chain(self.gemini_calls());
        let event = |part| json!({"candidates": [{"content": {"role": "model", "parts": [part]}}]});
        parts.map(event).chain([self.gemini_ending(vec![json!({"text": ""})])]).collect()
    }
}

/// The body of an HTTP error, for a rate limit (429) or an overload (529).
pub(crate) fn error_body(dialect: Dialect, status: u16) -> Value {
    let (message, pick) =
        ("Try later.", |names: [&'static str; 2]| names[usize::from(status != 429)]);
    match dialect {
        Dialect::Anthropic => {
            let kind = pick(["rate_limit_error", "overloaded_error"]);
            json!({"type": "error", "error": {"type": kind, "message": message}, "request_id": "req_1"})
        }
        Dialect::Gemini => {
            let name = pick(["RESOURCE_EXHAUSTED", "UNAVAILABLE"]);
            json!({"error": {"code": status, "message": message, "status": name}})
        }
        _ => {
            let kind = pick(["rate_limit_exceeded", "server_error"]);
            json!({"error": {"message": message, "type": kind, "param": null, "code": kind}})
        }
    }
}

/// An overload, as an event of a stream.
pub(crate) fn error_event(dialect: Dialect) -> Value {
    match dialect {
        Dialect::OpenAiResponses => json!({
            "type": "error", "code": "server_error", "message": "Try later.", "param": null,
            "sequence_number": 9,
        }),
        _ => error_body(dialect, 529),
    }
}
