//! One call, from its name to its result.
//!
//! The usual call allocates one future, polls it once and is done. Whatever else a call may need
//! (hooks, a timer, a wait for an answer) is boxed, so that it adds nothing to that future's size.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Poll;

use tracing::{Span, field};

use super::supervise::{Running, contain, supervise};
use super::{ToolRegistry, hooks};
use crate::session::{Notes, Stop};
use crate::tool::suggestion;
use crate::{Answer, AnyTool, Arguments, CallError, CallStatus, ErrorKind, Pending, Session, Tool};
use crate::{ToolCall, ToolContext, ToolError, ToolOutput, ToolResult};

/// The most requests of one call that a handler answers. A tool that asks something new on every
/// run would otherwise never end.
const MAX_ANSWERS: usize = 32;

/// What the calls of one batch tell each other.
#[derive(Default)]
pub(super) struct Hazard {
    /// An interrupted call is still running on its thread.
    pub(super) thread_running: AtomicBool,
}

impl ToolRegistry {
    /// Runs one call in the default session. Whatever goes wrong, there is a result.
    pub fn execute_tool_call(&self, call: &ToolCall) -> impl Future<Output = ToolResult> + Send {
        self.execute(call, &self.session, None)
    }

    /// Runs one call in a given session.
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

    /// Runs a suspended call again, in the default session, with its answer.
    /// In another session, use [`Session::answer`] and execute the call there.
    pub async fn resume(&self, pending: &Pending, answer: Answer) -> ToolResult {
        self.session.answer(pending, answer);
        self.execute_tool_call(pending.call()).await
    }

    pub(super) async fn execute(
        &self,
        call: &ToolCall,
        session: &Session,
        hazard: Option<&Hazard>,
    ) -> ToolResult {
        let tool = self.get(call.name());
        let span = tracing::info_span!(
            "tool_call",
            tool = tool.map(|tool| tool.definition().name()),
            call_id = call.id(),
            error = field::Empty,
        );
        let mut result = match tool {
            Some(tool) if call.refusal().is_none() && !session.is_cancelled() => {
                self.attempt(tool, call, session, &span, hazard).await
            }
            _ => self.unstarted(call, session),
        };
        if self.settings.wait_for.is_some() || !self.settings.after.is_empty() {
            result = Box::pin(self.follow_up(result, session, &span, hazard)).await;
        }
        if let Some(error) = result.error() {
            span.record("error", error.kind().as_str());
        }
        if result.content().len() > self.settings.max_content_bytes {
            return result.shortened(self.settings.max_content_bytes);
        }
        result
    }

    /// Runs the tool once.
    #[inline]
    async fn attempt(
        &self,
        tool: &AnyTool,
        call: &ToolCall,
        session: &Session,
        span: &Span,
        hazard: Option<&Hazard>,
    ) -> ToolResult {
        let (definition, settings) = (tool.definition(), &*self.settings);
        let is_guarded = !settings.before.is_empty() || definition.requires_approval();
        let (context, started) = (ToolContext::new(session, call), AtomicBool::new(!is_guarded));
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
                Ok(future) => Running { future, span },
                Err(panic) => break 'run Err(panic),
            };
            match poll_fn(|task| Poll::Ready(Pin::new(&mut running).poll(task))).await {
                Poll::Ready(outcome) => outcome,
                Poll::Pending => {
                    let limit = definition.timeout().unwrap_or(settings.timeout);
                    Box::pin(supervise(running, &context, limit)).await
                }
            }
        };
        if let Some(hazard) = hazard.filter(|_| context.has_running_thread()) {
            hazard.thread_running.store(true, Ordering::Relaxed);
        }
        match context.finish() {
            (call, None) => ToolResult::of(call, definition.name(), outcome),
            (call, Some(notes)) => {
                conclude(call, definition.name(), outcome, *notes, started.into_inner())
            }
        }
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

    /// Gets the call's requests answered, if the host waits for them, and runs the hooks after it.
    async fn follow_up(
        &self,
        mut result: ToolResult,
        session: &Session,
        span: &Span,
        hazard: Option<&Hazard>,
    ) -> ToolResult {
        let mut answers = 0;
        while let (Some(pending), Some(handler)) = (result.pending(), &self.settings.wait_for)
            && let Some(tool) = self.get(result.name())
        {
            let (call, name) = (pending.call().clone(), tool.definition().name());
            let fail = |kind, message: String| {
                ToolResult::of(call.clone(), name, Err(ToolError::new(kind, message)))
            };
            if answers == MAX_ANSWERS {
                let prompt = pending.request().prompt();
                result = fail(
                    ErrorKind::Internal,
                    format!("unresolved after {answers} answers: {prompt}"),
                );
                break;
            }
            answers += 1;
            let answer = hooks::wait_for_answer(handler, pending.request(), session).await;
            result = if session.is_cancelled() {
                fail(
                    ErrorKind::Cancelled,
                    "It was cancelled while it waited for an answer.".to_owned(),
                )
            } else {
                session.answer(pending, answer);
                self.attempt(tool, &call, session, span, hazard).await
            };
        }
        hooks::run_after_hooks(&self.settings, result).await
    }
}

/// The result of a call that used its context, which has the last word on suspension.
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
