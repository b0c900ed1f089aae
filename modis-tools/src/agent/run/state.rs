//! All that the loop knows of a run, and how messages join its record.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::folded::{self, MAX_DEPTH, is_deeper_than};
use super::{OpenReply, Slot, Status, stored};
use crate::agent::history::{Gauge, Record, View, pictures, prompt};
use crate::agent::{Usage, is_default};
use crate::dialect::api::Api;
use crate::io::runtime::handle;
use crate::{ContentPart, Dialect, ToolResult};

/// The names of these fields, and of all in them, are the stored format: see `stored`.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::agent) struct State {
    version: stored::Version,
    pub(in crate::agent) status: Status,
    /// Unknown until a model is asked.
    pub(in crate::agent) dialect: Option<Dialect>,
    /// The record, which only grows. `stored` reads and writes it apart, since it can be long.
    #[serde(skip)]
    pub(in crate::agent) messages: Vec<Value>,
    /// The host's own messages, until a model's dialect is known.
    #[serde(default, skip_serializing_if = "Vec::is_empty", with = "folded")]
    pub(super) imported: Vec<Value>,
    /// What the user has said that is not in `messages` yet.
    pub(super) prompts: Vec<String>,
    /// The files that go with the last of those.
    #[serde(default, skip_serializing_if = "Vec::is_empty", with = "stored::files")]
    pub(in crate::agent) files: Vec<ContentPart>,
    #[serde(default, with = "folded")]
    pub(in crate::agent) open: Option<OpenReply>,
    /// The id of every call in the conversation.
    pub(in crate::agent) call_ids: BTreeSet<String>,
    #[serde(with = "stored::results")]
    pub(super) results: Vec<ToolResult>,
    pub(in crate::agent) text: String,
    pub(in crate::agent) stop_reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(in crate::agent) stop_details: Option<Value>,
    pub(in crate::agent) turns: u64,
    pub(in crate::agent) usage: Usage,
    /// The session's [stored state](crate::Session::stored_state).
    #[serde(default, skip_serializing_if = "Map::is_empty", with = "folded")]
    pub(in crate::agent) tool_state: Map<String, Value>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(in crate::agent) view: View,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(in crate::agent) gauge: Gauge,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(in crate::agent) setback: Option<Setback>,
}

/// Why a run's last request got no answer.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(in crate::agent) enum Setback {
    Failed,
    /// The model or a filter declined to answer what was in it.
    Refused,
}

impl State {
    /// The state of the conversation's next run, as yet without its prompt.
    pub(super) fn into_next(mut self) -> Self {
        self.close_reply();
        let has_started = self.prompts.is_empty() && self.imported.is_empty();
        if let Some(api) = self.dialect.and_then(Dialect::api).filter(|_| has_started) {
            let record = Record { api, messages: &self.messages };
            if self.setback == Some(Setback::Refused) {
                self.view.withhold_results(record);
            }
            if self.turns == 0 || self.setback.is_some() {
                self.view.withdraw_prompts(record);
            }
        }
        if self.setback.is_some() {
            (self.prompts, self.files) = (Vec::new(), Vec::new());
        }
        self.prompts.retain(|unsent| !unsent.trim().is_empty());
        Self {
            dialect: self.dialect,
            messages: self.messages,
            imported: self.imported,
            prompts: self.prompts,
            files: self.files,
            call_ids: self.call_ids,
            tool_state: self.tool_state,
            view: self.view,
            gauge: self.gauge,
            ..Self::default()
        }
    }

    /// Moves the host's messages and the prompts into the record: all of them, or none.
    pub(in crate::agent) fn send_prompts(&mut self, api: &dyn Api) -> Result<(), String> {
        let (mut sent, empty) = (Vec::new(), || Err("the prompt is empty".to_owned()));
        if self.open.is_some() && !std::mem::take(&mut self.prompts).is_empty() {
            return empty();
        }
        for (at, message) in self.imported.iter().enumerate() {
            let is_message = message.is_object() && !is_deeper_than(MAX_DEPTH, message);
            let adopted = is_message.then(|| api.adopt(filled(message))).flatten();
            let hint = "a system message goes to `with_system_prompt`";
            sent.push(
                adopted.ok_or_else(|| {
                    format!("message {at} is not in the model's dialect ({hint})")
                })?,
            );
        }
        for (later, text) in (0..self.prompts.len()).rev().zip(&self.prompts) {
            let files = if later == 0 { &self.files[..] } else { &[] };
            if text.trim().is_empty() && files.is_empty() {
                return empty();
            }
            if sent.last().or(self.messages.last()).is_some_and(|last| api.needs_reply(last)) {
                sent.push(api.text_message("assistant", NO_REPLY.to_owned()));
            }
            sent.push(prompt::message(api, text, files)?);
        }
        if sent.is_empty() && self.messages.is_empty() {
            return empty();
        }
        let imported = sent.iter().take(self.imported.len());
        self.call_ids.extend(imported.flat_map(|it| api.answered_ids(it)).map(String::from));
        // With room for the first replies.
        self.messages.reserve(sent.len() + 7);
        self.messages.extend(sent);
        (self.imported, self.prompts, self.files) = Default::default();
        Ok(())
    }

    /// Moves the open reply into the record, with a result for each call, finished or not.
    pub(in crate::agent) fn close_reply(&mut self) {
        let (Some(open), Some(dialect)) = (self.open.take(), self.dialect) else { return };
        let first = self.results.len();
        self.results.extend(open.slots.into_iter().map(Slot::into_result));
        self.messages.extend(open.messages);
        self.messages
            .extend(dialect.result_messages(&pictures::fit_results(&self.results[first..])));
    }

    /// Takes a step that may scale images, which is no work for the async runtime's own threads.
    pub(in crate::agent) async fn off_thread<T: Send + 'static>(
        &mut self,
        has_files: bool,
        step: impl Fn(&mut Self) -> T + Copy + Send + 'static,
    ) -> T {
        if has_files {
            let mut copy = Box::new(self.clone());
            if let Ok((outcome, changed)) =
                handle().spawn_blocking(move || (step(&mut copy), copy)).await
            {
                *self = *changed;
                return outcome;
            }
        }
        step(self)
    }
}

/// A chat's log can have a plain message with no text, for which providers refuse every later request.
fn filled(message: &Value) -> Value {
    let mut message = message.clone();
    let is_plain = message.as_object().is_some_and(|fields| fields.len() == 2);
    if is_plain && message["content"].as_str().is_some_and(|text| text.trim().is_empty()) {
        message["content"] = "(empty)".into();
    }
    message
}

/// What the record has where a server wants a reply, and the model gave none.
pub(in crate::agent) const NO_REPLY: &str = "(no reply)";
