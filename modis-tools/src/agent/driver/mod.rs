//! The loop.
//!
//! A [`Driver`] keeps no state of its own: each round looks at the [`Run`] and does what comes next,
//! which is why a run can be resumed from any checkpoint. `calls` runs the calls of an open reply,
//! `inner` watches those that they make, and `history` keeps the conversation valid to resend.

mod calls;
mod history;
mod inner;

use std::pin::{Pin, pin};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use serde_json::Value;

pub(super) use self::calls::Caller;
#[cfg(feature = "a2a")]
pub(crate) use self::history::is_deeper_than;
use super::budget::Account;
use super::event::Listener;
use super::model::{EncodedHistory, Offer, api_of};
use super::run::{OpenReply, Slot, Stage, State};
use super::{BoxError, BoxFuture, Client, Event, Failure, Limit, Run, Status};
use super::{ToolChoice, Turn};
use crate::io::runtime::{sleep, until};
use crate::{Session, StateError, Tool, ToolRegistry};

pub(super) type Checkpoint =
    Box<dyn Fn(Run) -> BoxFuture<'static, Result<(), BoxError>> + Send + Sync>;

pub(super) struct Driver {
    pub(super) client: Client,
    pub(super) registry: ToolRegistry,
    /// This run's own, so that cancelling it leaves the conversation usable.
    pub(super) session: Session,
    pub(super) account: Arc<Account>,
    pub(super) listener: Option<Listener>,
    pub(super) checkpoint: Option<Checkpoint>,
}

/// What all the requests of a run share.
struct Requests {
    offer: Arc<Offer>,
    first_choice: ToolChoice,
    encoded: Mutex<EncodedHistory>,
}

impl Driver {
    /// Takes the run as far as it can go.
    pub(super) async fn drive(&self, run: &mut Run) -> Result<(), Failure> {
        if matches!(run.status(), Status::Done | Status::Incomplete(Limit::Output)) {
            return Ok(());
        }
        let requests = self.prepare(&mut run.state)?;
        let outcome = self.in_time(pin!(self.take_turns(run, &requests))).await;
        run.state.status = match outcome {
            Ok(status) => status,
            Err(failure @ Failure::Checkpoint(_)) => {
                _ = self.bring_up_to_date(run);
                return Err(failure);
            }
            Err(failure) => {
                // The first failure is the one to report, and it hands the run back anyway.
                _ = self.store(run).await;
                return Err(failure);
            }
        };
        self.store(run).await.map_err(Failure::Checkpoint)
    }

    /// Readies a new or stored run. If that fails, the run is as it was.
    fn prepare(&self, state: &mut State) -> Result<Requests, Failure> {
        let model = self.client.model.speaks();
        if let Some(conversation) = state.dialect.filter(|dialect| *dialect != model) {
            return Err(Failure::OtherDialect { conversation, model });
        }
        if state.prompts.iter().any(|prompt| prompt.trim().is_empty()) {
            return Err(Failure::EmptyPrompt);
        }
        let first_choice = match &self.client.tool_choice {
            ToolChoice::Tool(name) => match self.registry.get(name) {
                Some(tool) => ToolChoice::Tool(tool.definition().portable_name().to_owned()),
                None => return Err(Failure::UnknownToolChoice { name: name.clone() }),
            },
            choice => choice.clone(),
        };
        let (api, offer) = (api_of(model)?, self.client.offer(&self.registry)?);

        (state.status, state.dialect) = (Status::Running, Some(model));
        self.session.restore_state(state.tool_state.clone());
        let prompts = state.prompts.drain(..).map(|prompt| api.user_message(prompt));
        state.messages.extend(prompts);
        for slot in state.open.iter_mut().flat_map(|open| &mut open.slots) {
            slot.recover(&self.registry);
        }
        Ok(Requests { offer, first_choice, encoded: Mutex::default() })
    }

