//! Adds a response to the run: as an open reply if it has calls, and otherwise to the record.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::plan::Plan;
use super::reminder::{self, Reminder};
use super::request::Answered;
use super::{Driver, Turns};
use crate::agent::history::{NOTE, recall};
use crate::agent::run::{
    MAX_DEPTH, NO_REPLY, OpenReply, Setback, Slot, Stage, State, is_deeper_than,
};
use crate::agent::{Event, Failure, Limit, ModelError, ModelErrorKind, Status, ToolChoice, output};
use crate::{DialectError, ErrorKind, Reply, ToolCall, ToolError, ToolOutput, ToolResult};

const MAX_REMINDERS: u32 = 2;

/// The stop reasons of a model or a filter that declines, which asking again does not change.
const REFUSALS: &[&str] = &[
    "refusal",
    "content_filter",
    "SAFETY",
    "BLOCKLIST",
    "PROHIBITED_CONTENT",
    "SPII",
    "RECITATION",
    "IMAGE_SAFETY",
    "IMAGE_PROHIBITED_CONTENT",
    "MODEL_ARMOR",
];

/// The stop reasons of Anthropic's pauses for its own work, which goes on when the reply is sent back.
const PAUSES: &[&str] = &["pause_turn", "compaction"];

impl Driver {
    /// Gives the plan whose tools the reply's calls are for.
    pub(super) fn take_reply(
        &self,
        state: &mut State,
        turns: &mut Turns,
        answered: Answered,
    ) -> Result<Arc<Plan>, Failure> {
        let Answered { plan, mut response, has_spoken } = answered;
        if is_deeper_than(MAX_DEPTH, &response) {
            let message = format!("the reply is nested more than {MAX_DEPTH} levels deep");
            return Err(ModelError::new(ModelErrorKind::InvalidReply, message).into());
        }
        let read = turns.dialect.take_reply(&mut response, &state.call_ids);
        // Gemini tells of a blocked prompt in the place of a reply.
        if matches!(read, Err(DialectError::Provider { .. })) {
            state.setback = Some(Setback::Refused);
        }
        let mut reply = read?;
        let mut messages = std::mem::take(&mut reply.messages);
        if reply.is_cut_off() {
            turns.api.drop_unfinished(&mut messages);
        }
        state.turns = state.turns.saturating_add(1);
        reply.text().clone_into(&mut state.text);
        state.stop_reason.clone_from(&reply.stop_reason);
        state.stop_details = response.get("stop_details").filter(|it| !it.is_null()).cloned();
        if !has_spoken && !reply.text().is_empty() {
            self.caller.tell(|| Event::Text(reply.text().to_owned()));
        }

        let stopped_for =
            |reasons: &[&str]| reply.stop_reason().is_some_and(|it| reasons.contains(&it));
        if stopped_for(REFUSALS) {
            (state.status, state.setback) =
                (Status::Incomplete(Limit::Output), Some(Setback::Refused));
        } else if !reply.calls().is_empty() {
            turns.reminders = 0;
            self.open(state, turns, &plan, reply.into_calls(), messages);
        } else if stopped_for(PAUSES) {
            state.messages.extend(messages);
        } else if reply.is_cut_off() {
            state.messages.extend(messages);
            state.status = Status::Incomplete(Limit::Output);
        } else {
            self.conclude(state, turns, &plan, &reply, messages)?;
        }
        Ok(plan)
    }

    /// Takes a reply as the answer, or asks for another.
    fn conclude(
        &self,
        state: &mut State,
        turns: &mut Turns,
        plan: &Plan,
        reply: &Reply,
        mut messages: Vec<Value>,
    ) -> Result<(), Failure> {
        let mut reminder =
            reminder::needed(turns.api, plan, reply, &messages, turns.reminders == 0);
        if let (Some(output), None) = (&self.client.output, &reminder) {
            match output.read_text(reply.text()) {
                Ok(answer) => state.text = answer.to_string(),
                Err(why) => {
                    let advice = format!("{why} {}", output.instruction(&plan.tool_choice));
                    reminder = Some(Reminder {
                        cause: "the model's answer does not fit the output's schema",
                        advice,
                    });
                }
            }
        }
        let Some(Reminder { cause, advice }) = reminder else {
            state.messages.extend(messages);
            state.status = Status::Done;
            return Ok(());
        };
        if turns.reminders == MAX_REMINDERS {
            let message = format!("{cause} (attempt {})", MAX_REMINDERS + 1);
            return Err(ModelError::new(ModelErrorKind::InvalidReply, message).into());
        }
        turns.reminders += 1;
        if reply.text().trim().is_empty() {
            messages = vec![turns.api.text_message("assistant", NO_REPLY.to_owned())];
        }
        state.messages.extend(messages);
        state.messages.push(turns.api.text_message("user", format!("{NOTE}{advice}")));
        self.caller.tell(|| Event::Retrying { delay: Duration::ZERO, cause: cause.to_owned() });
        Ok(())
    }

    /// Queues a reply's calls. Those of the loop's own tools need no registry, and are answered here.
    fn open(
        &self,
        state: &mut State,
        turns: &Turns,
        plan: &Plan,
        calls: Vec<ToolCall>,
        messages: Vec<Value>,
    ) {
        state.call_ids.extend(calls.iter().map(|call| call.id().to_owned()));
        let is_alone = calls.iter().all(|call| call.name() == output::NAME);
        let (mut slots, mut answer) = (Vec::new(), None);
        for mut call in calls {
            let output = self.client.output.as_ref().filter(|_| call.name() == output::NAME);
            let is_recall = call.name() == recall::NAME
                && state.view.has_handles()
                && plan.registry.get(recall::NAME).is_none();
            let outcome = match output {
                _ if call.refusal().is_some() => None,
                Some(output) if is_alone => Some(output.read(call.arguments()).map(|value| {
                    answer.get_or_insert(value);
                    ToolOutput::text("The answer was given.")
                })),
                Some(_) => {
                    let message =
                        "Give the answer by itself, once you have seen the other results.";
                    Some(Err(ToolError::new(ErrorKind::NotStarted, message)))
                }
                None if plan.tool_choice == ToolChoice::None => {
                    call = call.refused("No tool may be called in this turn. Write your answer.");
                    None
                }
                None => {
                    is_recall.then(|| recall::read(turns.record(&state.messages), call.arguments()))
                }
            };
            let result = outcome.map(|outcome| ToolResult::new(&call, outcome));
            if let Some(result) = &result {
                self.caller.tell(|| Event::CallStarted(call.clone()));
                self.caller.tell(|| Event::CallFinished(result.clone()));
            }
            slots.push(Slot { call, stage: result.map_or(Stage::Queued, Stage::Finished) });
        }
        state.open = Some(OpenReply { messages, slots });
        if let Some(answer) = answer {
            state.close_reply();
            (state.text, state.status) = (answer.to_string(), Status::Done);
        }
    }
}
