//! Makes a request fit its model's window, asking the model for a summary if it must.

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;

use super::plan::Plan;
use super::rejection::Rejection;
use super::request::{Changes, Load, stop_server_clearing};
use super::{Driver, Turns};
use crate::agent::history::{ServerClearing, Trim, summary, weight};
use crate::agent::model::Offer;
use crate::agent::run::State;
use crate::agent::{Failure, ToolChoice, Turn};

/// How often the request for a summary is halved when it is too long itself.
const MAX_HALVINGS: u32 = 8;
/// The least room for a summary's text, in bytes.
const MIN_SUMMARY_BYTES: usize = 200;

impl Driver {
    /// Changes the view if the load is too much for a window of so many tokens, and says whether it did.
    pub(super) async fn make_room(
        &self,
        state: &mut State,
        turns: &Turns,
        plan: &Plan,
        (load, window): (Load, u64),
        changes: &mut Changes,
    ) -> Result<bool, Failure> {
        let earlier = changes.len();
        if state.view.server_clearing.tokens().is_some() {
            // Only the server knows how much it has cleared.
            if state.gauge.tokens <= window / 5 * 4 {
                return Ok(false);
            }
            stop_server_clearing(state);
            changes.push("the provider's own clearing of old results was not enough");
        }
        let (record, capacity) =
            (turns.record(&state.messages), state.gauge.capacity(window, load.total()));
        let may_ask_server = state.view.server_clearing == ServerClearing::Untried
            && turns.api.clearing(window).is_some();
        let Some(mut trim) =
            Trim::needed(record, &mut state.view, load.messages, load.overhead, capacity)
        else {
            return Ok(changes.len() > earlier);
        };
        if may_ask_server && trim.would_cost_reasoning() {
            state.view.server_clearing = ServerClearing::From(window / 3 * 2);
            changes.push("the provider was asked to clear old results");
            return Ok(true);
        }
        if trim.clear() {
            changes.push("old results were cleared");
        }
        if let Some((mut planned, most)) = trim.plan_summary() {
            let request = |budget| summary::request(record, trim.view, &planned, most, budget);
            let mut text = self.summarise(turns, plan, request, capacity / 5 * 3).await?;
            text.truncate(text.floor_char_boundary(most.max(MIN_SUMMARY_BYTES)));
            if text.trim().is_empty() {
                changes.push("old turns were left out, and the model gave no summary of them");
            } else {
                planned.text = text;
                changes.push("old turns were summarised");
            }
            trim.set_summary(planned);
        }
        if trim.cut() {
            changes.push("the newest results were cut short");
        }
        Ok(changes.len() > earlier)
    }

    /// Gives no text if the provider will not write one, since every later turn would fail on that too.
    async fn summarise(
        &self,
        turns: &Turns,
        plan: &Plan,
        request: impl Fn(u64) -> String,
        budget: u64,
    ) -> Result<String, Failure> {
        let (offer, mut halvings) = (Offer::new(Vec::new(), turns.dialect)?, 0);
        loop {
            let messages = [turns.api.text_message("user", request(budget >> halvings))];
            let (has_spoken, encoded) = (AtomicBool::new(false), Mutex::default());
            let turn = Turn {
                dialect: turns.dialect,
                system_prompt: None,
                messages: &messages,
                offer: &offer,
                tool_choice: &ToolChoice::Auto,
                server_clearing: None,
                traces_content: self.registry.traces_content(),
                listener: None,
                is_seen: None,
                has_spoken: &has_spoken,
                encoded: &encoded,
            };
            match plan.model.reply(turn).await {
                Ok(response) => {
                    self.charge(turns, weight(&messages[0]), &response);
                    let reply = turns.dialect.read_reply(&response);
                    return Ok(reply.map(|reply| reply.text().to_owned()).unwrap_or_default());
                }
                Err(error) => match Rejection::of(&error) {
                    Some(Rejection::TooLong) if halvings < MAX_HALVINGS => halvings += 1,
                    Some(_) => return Ok(String::new()),
                    None => return Err(error.into()),
                },
            }
        }
    }
}
