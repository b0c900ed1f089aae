//! The calls of one reply: which run together, and which must not start.

use std::borrow::Cow;
use std::future::poll_fn;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::task::Poll;

use super::ToolRegistry;
use super::execute::BatchState;
use crate::io::runtime::block_on;
use crate::{CallError, Session, ToolCall, ToolResult};

/// Which calls of a batch may overlap. Results always come in call order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Order {
    /// Calls run in order, and neighbouring `read_only` ones overlap.
    #[default]
    Safe,
    /// One call at a time.
    Sequential,
    /// All calls at once, up to the registry's cap.
    Concurrent,
}

/// A call of a batch failed, and the calls after it were not started.
#[derive(Clone, Debug, thiserror::Error)]
#[error("tool `{tool}` failed")]
pub struct BatchError {
    tool: String,
    #[source]
    error: CallError,
    results: Vec<ToolResult>,
}

impl BatchError {
    /// The first failure. Its source is what the tool returned.
    pub fn error(&self) -> &CallError {
        &self.error
    }

    /// A result for every call, those that succeeded included.
    pub fn results(&self) -> &[ToolResult] {
        &self.results
    }
}

impl ToolRegistry {
    /// Runs a reply's calls in the default session, giving one result for each, in order.
    ///
    /// Calls that must wait for a suspended one are not started: execute them with it once it has
    /// its answer.
    pub async fn execute_tool_calls(&self, calls: &[ToolCall]) -> Vec<ToolResult> {
        self.execute_tool_calls_with(calls, &self.session).await
    }

    /// Runs a reply's calls in a given session.
    pub fn execute_tool_calls_with(
        &self,
        calls: &[ToolCall],
        session: &Session,
    ) -> impl Future<Output = Vec<ToolResult>> + Send {
        self.run_batch(calls, session, false)
    }

    /// Runs calls until one fails, for a host that handles failures itself.
    ///
    /// # Errors
    /// A call did not succeed.
    pub async fn try_execute_tool_calls(
        &self,
        calls: &[ToolCall],
    ) -> Result<Vec<ToolResult>, BatchError> {
        let results = self.run_batch(calls, &self.session, true).await;
        let failure = |it: &ToolResult| Some((it.name().to_owned(), it.error()?.clone()));
        match results.iter().find_map(failure) {
            Some((tool, error)) => Err(BatchError { tool, error, results }),
            None => Ok(results),
        }
    }

    /// Runs one call and blocks this thread until it is done, for a host without an async runtime.
    pub fn execute_tool_call_blocking(&self, call: &ToolCall) -> ToolResult {
        block_on(self.execute_tool_call(call))
    }

    /// Runs a reply's calls and blocks this thread until they are done.
    pub fn execute_tool_calls_blocking(&self, calls: &[ToolCall]) -> Vec<ToolResult> {
        block_on(self.execute_tool_calls(calls))
    }

    /// Runs a reply's calls in a given session, and blocks this thread until they are done.
    pub fn execute_tool_calls_blocking_with(
        &self,
        calls: &[ToolCall],
        session: &Session,
    ) -> Vec<ToolResult> {
        block_on(self.execute_tool_calls_with(calls, session))
    }

    async fn run_batch(
        &self,
        calls: &[ToolCall],
        session: &Session,
        stop_at_failure: bool,
    ) -> Vec<ToolResult> {
        let (batch, mut results) = (&Arc::<BatchState>::default(), Vec::with_capacity(calls.len()));
        // The calls after a suspended one are the same user's, though they have no answer to say so.
        let unfit = session.refuse_to_resume(calls);
        let unfit = unfit.map(|reason| format!("a call of its batch was not resumed: {reason}"));
        let mut stopped_by = unfit.as_deref();
        for step in self.steps(calls) {
            // By index: a closure that takes a reference would keep this future from being `Send`.
            let run = |at: usize| async move {
                let call = self.cleared(&step[at], stopped_by, batch);
                self.execute(&call, session, Some(batch)).await
            };
            let done = join((0..step.len()).map(run), self.settings.max_concurrency).await;
            if done.iter().any(|result| result.pending().is_some()) {
                stopped_by = Some("an earlier call is waiting for an answer");
            } else if stop_at_failure && done.iter().any(|result| !result.is_ok()) {
                stopped_by = stopped_by.or(Some("an earlier call failed"));
            }
            results.extend(done);
        }
        results
    }

