//! What goes into a conversation, in a form that providers take back.
//!
//! A dialect mends one reply by itself. The rules here need the whole conversation.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::agent::model::api_of;
use crate::agent::{Failure, ModelError, ModelErrorKind};
use crate::dialect::api::Api;
use crate::{Dialect, Reply};

/// A stored run holds replies a few levels down, and serde_json reads no more than 128.
const MAX_DEPTH: usize = 100;

/// Reads a response, giving its calls ids that are not in `taken`, and adds them to it.
pub(super) fn read_reply(
    dialect: Dialect,
    mut response: Value,
    taken: &mut BTreeSet<String>,
) -> Result<Reply, Failure> {
    if is_deeper_than(MAX_DEPTH, &response) {
        let message = format!("the reply is nested more than {MAX_DEPTH} levels deep");
        return Err(ModelError::new(ModelErrorKind::InvalidReply, message).into());
    }
    let mut reply = dialect.read_reply(&response)?;
    if reply.calls().iter().any(|call| taken.contains(call.id())) {
        // Some servers number calls from zero in every reply. The dialect makes up a missing id from
        // the whole response, so that must differ from every earlier one too.
        forget_call_ids(api_of(dialect)?, &mut response);
        if response.is_string() {
            response = json!({"choices": [{"message": {"content": response}}]});
        }
        response["earlier_calls"] = taken.len().into();
        reply = dialect.read_reply(&response)?;
    }
    taken.extend(reply.calls().iter().map(|call| call.id().to_owned()));
    Ok(reply)
}

/// Whether anything in `value` lies inside more than `levels` lists and objects.
pub(crate) fn is_deeper_than(levels: usize, value: &Value) -> bool {
    let is_too_deep = |inner| levels == 0 || is_deeper_than(levels - 1, inner);
    match value {
        Value::Array(items) => items.iter().any(is_too_deep),
        Value::Object(fields) => fields.values().any(is_too_deep),
        _ => false,
    }
}

fn forget_call_ids(api: &dyn Api, response: &mut Value) {
    let (list, id) = api.layout().call_ids;
    let entries = match response.pointer_mut(list) {
        Some(Value::Array(entries)) => entries.as_mut_slice(),
        Some(entry) => std::slice::from_mut(entry),
        None => &mut [],
    };
    // The provider's own tools have ids as well, which their results refer to.
    let is_ours = |entry: &&mut Value| {
        entry["type"]
            .as_str()
            .is_none_or(|kind| ["function", "function_call", "tool_use"].contains(&kind))
    };
    for id in entries.iter_mut().filter(is_ours).filter_map(|entry| entry.pointer_mut(id)) {
        id.take();
    }
}
