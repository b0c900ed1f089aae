//! The loop.
//!
//! A [`Driver`] keeps no state of its own: each round looks at the [`Run`] and does what comes next,
//! which is why a run can be resumed from any checkpoint. `plan` settles what a turn is made of, and
//! `request` gets a response to it, changing the model's view as `rejection` and `room` find needed.
//! `reply` adds the response to the run, unless `reminder` must ask again, and `calls` runs its calls.
//! `inner` watches the calls that those make.

mod calls;
mod inner;
mod plan;
mod rejection;
mod reminder;
mod reply;
mod request;
mod room;

use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex};

use serde_json::{Map, Value};

pub(super) use self::calls::Caller;
use self::plan::Plan;
use super::history::{Record, Shown};
use super::model::api_of;
use super::run::{Setback, State};
use super::{BoxError, BoxFuture, Client, Failure, Limit, Run, Status};
use crate::dialect::api::Api;
use crate::io::lock;
use crate::io::runtime::{on_heap, sleep, until};
use crate::{Dialect, Session, StateError, ToolRegistry};

pub(super) type Checkpoint =
    Box<dyn for<'a> Fn(&'a Run) -> BoxFuture<'a, Result<(), BoxError>> + Send + Sync>;

/// The stored state that a run last saved from a host's session, which tells whose that state is.
#[derive(Default)]
pub(super) struct LastSaved(pub(super) Mutex<Option<Map<String, Value>>>);

pub(super) struct Driver {
    pub(super) client: Client,
    pub(super) registry: ToolRegistry,
    /// This run's own, so that cancelling it leaves the conversation usable.
    pub(super) session: Session,
    pub(super) last_saved: Option<Arc<LastSaved>>,
    pub(super) caller: Caller,
    pub(super) checkpoint: Option<Checkpoint>,
}

/// What the turns of a run share.
struct Turns {
    dialect: Dialect,
    api: &'static dyn Api,
    shown: Shown,
    plan: Option<Arc<Plan>>,
    /// How many replies in a row had to be asked for again.
    reminders: u32,
}

impl Turns {
    fn record<'a>(&self, messages: &'a [Value]) -> Record<'a> {
        Record { api: self.api, messages }
    }
}

impl Driver {
    /// Takes the run as far as it can go.
    pub(super) async fn drive(&self, run: &mut Run) -> Result<(), Failure> {
        if matches!(run.status(), Status::Done | Status::Incomplete(Limit::Output)) {
            return Ok(());
        }
        let prepared = self.prepare(&mut run.state).await;
        let mut turns =
            prepared.inspect_err(|_| _ = run.state.setback.get_or_insert(Setback::Failed))?;
        let outcome = self.in_time(pin!(self.take_turns(run, &mut turns))).await;
        run.state.usage = self.caller.account.usage();
        run.state.status = match outcome {
            Ok(status) => status,
            Err(failure @ Failure::Checkpoint(_)) => {
                _ = self.bring_up_to_date(run);
                return Err(failure);
            }
            Err(failure) => {
                run.state.setback.get_or_insert(Setback::Failed);
                // The first failure is the one to report, and it hands the run back anyway.
                _ = self.store(run).await;
                return Err(failure);
            }
        };
        self.store(run).await.map_err(Failure::Checkpoint)
    }

    /// Readies a new or stored run. If that fails, its record is as it was.
    async fn prepare(&self, state: &mut State) -> Result<Turns, Failure> {
        let mut slots = state.open.iter().flat_map(|open| &open.slots);
        if let Some(reason) = slots.find_map(|it| self.session.why_unfit_for(it.pending()?)) {
            return Err(Failure::Setup(format!(
                "the run cannot go on, because {reason}; give it the right one with `with_session`"
            )));
        }
        let dialect = state.dialect.unwrap_or_else(|| self.client.model.dialect());
        let api = api_of(dialect)?;
        let mut turns = Turns { dialect, api, shown: Shown::default(), plan: None, reminders: 0 };
        // What a hook may change is judged once it has.
        if self.client.before_turn.is_none() {
            self.usual_plan(state, &mut turns, state.turns)?;
        }
        let sent = state.off_thread(!state.files.is_empty(), move |state| state.send_prompts(api));
        sent.await.map_err(Failure::Setup)?;
        (state.status, state.dialect, state.setback) = (Status::Running, Some(dialect), None);
        self.session.restore_state(state.tool_state.clone());
        Ok(turns)
    }

    /// Cancels the work when the run's time is up, and lets it wind down.
    async fn in_time(
        &self,
        mut work: Pin<&mut impl Future<Output = Result<Status, Failure>>>,
    ) -> Result<Status, Failure> {
        let Some(time_left) = self.caller.account.time_left() else { return work.await };
        if !time_left.is_zero()
            && let Err(outcome) = on_heap(|| until(sleep(time_left), &mut work)).await
        {
            return outcome;
        }
        self.session.cancel();
        work.await.map(|status| match status {
            Status::Cancelled => Status::Incomplete(Limit::WallTime),
            other => other,
        })
    }

    async fn take_turns(&self, run: &mut Run, turns: &mut Turns) -> Result<Status, Failure> {
        let (mut last, mut cancelled) = (None, pin!(self.session.cancelled()));
        if run.state.open.is_some() {
            last = Some(on_heap(|| self.reopen(&mut run.state, turns)).await?);
        }
        loop {
            if let Some(plan) = &last
                && let Some(status) = self.finish_calls(run, &plan.registry).await?
            {
                return Ok(status);
            }
            if self.session.is_cancelled() {
                return Ok(Status::Cancelled);
            }
            if let Err(limit) = self.caller.account.charge_turn() {
                return Ok(Status::Incomplete(limit));
            }
            let requesting = until(pin!(self.request(&mut run.state, turns)), &mut cancelled).await;
            let Ok(answered) = requesting else { return Ok(Status::Cancelled) };
            last = Some(self.take_reply(&mut run.state, turns, answered?)?);
            if run.status() != Status::Running {
                return Ok(run.status());
            }
            self.store(run).await.map_err(Failure::Checkpoint)?;
        }
    }

    /// Readies the calls of a stored reply, and gives the plan that its turn had.
    async fn reopen(&self, state: &mut State, turns: &mut Turns) -> Result<Arc<Plan>, Failure> {
        let plan = self.plan(state, turns, state.turns.saturating_sub(1)).await?;
        for slot in state.open.iter_mut().flat_map(|open| &mut open.slots) {
            slot.recover(&plan.registry);
        }
        Ok(plan)
    }

    /// Gives the run what the account and the session have gathered.
    fn bring_up_to_date(&self, run: &mut Run) -> Result<(), StateError> {
        // In mid-run, only a checkpoint would show it.
        if self.checkpoint.is_some() {
            run.state.usage = self.caller.account.usage();
        }
        run.state.tool_state = self.session.save_state()?;
        if let Some(last_saved) = &self.last_saved {
            *lock(&last_saved.0) = Some(run.state.tool_state.clone());
        }
        Ok(())
    }

    async fn store(&self, run: &mut Run) -> Result<(), BoxError> {
        self.bring_up_to_date(run)?;
        let Some(checkpoint) = &self.checkpoint else { return Ok(()) };
        checkpoint(run).await
    }
}
