//! Runs the calls of an open reply, storing the run before and after each.

use std::ops::Range;
use std::sync::Arc;

use tokio::sync::{Mutex, MutexGuard};

use super::Driver;
use super::inner::InnerWatcher;
use crate::agent::budget::Account;
use crate::agent::event::Listener;
use crate::agent::model::IsSeen;
use crate::agent::run::{Resumption, Slot, Stage, State};
use crate::agent::team::TASK_TOOL;
use crate::agent::{BoxError, Event, Failure, Limit, Run, Status};
use crate::call::registry::Batch;
use crate::io::runtime::on_heap;
use crate::{ToolCall, ToolRegistry, ToolResult};

tokio::task_local! {
    static CALLER: Caller;
}

/// Whom a run's work is charged to and told to, that of its calls and sub-agents included.
///
/// For a call it goes with the task, since one session may serve several runs at once.
#[derive(Clone)]
pub(in crate::agent) struct Caller {
    pub(in crate::agent) account: Arc<Account>,
    pub(in crate::agent) listener: Option<Listener>,
    pub(in crate::agent) is_seen: Option<IsSeen>,
}

impl Caller {
    pub(in crate::agent) fn current() -> Option<Self> {
        CALLER.try_with(Self::clone).ok()
    }

    pub(super) fn tell(&self, event: impl FnOnce() -> Event) {
        if let Some(listener) = &self.listener {
            listener(event());
        }
    }
}

/// What overlapping calls share. Its lock is held while the run is stored, which keeps checkpoints
/// in order.
struct Ledger<'a> {
    run: &'a mut Run,
    /// Why a checkpoint failed.
    unstored: Option<BoxError>,
    /// The limit that kept a call from starting.
    exceeded: Option<Limit>,
}

impl Ledger<'_> {
    fn slots(&mut self) -> &mut [Slot] {
        self.run.state.open.as_mut().map_or(&mut [], |open| &mut open.slots)
    }
}

/// Most calls run alone, and need not queue.
async fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    match mutex.try_lock() {
        Ok(guard) => guard,
        Err(_) => on_heap(|| mutex.lock()).await,
    }
}

impl Driver {
    /// Runs the calls that have no result yet. Gives a status if the run stops here.
    pub(super) async fn finish_calls(
        &self,
        run: &mut Run,
        registry: &ToolRegistry,
    ) -> Result<Option<Status>, Failure> {
        let inner = InnerWatcher::new(self.caller.clone());
        let batch = Batch::new(registry, &self.session, inner.clone());
        let mut ledger = Mutex::new(Ledger { run, unstored: None, exceeded: None });
        let mut next = 0;
        while let Some(step) = self.step_from(registry, next, ledger.get_mut().slots()) {
            next = step.end;
            if step.len() == 1 {
                self.advance(step.start, &batch, &ledger).await;
            } else {
                let calls = step.clone().map(|at| self.advance(at, &batch, &ledger));
                on_heap(|| batch.overlap(calls.collect())).await;
            }
            let ledger = ledger.get_mut();
            if let Some(error) = ledger.unstored.take() {
                return Err(Failure::Checkpoint(error));
            }
            let is_asking = ledger.slots()[step].iter().any(|slot| slot.request().is_some());
            if is_asking && !self.session.is_cancelled() {
                return Ok(Some(Status::Pending));
            }
        }
        let Ledger { run, exceeded, .. } = ledger.into_inner();
        let has_files = run.state.open.iter().flat_map(|open| &open.slots).any(Slot::has_files);
        run.state.off_thread(has_files, State::close_reply).await;
        Ok(exceeded.or(inner.exceeded.get().copied()).map(Status::Incomplete))
    }

    /// The calls from `start` on that may run together.
    fn step_from(
        &self,
        registry: &ToolRegistry,
        start: usize,
        slots: &[Slot],
    ) -> Option<Range<usize>> {
        let is_task = |slot: &Slot| self.client.leads_team && slot.call.name() == TASK_TOOL;
        let mut steps = slots[start..]
            .chunk_by(|a, b| registry.may_overlap(&a.call, &b.call, is_task(a) && is_task(b)));
        steps.next().map(|step| start..start + step.len())
    }

    /// Takes one call as far as it goes.
    async fn advance(&self, at: usize, batch: &Batch<'_>, ledger: &Mutex<Ledger<'_>>) {
        let Some(call) = self.start(at, &mut *locked(ledger).await).await else { return };
        self.caller.tell(|| Event::CallStarted(call.clone()));
        let result = CALLER.scope(self.caller.clone(), batch.execute(&call)).await;
        self.record(at, result, &mut *locked(ledger).await).await;
    }

    /// Notes that a call is in flight, and gives it. Gives none if it is not to run now.
    async fn start(&self, at: usize, ledger: &mut Ledger<'_>) -> Option<ToolCall> {
        if ledger.unstored.is_some() || self.session.is_cancelled() {
            return None;
        }
        let Slot { call, stage } = &ledger.slots()[at];
        let (call, resumed_with) = match stage {
            Stage::Queued => (call.clone(), None),
            Stage::Answered(answered) => (call.clone(), Some(answered.clone())),
            _ => return None,
        };
        // The registry gives a refused call its result without running anything.
        if call.refusal().is_some() {
            return Some(call);
        }
        if resumed_with.is_none()
            && let Err(limit) = self.caller.account.charge_tool_call()
        {
            ledger.exceeded = Some(limit);
            return Some(call.refused(format!("It never started, because {limit} was reached.")));
        }
        let running = Stage::Running(resumed_with.clone());
        let before = std::mem::replace(&mut ledger.slots()[at].stage, running);
        if let Err(error) = self.store(ledger.run).await {
            (ledger.slots()[at].stage, ledger.unstored) = (before, Some(error));
            return None;
        }
        if let Some(Resumption { pending, answer }) = resumed_with.map(|answered| *answered) {
            self.session.answer(&pending, answer);
        }
        Some(call)
    }

    async fn record(&self, at: usize, result: ToolResult, ledger: &mut Ledger<'_>) {
        let event = self.caller.listener.as_ref().map(|listener| (listener, result.clone()));
        ledger.slots()[at].stage = match result.pending() {
            Some(pending) => Stage::Asking(Box::new(pending.clone())),
            None => Stage::Finished(result),
        };
        if ledger.unstored.is_none() {
            ledger.unstored = self.store(ledger.run).await.err();
        }
        if let Some((listener, result)) = event {
            listener(match result.pending() {
                Some(pending) => Event::CallSuspended {
                    call: pending.call().clone(),
                    request: Box::new(pending.request().clone()),
                },
                None => Event::CallFinished(result),
            });
        }
    }
}
