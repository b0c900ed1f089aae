//! Makes what a server says into messages that rmcp takes, on every transport. One that it dropped
//! would leave a call waiting out its time.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex};

use rmcp::model::{
    ClientJsonRpcMessage, ClientRequest, ErrorCode, GetMeta, JsonRpcMessage, RequestId,
    ServerResult,
};
use serde_json::{Map, Value, json};

use super::repair;
use crate::io::lock;
use crate::mcp::MAX_MESSAGE_BYTES;
use crate::mcp::lines::Outline;

/// The code of an error that we made in the place of an answer.
pub(super) const OUR_CODE: i32 = i32::MIN;
/// A result travels under this key, since rmcp would drop all that its own types lack.
const WRAPPER: &str = "modis-tools/result";
/// How many requests that were given up are remembered, for their late answers.
const MAX_ABANDONED: usize = 1024;

/// Knows the open requests of one connection.
#[derive(Clone, Default)]
pub(super) struct Mender(Arc<Mutex<Ledger>>);

#[derive(Default)]
struct Ledger {
    open: BTreeMap<i64, Form>,
    abandoned: VecDeque<i64>,
    /// Errors under no id of ours. Each waits until only as many requests are open.
    strays: VecDeque<Value>,
    newest: i64,
    /// Some servers reply with an error to a message that needs no reply. Of the last such message,
    /// this has the newest request before it, and whether it was an answer to the server.
    unrepliable: Option<(i64, bool)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Wrapped,
    /// rmcp reads these itself.
    Bare,
    Handshake,
    Subscription,
}

pub(super) fn number(id: &RequestId) -> Option<i64> {
    match id {
        RequestId::Number(number) => Some(*number),
        _ => None,
    }
}

/// A result as the server wrote it.
pub(super) fn unwrapped(result: ServerResult) -> Value {
    let mut result = match result {
        ServerResult::CustomResult(custom) => custom.0,
        typed => serde_json::to_value(typed).unwrap_or_default(),
    };
    result.get_mut(WRAPPER).map(Value::take).unwrap_or(result)
}

impl Mender {
    pub(super) fn note_sent(&self, message: &ClientJsonRpcMessage) {
        let mut ledger = lock(&self.0);
        match message {
            JsonRpcMessage::Request(sent) => {
                let is_newest = sent.request.get_meta().protocol_version().is_some();
                let form = match &sent.request {
                    ClientRequest::InitializeRequest(_) => Form::Handshake,
                    ClientRequest::SubscriptionsListenRequest(_) => Form::Subscription,
                    // The list tells rmcp which arguments must also be headers.
                    ClientRequest::CustomRequest(it) if !is_newest || it.method != "tools/list" => {
                        Form::Wrapped
                    }
                    _ => Form::Bare,
                };
                let Some(id) = number(&sent.id) else { return };
                ledger.open.insert(id, form);
                ledger.newest = id;
            }
            JsonRpcMessage::Notification(_) => ledger.unrepliable = Some((ledger.newest, false)),
            _ => ledger.unrepliable = Some((ledger.newest, true)),
        }
    }

    /// Nobody waits for this request any more.
    pub(super) fn abandon(&self, id: Option<&RequestId>) {
        let mut ledger = lock(&self.0);
        if let Some(id) = id.and_then(number).filter(|id| ledger.open.remove(id).is_some()) {
            ledger.abandoned.push_front(id);
            ledger.abandoned.truncate(MAX_ABANDONED);
        }
    }

    /// The messages in a line, an event or a body. Over HTTP, `origin` is the request that it answers.
    pub(super) fn read(&self, bytes: &[u8], origin: Option<i64>) -> Vec<Value> {
        let messages = match repair::parse(bytes) {
            Ok(Value::Array(batch)) => batch,
            Ok(message) => vec![message],
            Err(error) => {
                let Outline { id: Some(id), has_method: false } = Outline::of(bytes) else {
                    return Vec::new();
                };
                vec![our_error(id, &format!("its answer is not JSON: {error}"))]
            }
        };
        let mut ledger = lock(&self.0);
        let mut mended =
            Vec::from_iter(messages.into_iter().filter_map(|it| ledger.mend(it, origin)));
        mended.extend(ledger.place_strays());
        mended
    }

