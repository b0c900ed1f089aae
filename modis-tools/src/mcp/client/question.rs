//! A server's question as our [`Request`], and the [`Answer`] as its reply.

use rmcp::model::{ElicitRequestParams, ElicitResult, ElicitationAction, JsonObject};
use serde_json::{Value, json};

use super::remote::Remote;
use crate::{Answer, Refusal, Request, ToolError};

/// Its data names the server, which the person should be told.
pub(super) fn request(
    remote: &Remote,
    question: &ElicitRequestParams,
) -> Result<Request, ToolError> {
    let mut question = serde_json::to_value(question)?;
    remote.secrets().hide_in(&mut question["message"]);
    let (server, prompt) = (remote.name(), question["message"].as_str().unwrap_or_default());
    let Some(url) = question["url"].as_str() else {
        let data = json!({"server": server, "schema": question["requestedSchema"]});
        return Ok(Request::new("input", prompt).with_data(data));
    };
    // The host will open it, and another scheme could start a program.
    if !url::Url::parse(url).is_ok_and(|url| crate::io::net::is_web(&url)) {
        return Err(remote.failure("asked to open a URL that is not a web page"));
    }
    Ok(Request::authorization(url, prompt).with_data(json!({"server": server})))
}

/// An answer as the server takes it. The fields that it leaves out get the form's defaults.
pub(super) fn reply(request: &Request, answer: &Answer) -> ElicitResult {
    let mut reply = ElicitResult::new(match answer.refusal() {
        None => ElicitationAction::Accept,
        Some(Refusal::Declined) => ElicitationAction::Decline,
        Some(_) => ElicitationAction::Cancel,
    });
    let fields = request.data().and_then(|data| data["schema"]["properties"].as_object());
    if let (None, Some(fields)) = (answer.refusal(), fields) {
        let mut content = match (answer.data(), fields.keys().next()) {
            (Some(Value::Object(entered)), _) => entered.clone(),
            (Some(lone), Some(name)) if fields.len() == 1 => {
                JsonObject::from_iter([(name.clone(), lone.clone())])
            }
            _ => JsonObject::new(),
        };
        for (name, field) in fields.iter().filter(|(_, field)| !field["default"].is_null()) {
            content.entry(name).or_insert_with(|| field["default"].clone());
        }
        reply.content = Some(content.into());
    }
    reply
}
