//! One call, from its name to its result.
//!
//! The usual call allocates one future, polls it once and is done. Whatever else a call may need
//! (hooks, a timer, a wait for an answer) is boxed, so that it adds nothing to that future's size.

use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Poll;

use tracing::{Span, field};

use super::supervise::{FirstPoll, Running, contain, interruption, supervise};
use super::{ToolRegistry, hooks};
use crate::call::session::{Notes, Stop};
use crate::io::names::suggestion;
use crate::{Answer, Arguments, CallError, CallStatus, ErrorKind, Pending, Session, Tool};
use crate::{ToolCall, ToolContext, ToolError, ToolOutput, ToolResult};

/// The most requests of one call that a handler answers. A tool that asks something new on every
/// run would otherwise never end.
const MAX_ANSWERS: usize = 32;

/// What the calls of one batch tell each other.
#[derive(Default)]
pub(super) struct BatchState {
    /// An interrupted call is still running on its thread.
    pub(super) thread_running: AtomicBool,
}

/// What a call is part of.
#[derive(Clone, Copy, Default)]
pub(super) struct Scope<'a> {
    batch: Option<&'a BatchState>,
    /// The caller sees to answers, to the hooks after the call, and to its length.
    is_one_attempt: bool,
}

impl BatchState {
    pub(super) fn scope(&self) -> Scope<'_> {
        Scope { batch: Some(self), is_one_attempt: false }
    }
}

impl ToolRegistry {
    /// Runs one call in the default session. Whatever goes wrong, there is a result.
    #[inline]
    pub fn execute_tool_call(&self, call: &ToolCall) -> impl Future<Output = ToolResult> + Send {
        self.execute(call, &self.session, Scope::default())
    }

    /// Runs one call in a given session.
    #[inline]
    pub fn execute_tool_call_with(
        &self,
        call: &ToolCall,
        session: &Session,
    ) -> impl Future<Output = ToolResult> + Send {
        self.execute(call, session, Scope::default())
    }

    /// Runs one call, for a host that handles failures itself.
    ///
    /// # Errors
    /// The call did not succeed. The error's source is what the tool returned.
    pub async fn try_execute_tool_call(&self, call: &ToolCall) -> Result<ToolResult, CallError> {
        self.execute_tool_call(call).await.into_result()
    }

    /// Runs a suspended call again, in the default session, with its answer.
    /// In another session, use [`Session::answer`] and execute the call there.
    pub async fn resume(&self, pending: &Pending, answer: Answer) -> ToolResult {
        self.session.answer(pending, answer);
        self.execute_tool_call(pending.call()).await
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
        if !scope.is_one_attempt && (settings.wait_for.is_some() || !settings.after.is_empty()) {
            return self.execute_and_follow_up(call, session, scope).await;
        }
        let found = self.table.find(call.name());
        let span = tracing::info_span!(
            "tool_call",
            tool = found.map(|(tool, _)| tool.definition().name()),
            call_id = call.id(),
            error = field::Empty,
        );
        let Some((tool, is_alias)) =
            found.filter(|_| call.refusal().is_none() && !session.is_cancelled())
        else {
            return self.deliver(self.unstarted(call, session), &span, scope);
        };

        let definition = tool.definition();
        let is_guarded = !settings.before.is_empty() || definition.requires_approval();
        let started = AtomicBool::new(!is_guarded);
        let context = match is_guarded || tool.uses_session {
            true => ToolContext::new(session, call),
            false => ToolContext::without_session(call),
        };
        let outcome = 'run: {
            let future = contain(|| match is_guarded {
                true => Box::pin(hooks::guarded_call(tool, settings, &context, &started)),
                false => {
                    let arguments = Arguments::of_call(
                        call.arguments(),
                        definition,
                        &settings.arguments,
                        &context,
                    );
                    tool.start(arguments, &context)
                }
            });
            let mut running = match future {
                Ok(future) => Running { future, span: &span },
                Err(panic) => break 'run Err(panic),
            };
            match FirstPoll(&mut running).await {
                Poll::Ready(outcome) if context.is_watching() && session.is_cancelled() => {
                    Err(interruption(Some(outcome), None))
                }
                Poll::Ready(outcome) => outcome,
                Poll::Pending => {
                    let limit = definition.timeout().unwrap_or(settings.timeout);
                    Box::pin(supervise(running, &context, session, limit)).await
                }
            }
        };