    /// Cancels the work when the run's time is up, and lets it wind down.
    async fn in_time(
        &self,
        mut work: Pin<&mut impl Future<Output = Result<Status, Failure>>>,
    ) -> Result<Status, Failure> {
        let Some(time_left) = self.account.time_left() else { return work.await };
        if !time_left.is_zero()
            && let Err(outcome) = until(sleep(time_left), &mut work).await
        {
            return outcome;
        }
        self.session.cancel();
        work.await.map(|status| match status {
            Status::Cancelled => Status::Incomplete(Limit::WallTime),
            other => other,
        })
    }

    async fn take_turns(&self, run: &mut Run, requests: &Requests) -> Result<Status, Failure> {
        loop {
            if let Some(status) = self.finish_calls(run).await? {
                return Ok(status);
            }
            if self.session.is_cancelled() {
                return Ok(Status::Cancelled);
            }
            if let Err(limit) = self.account.charge_turn() {
                return Ok(Status::Incomplete(limit));
            }
            let has_spoken = AtomicBool::new(false);
            let responding = self.client.model.reply(self.turn(&run.state, requests, &has_spoken));
            let Ok(response) = until(responding, self.session.cancelled()).await else {
                return Ok(Status::Cancelled);
            };
            self.take_reply(&mut run.state, response?)?;
            if !has_spoken.into_inner() && !run.text().is_empty() {
                self.tell(|| Event::Text(run.text().to_owned()));
            }
            if run.status() != Status::Running {
                return Ok(run.status());
            }
            self.store(run).await.map_err(Failure::Checkpoint)?;
        }
    }

    fn turn<'a>(
        &'a self,
        state: &'a State,
        requests: &'a Requests,
        has_spoken: &'a AtomicBool,
    ) -> Turn<'a> {
        let is_chosen = state.turns == 0 || requests.first_choice == ToolChoice::None;
        Turn {
            system_prompt: self.client.system_prompt.as_deref(),
            messages: &state.messages,
            offer: &requests.offer,
            tool_choice: if is_chosen { &requests.first_choice } else { &ToolChoice::Auto },
            listener: self.listener.as_ref(),
            has_spoken,
            encoded: &requests.encoded,
        }
    }

    /// Adds a response to the run: as an open reply if it has calls, and otherwise to the history.
    fn take_reply(&self, state: &mut State, response: Value) -> Result<(), Failure> {
        let dialect = self.client.model.speaks();
        let api = api_of(dialect)?;
        self.account.charge_tokens(&api.layout().tokens(&response));
        let mut reply = history::read_reply(dialect, response, &mut state.call_ids)?;
        let mut messages = reply.take_messages();
        if reply.is_cut_off() {
            api.drop_unfinished(&mut messages);
        }
        state.turns = state.turns.saturating_add(1);
        reply.text().clone_into(&mut state.text);
        state.stop_reason = reply.stop_reason().map(String::from);

        if !reply.calls().is_empty() {
            let queued = |call| Slot { call, stage: Stage::Queued };
            let slots = reply.into_calls().into_iter().map(queued).collect();
            state.open = Some(OpenReply { messages, slots });
            return Ok(());
        }
        state.messages.extend(messages);
        state.status = match reply.stop_reason() {
            // Anthropic pauses a long turn of its own tools, and goes on when it is sent back.
            Some("pause_turn") => Status::Running,
            _ if reply.is_cut_off() => Status::Incomplete(Limit::Output),
            _ => Status::Done,
        };
        Ok(())
    }

    /// Gives the run what the account and the session have gathered.
    fn bring_up_to_date(&self, run: &mut Run) -> Result<(), StateError> {
        run.state.usage = self.account.usage();
        self.session.save_state().map(|saved| run.state.tool_state = saved)
    }

    async fn store(&self, run: &mut Run) -> Result<(), BoxError> {
        self.bring_up_to_date(run)?;
        let Some(checkpoint) = &self.checkpoint else { return Ok(()) };
        checkpoint(run.clone()).await
    }

    fn tell(&self, event: impl FnOnce() -> Event) {
        if let Some(listener) = &self.listener {
            listener(event());
        }
    }
}