    /// Splits calls into steps, which run one after another. The calls of a step may overlap.
    fn steps<'a>(&self, calls: &'a [ToolCall]) -> impl Iterator<Item = &'a [ToolCall]> {
        calls.chunk_by(|a, b| self.may_overlap(a, b, false))
    }

    /// Whether two neighbouring calls may run together. The caller may know them to be independent.
    pub(crate) fn may_overlap(&self, a: &ToolCall, b: &ToolCall, are_independent: bool) -> bool {
        match self.settings.order {
            Order::Safe => are_independent || (self.is_harmless(a) && self.is_harmless(b)),
            Order::Sequential => false,
            Order::Concurrent => true,
        }
    }

    fn is_harmless(&self, call: &ToolCall) -> bool {
        let latest = self.latest_for(call, true);
        latest.as_ref().unwrap_or(self).definition_of(call).is_none_or(|it| it.is_read_only())
    }

    /// The call, refused if something keeps it from starting now.
    pub(super) fn cleared<'a>(
        &self,
        call: &'a ToolCall,
        stopped_by: Option<&str>,
        batch: &BatchState,
    ) -> Cow<'a, ToolCall> {
        let is_unsafe = batch.thread_running.load(Ordering::Relaxed) && !self.is_harmless(call);
        match stopped_by
            .or(is_unsafe.then_some("an earlier call was interrupted and is still running"))
        {
            Some(cause) if call.refusal().is_none() => {
                Cow::Owned(call.clone().refused(format!("It never started, because {cause}.")))
            }
            _ => Cow::Borrowed(call),
        }
    }
}

/// A batch whose steps the agent loop takes itself, so that it can store its state around each call.
#[cfg(feature = "agent")]
pub(crate) struct Batch<'a> {
    registry: &'a ToolRegistry,
    session: &'a Session,
    batch: Arc<BatchState>,
}

#[cfg(feature = "agent")]
impl<'a> Batch<'a> {
    /// `watcher` hears of the calls that the batch's tools make.
    pub(crate) fn new(
        registry: &'a ToolRegistry,
        session: &'a Session,
        watcher: Arc<dyn super::Watcher>,
    ) -> Self {
        let batch = Arc::new(BatchState { watcher: Some(watcher), ..BatchState::default() });
        Self { registry, session, batch }
    }

    pub(crate) async fn execute(&self, call: &ToolCall) -> ToolResult {
        let call = self.registry.cleared(call, None, &self.batch);
        self.registry.execute(&call, self.session, Some(&self.batch)).await
    }

    /// Runs the calls of one step, as many at once as the registry allows.
    pub(crate) async fn overlap<F: Future>(&self, calls: Vec<F>) -> Vec<F::Output> {
        join(calls.into_iter(), self.registry.settings.max_concurrency).await
    }
}

/// Runs futures on this task, at most `cap` at a time, and gives their outputs in order.
async fn join<F: Future>(futures: impl Iterator<Item = F>, cap: usize) -> Vec<F::Output> {
    let mut waiting = futures.enumerate().peekable();
    let (mut running, mut done) = (Vec::new(), Vec::new());
    poll_fn(|task| {
        loop {
            let room = cap - running.len();
            running.extend(waiting.by_ref().take(room).map(|(at, future)| (at, Box::pin(future))));
            running.retain_mut(|(at, future)| {
                future.as_mut().poll(task).map(|output| done.push((*at, output))).is_pending()
            });
            if running.len() == cap || waiting.peek().is_none() {
                return if running.is_empty() { Poll::Ready(()) } else { Poll::Pending };
            }
        }
    })
    .await;
    done.sort_by_key(|(at, _)| *at);
    done.into_iter().map(|(_, output)| output).collect()
}