        match (context.finish(), outcome) {
            ((call, None), Ok(output))
                if !is_alias && output.content().len() <= settings.max_content_bytes =>
            {
                ToolResult::plain(call, output)
            }
            ((call, notes), outcome) => {
                let notes = notes.unwrap_or_default();
                if let Some(batch) = scope.batch.filter(|_| notes.has_running_thread) {
                    batch.thread_running.store(true, Ordering::Relaxed);
                }
                let result =
                    conclude(call, definition.name(), outcome, *notes, started.into_inner());
                self.deliver(result, &span, scope)
            }
        }
    }

    /// Notes a failure in the span, and shortens the content unless hooks are still to see it.
    #[inline(never)]
    fn deliver(&self, result: ToolResult, span: &Span, scope: Scope) -> ToolResult {
        if let Some(error) = result.error() {
            span.record("error", error.kind().as_str());
        }
        if scope.is_one_attempt { result } else { result.within(self.settings.max_content_bytes) }
    }

    /// The result of a call that cannot start.
    #[cold]
    fn unstarted(&self, call: &ToolCall, session: &Session) -> ToolResult {
        let name = self.get(call.name()).map_or(call.name(), |tool| tool.definition().name());
        // An unknown name is the model's text, and may be of any length.
        let name = &name[..name.floor_char_boundary(256)];
        let error = match call.refusal() {
            Some(reason) => ToolError::new(ErrorKind::NotStarted, reason),
            None if session.is_cancelled() => ToolError::new(
                ErrorKind::NotStarted,
                "It never started, because the run was cancelled.",
            ),
            None => {
                let advice = suggestion(name, self.table.names());
                ToolError::new(
                    ErrorKind::UnknownTool,
                    format!("There is no tool called `{name}`.{advice}"),
                )
            }
        };
        ToolResult::of(call.clone(), name, Err(error))
    }

    /// Runs a call, gets its requests answered if the host waits for them, and runs the hooks after it.
    fn execute_and_follow_up<'a>(
        &'a self,
        call: &'a ToolCall,
        session: &'a Session,
        scope: Scope<'a>,
    ) -> Pin<Box<dyn Future<Output = ToolResult> + Send + 'a>> {
        Box::pin(async move {
            let result = self
                .execute_until_answered(call, session, Scope { is_one_attempt: true, ..scope })
                .await;
            hooks::run_after_hooks(&self.settings, result)
                .await
                .within(self.settings.max_content_bytes)
        })
    }

    async fn execute_until_answered(
        &self,
        call: &ToolCall,
        session: &Session,
        scope: Scope<'_>,
    ) -> ToolResult {
        let mut answers = 0;
        loop {
            let result = self.execute(call, session, scope).await;
            let (Some(pending), Some(handler)) = (result.pending(), &self.settings.wait_for) else {
                return result;
            };
            let fail = |kind, message: &str| {
                ToolResult::of(call.clone(), result.name(), Err(ToolError::new(kind, message)))
            };
            if answers == MAX_ANSWERS {
                let prompt = pending.request().prompt();
                return fail(
                    ErrorKind::Internal,
                    &format!("unresolved after {answers} answers: {prompt}"),
                );
            }
            let answer = hooks::wait_for_answer(handler, pending.request(), session).await;
            if session.is_cancelled() {
                return fail(
                    ErrorKind::Cancelled,
                    "It was cancelled while it waited for an answer.",
                );
            }
            session.answer(pending, answer);
            answers += 1;
        }
    }
}

/// The result of a call, whose context has the last word on suspension.
#[inline(never)]
fn conclude(
    call: ToolCall,
    name: &str,
    outcome: Result<ToolOutput, ToolError>,
    notes: Notes,
    started: bool,
) -> ToolResult {
    let was_interrupted =
        outcome.as_ref().is_err_and(|error| error.kind().status() == CallStatus::Interrupted);
    let result = |outcome| ToolResult::of(call, name, outcome);
    let result = match notes.stop {
        _ if was_interrupted && !started => {
            let cause = outcome.as_ref().err().map_or("", |error| error.kind().as_str());
            let message =
                format!("It never started, because a check before it did not finish ({cause}).");
            result(Err(ToolError::new(ErrorKind::NotStarted, message)))
        }
        Some(Stop::Waiting(pending)) if !was_interrupted => {
            let message = format!("waiting for an answer: {}", pending.request().prompt());
            result(Err(ToolError::new(ErrorKind::Suspended, message))).with_pending(*pending)
        }
        Some(Stop::Refused) if !was_interrupted => {
            result(outcome.map_err(|error| error.with_kind(ErrorKind::Declined)))
        }
        _ => result(outcome),
    };
    if notes.repairs.is_empty() { result } else { result.with_metadata("repairs", notes.repairs) }
}
