//! Gets one response, and changes what the model is shown until the provider takes the request.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use serde_json::Value;

use super::plan::Plan;
use super::rejection::Rejection;
use super::{Driver, Turns};
use crate::agent::history::{Gauge, ServerClearing, View, weight};
use crate::agent::run::State;
use crate::agent::{Event, Failure, ModelError, Turn};
use crate::io::runtime::on_heap;

/// Each refusal makes the next request smaller by a fifth or more.
const MAX_REJECTIONS: u32 = 32;

pub(super) struct Answered {
    pub(super) plan: Arc<Plan>,
    pub(super) response: Value,
    /// Whether the listener has had the reply's text.
    pub(super) has_spoken: bool,
}

/// The weight of a request.
#[derive(Clone, Copy)]
pub(super) struct Load {
    pub(super) messages: u64,
    /// The system prompt and the tools.
    pub(super) overhead: u64,
}

impl Load {
    fn of(plan: &Plan, turns: &Turns) -> Self {
        let messages =
            plan.messages.as_ref().map_or(turns.shown.weight, |own| own.iter().map(weight).sum());
        let overhead = plan.offer.json.len() + plan.system_prompt.as_deref().map_or(0, str::len);
        Self { messages, overhead: overhead as u64 }
    }

    pub(super) fn total(self) -> u64 {
        self.messages + self.overhead
    }
}

/// What was left out of a request, in words for the host.
pub(super) type Changes = Vec<&'static str>;

impl Driver {
    pub(super) async fn request(
        &self,
        state: &mut State,
        turns: &mut Turns,
    ) -> Result<Answered, Failure> {
        let (mut before, mut changes) = (None, Changes::new());
        let outcome = self.negotiate(state, turns, &mut changes, &mut before).await;
        let Some(before) = before else { return outcome };
        if matches!(&outcome, Err(Failure::Model(error)) if Rejection::of(error).is_some()) {
            // Nothing helped, so the history was not at fault and loses nothing.
            (state.view, state.gauge) = *before;
            return outcome;
        }
        changes.sort_unstable();
        changes.dedup();
        for change in changes {
            tracing::info!(change, "trimmed what the model is shown");
            self.caller.tell(|| Event::Trimmed { change: change.to_owned() });
        }
        outcome
    }

    /// `before` takes the view and the gauge as they were, once either may change.
    async fn negotiate(
        &self,
        state: &mut State,
        turns: &mut Turns,
        changes: &mut Changes,
        before: &mut Option<Box<(View, Gauge)>>,
    ) -> Result<Answered, Failure> {
        let mut remember = |state: &State| {
            before.get_or_insert_with(|| Box::new((state.view.clone(), state.gauge.clone())));
        };
        let (mut rejections, mut may_trim) = (0, true);
        let mut too_long: Option<ModelError> = None;
        loop {
            let plan = self.plan(state, turns, state.turns).await?;
            let load = Load::of(&plan, turns);
            if std::mem::take(&mut may_trim) {
                if let Some(asking) = plan.model.ask_for_window(turns.dialect) {
                    asking.await;
                }
                let window = state.gauge.window(&*plan.model).inspect(|_| remember(state));
                if let Some(window) = window
                    && on_heap(|| self.make_room(state, turns, &plan, (load, window), changes))
                        .await?
                {
                    too_long = None;
                    continue;
                }
                too_long.take().map_or(Ok(()), Err)?;
            }
            let (has_spoken, encoded) = (AtomicBool::new(false), Mutex::default());
            let turn = Turn {
                dialect: turns.dialect,
                system_prompt: plan.system_prompt.as_deref(),
                messages: plan.messages.as_deref().unwrap_or(turns.shown.messages(&state.messages)),
                offer: &plan.offer,
                tool_choice: &plan.tool_choice,
                server_clearing: state.view.server_clearing.tokens(),
                traces_content: self.registry.traces_content(),
                listener: self.caller.listener.as_ref(),
                is_seen: self.caller.is_seen.as_ref(),
                has_spoken: &has_spoken,
                encoded: if plan.messages.is_some() { &encoded } else { &turns.shown.encoded },
            };
            let error = match plan.model.reply(turn).await {
                Ok(response) => {
                    self.measure(state, turns, &plan, load, &response);
                    return Ok(Answered { plan, response, has_spoken: has_spoken.into_inner() });
                }
                Err(error) => error,
            };
            remember(state);
            rejections += 1;
            let may_go_on = rejections < MAX_REJECTIONS && !has_spoken.load(Relaxed);
            let record = turns.record(&state.messages);
            match Rejection::of(&error).filter(|_| may_go_on) {
                Some(Rejection::TooLong) => {
                    stop_server_clearing(state);
                    state.gauge.refuse(&*plan.model, load.total());
                    (too_long, may_trim) = (Some(error), true);
                }
                Some(Rejection::StaleReasoning) if state.view.drop_reasoning(record) => {
                    changes.push(
                        "earlier reasoning was left out, since the provider no longer takes it",
                    );
                }
                Some(Rejection::Content) if state.view.server_clearing.tokens().is_some() => {
                    stop_server_clearing(state);
                    may_trim = true;
                }
                Some(Rejection::Content) if state.view.drop_files(record) => {
                    changes.push("images or files were left out, since the provider refused them");
                }
                // Results that a run failed on give way only once the user has moved on.
                Some(Rejection::Content)
                    if record.ends_in_prompt() && state.view.withhold_results(record) =>
                {
                    changes.push("results were left out, since the provider refused them");
                }
                _ => return Err(error.into()),
            }
        }
    }

    /// Charges a response's tokens, and learns from them how large requests are.
    fn measure(&self, state: &mut State, turns: &Turns, plan: &Plan, load: Load, response: &Value) {
        let reported = self.charge(turns, load.total(), response);
        // Some servers count only the tokens that were not in their cache.
        let least =
            if state.view.server_clearing.tokens().is_some() { 0 } else { load.total() / 10 };
        state.gauge.accept(&*plan.model, load.total(), Some(reported).filter(|it| *it > least));
    }

    /// Charges a response to a request of this weight, and gives the request's size as reported.
    pub(super) fn charge(&self, turns: &Turns, load: u64, response: &Value) -> u64 {
        let mut tokens = turns.api.layout().tokens(response);
        // A limit must hold with a server that reports no usage.
        if (tokens.input, tokens.output) == (0, 0) && self.caller.account.limits_tokens() {
            let estimate = |weight| Gauge::default().estimate(weight);
            (tokens.input, tokens.output) = (estimate(load), estimate(weight(response)));
        }
        self.caller.account.charge_tokens(&tokens);
        tokens.context
    }
}

pub(super) fn stop_server_clearing(state: &mut State) {
    if state.view.server_clearing.tokens().is_some() {
        state.view.server_clearing = ServerClearing::Spent;
        state.gauge.reset();
    }
}