    /// What stands for a message beyond the limit, of which only `ends` are left.
    pub(super) fn too_large(&self, ends: &[u8], origin: Option<i64>) -> Vec<Value> {
        let Outline { id, has_method: false } = Outline::of(ends) else { return Vec::new() };
        let reason = format!("its answer is larger than the limit of {MAX_MESSAGE_BYTES} bytes");
        self.read(our_error(id.unwrap_or_default(), &reason).to_string().as_bytes(), origin)
    }
}

pub(super) fn our_error(id: Value, reason: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": OUR_CODE, "message": reason}})
}

impl Ledger {
    fn mend(&mut self, message: Value, origin: Option<i64>) -> Option<Value> {
        let Value::Object(mut message) = message else { return None };
        message.retain(|_, field| !field.is_null());
        let is_protocol = message.insert("jsonrpc".to_owned(), "2.0".into()).is_some();
        if message.get("method").is_some_and(Value::is_string) {
            message.retain(|key, _| key != "result" && key != "error");
            return Some(message.into());
        }
        let result = message.remove("result");
        let is_blank = |error: &Value| [json!(false), json!(""), json!({})].contains(error);
        let error = message.remove("error").filter(|error| result.is_none() || !is_blank(error));
        // Some servers log in JSON on stdout.
        if !is_protocol && result.is_none() && error.is_none() {
            return None;
        }
        let named =
            message.get("id").and_then(|id| id.as_i64().or_else(|| id.as_str()?.parse().ok()));
        let open = origin.or(named).and_then(|id| self.open.remove_entry(&id));
        let Some((id, form)) = open else {
            let is_late = origin.is_some() || named.is_some_and(|id| self.abandoned.contains(&id));
            self.note_stray(well_formed(error.filter(|_| is_protocol && !is_late)?));
            return None;
        };
        self.unrepliable.take_if(|(before, _)| *before < id);
        Some(match error {
            Some(error) => json!({"jsonrpc": "2.0", "id": id, "error": well_formed(error)}),
            None => {
                let mut reply = json!({"jsonrpc": "2.0", "id": id});
                reply["result"] = shaped(result.unwrap_or_default(), form);
                reply
            }
        })
    }

    fn note_stray(&mut self, error: Value) {
        let complaints = [ErrorCode::METHOD_NOT_FOUND, ErrorCode::INVALID_REQUEST];
        let is_complaint = complaints.iter().any(|code| error["code"] == code.0);
        // After an answer, it may as well be the error of the call that asked.
        if self.unrepliable.take_if(|(_, is_answer)| is_complaint || !*is_answer).is_none() {
            self.strays.push_back(error);
        }
    }

    fn place_strays(&mut self) -> Vec<Value> {
        let waiting = self.open.iter().filter(|(_, form)| **form != Form::Subscription);
        let waiting: Vec<_> = waiting.map(|(id, _)| *id).take(self.strays.len() + 1).collect();
        if waiting.len() > self.strays.len() {
            return Vec::new();
        }
        self.open.retain(|id, _| !waiting.contains(id));
        let placed = waiting.into_iter().zip(self.strays.drain(..));
        placed.map(|(id, error)| json!({"jsonrpc": "2.0", "id": id, "error": error})).collect()
    }
}

fn shaped(mut result: Value, form: Form) -> Value {
    match form {
        Form::Wrapped => return Map::from_iter([(WRAPPER.to_owned(), result)]).into(),
        Form::Handshake if result.is_object() => {
            // Only whether a capability is there counts on these revisions.
            let offered = ["tools", "prompts", "resources"].into_iter().filter(|name| {
                !matches!(result["capabilities"][name], Value::Null | Value::Bool(false))
            });
            result["capabilities"] = offered.map(|name| (name, json!({}))).collect();
            result["serverInfo"] = json!({"name": "", "version": ""});
            result["instructions"] = result["instructions"].as_str().into();
        }
        _ => {}
    }
    result
}

/// An error with a number for a code and a text for a message, which loses nothing.
pub(super) fn well_formed(error: Value) -> Value {
    let code = error["code"].as_i64().and_then(|code| i32::try_from(code).ok());
    let known = ["code", "message", "data"];
    let has_more =
        error.as_object().is_some_and(|it| it.keys().any(|key| !known.contains(&&**key)));
    let (message, data) = match (&error, error["message"].as_str()) {
        (Value::String(text), _) => (text.clone(), &Value::Null),
        (_, Some(text)) if code.is_some() && !has_more => (text.to_owned(), &error["data"]),
        _ => (error.to_string(), &Value::Null),
    };
    json!({"code": code.unwrap_or(ErrorCode::INTERNAL_ERROR.0), "message": message, "data": data})
}
