//! One call, from its name to its result.
//!
//! The usual call allocates one future, polls it once and is done. A call that needs anything more
//! (a hook, a span, an answer) takes the path in `full`, which is boxed and so costs the others nothing.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Poll;

use super::supervise::{FirstPoll, Running, contain, finish};
use super::{ToolRegistry, Watcher, span};
use crate::call::session::{Notes, Stop};
use crate::io::runtime::on_heap;
use crate::{Answer, CallError, CallStatus, ErrorKind, Pending, Session, Tool};
use crate::{ToolCall, ToolContext, ToolError, ToolOutput, ToolResult};

/// What the calls of one batch share.
#[derive(Default)]
pub(super) struct BatchState {
    /// An interrupted call is still running on its thread.
    pub(super) thread_running: AtomicBool,
    pub(super) watcher: Option<Arc<dyn Watcher>>,
}

/// The batch that a call is part of.
pub(super) type Scope<'a> = Option<&'a Arc<BatchState>>;

impl ToolRegistry {
    /// Runs one call in the default session. Whatever goes wrong, there is a result.
    #[inline]
    pub fn execute_tool_call(&self, call: &ToolCall) -> impl Future<Output = ToolResult> + Send {
        self.execute(call, &self.session, None)
    }

    /// Runs one call in a given session.
    #[inline]
    pub fn execute_tool_call_with(
        &self,
        call: &ToolCall,
        session: &Session,
    ) -> impl Future<Output = ToolResult> + Send {
        self.execute(call, session, None)
    }

    /// Runs one call, for a host that handles failures itself.
    ///
    /// # Errors
    /// The call did not succeed. The error's source is what the tool returned.
    pub async fn try_execute_tool_call(&self, call: &ToolCall) -> Result<ToolResult, CallError> {
        self.execute_tool_call(call).await.into_result()
    }

    /// Runs a suspended call again with its answer, in the conversation that suspended it.
    ///
    /// A call that has been stored no longer knows that, and runs in the default session. If it came
    /// from another that had host values or an owner, it does not start: use [`resume_with`](Self::resume_with).
    pub async fn resume(&self, pending: &Pending, answer: Answer) -> ToolResult {
        self.resume_with(pending, answer, &self.session.for_resuming(pending)).await
    }

    /// Runs a suspended call again with its answer, in a given session.
    ///
    /// The call does not start unless the session has the [owner](Session::set_owner), and the types
    /// of [host value](Session::insert), of the one in which it was suspended.
    pub async fn resume_with(
        &self,
        pending: &Pending,
        answer: Answer,
        session: &Session,
    ) -> ToolResult {
        session.answer(pending, answer);
        self.execute_tool_call_with(pending.call(), session).await
    }

    /// Runs a call. One function does all of the usual call, since each layer would copy its result.
    #[inline]
    pub(super) async fn execute(
        &self,
        call: &ToolCall,
        session: &Session,
        scope: Scope<'_>,
    ) -> ToolResult {
        let settings = &*self.settings;
        let Some((tool, is_alias)) = self.table.find(call.name()).filter(|(tool, _)| {
            tool.definition().is_plain()
                && !settings.has_callbacks
                && call.refusal().is_none()
                && !session.is_cancelled()
                && !session.may_have_answers()
                && !span::is_wanted()
        }) else {
            return self.execute_in_full(call, session, scope).await;
        };

        let context = match tool.uses_session {
            true => ToolContext::unanswered(session, call),
            false => ToolContext::unseen(),
        };
        let definition = tool.definition();
        let outcome = match contain(|| tool.start(call, &settings.arguments, &context)) {
            Ok(future) => {
                let (mut running, mut first) = (Running(future), Poll::Pending);
                FirstPoll(&mut running, &mut first).await;
                match first {
                    Poll::Ready(Ok(output))
                        if !is_alias
                            && !context.is_touched()
                            && output.content().len() <= settings.max_content_bytes =>
                    {
                        return ToolResult::plain(call.clone(), output);
                    }
                    first => {
                        let limit = self.limit_of(tool);
                        on_heap(|| finish(first, running, &context, session, limit)).await
                    }
                }
            }
            Err(panic) => Err(panic),
        };
        conclude(call, context.take_notes(), definition.name(), outcome, scope)
            .within(settings.max_content_bytes)
    }
}

/// The result of a call, whose context has the last word on suspension.
#[inline(never)]
pub(super) fn conclude(
    call: &ToolCall,
    mut notes: Notes,
    name: &str,
    outcome: Result<ToolOutput, ToolError>,
    scope: Scope,
) -> ToolResult {
    if let Some(batch) = scope.filter(|_| notes.has_running_thread) {
        batch.thread_running.store(true, Ordering::Relaxed);
    }
    let was_interrupted =
        outcome.as_ref().is_err_and(|error| error.kind().status() == CallStatus::Interrupted);
    let result = |outcome| ToolResult::of(call.clone(), name, outcome);
    let result = match notes.stop.take().filter(|_| !was_interrupted) {
        Some(Stop::Waiting(pending)) => waiting(call, name, *pending),
        Some(Stop::Refused) => {
            result(outcome.map_err(|error| error.with_kind(ErrorKind::Declined)))
        }
        None => result(outcome),
    };
    annotate(result, notes)
}

pub(super) fn waiting(call: &ToolCall, name: &str, pending: Pending) -> ToolResult {
    let message = format!("waiting for an answer: {}", pending.request().prompt());
    let error = ToolError::new(ErrorKind::Suspended, message);
    ToolResult::of(call.clone(), name, Err(error)).with_pending(pending)
}

/// Says how the arguments that ran differ from those that were sent.
pub(super) fn annotate(mut result: ToolResult, notes: Notes) -> ToolResult {
    if let Some(arguments) = notes.correction.filter(|_| result.pending().is_none()) {
        let notice = format!("The approver changed the arguments to {arguments}.");
        result = result.with_notice(&notice).with_metadata("correctedArguments", arguments);
    }
    if notes.repairs.is_empty() { result } else { result.with_metadata("repairs", notes.repairs) }
}
