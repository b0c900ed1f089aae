//! One call: finding its session, running it, and stopping for input.
//!
//! Before 2026-07-28 the server asks in the middle of the call. Since then it returns the question,
//! and the client calls again with the answer. The suspended call stays here in the meantime: the
//! client gets only a handle on it, which works once.

use std::pin::pin;

use rmcp::model::{InputRequest, InputRequiredResult, InputResponses};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer};
use serde_json::Value;
use tracing::Instrument;
use tracing::field::Empty;

use super::catalog::SESSION_ARGUMENT;
use super::elicitation::Form;
use super::progress::Reporter;
use super::state::{Conversation, Handler, MAX_OPEN, Suspension, furnish, is_stateless};
use crate::io::runtime::until;
use crate::mcp::{MAX_ROUNDS, trace};
use crate::{
    ErrorKind, Pending, Session, ToolCall, ToolContext, ToolError, ToolRegistry, ToolResult,
};

/// A request that runs a tool: one of the registry's, or that of a prompt or a resource.
pub(super) struct Job<'a> {
    pub(super) handler: &'a Handler,
    pub(super) registry: &'a ToolRegistry,
    pub(super) context: &'a RequestContext<RoleServer>,
    pub(super) method: &'static str,
    pub(super) call: ToolCall,
}

pub(super) enum Start {
    /// In the connection's session.
    Plain,
    /// In the session of this handle, or without one in a new session that may be given one.
    WithHandle(Option<Value>),
    /// From where it stopped, with these answers.
    Resume(String, InputResponses),
}

impl Start {
    pub(super) fn unless_resumed(
        self,
        state: Option<String>,
        answers: Option<InputResponses>,
    ) -> Self {
        state.map_or(self, |state| Self::Resume(state, answers.unwrap_or_default()))
    }
}

pub(super) enum Outcome {
    /// With the handle of the session that it has started, if it left state there.
    Done(ToolResult, Option<String>),
    Asks(Box<InputRequiredResult>),
}

impl Job<'_> {
    /// Runs it in a span whose parent is the client's.
    pub(super) async fn run(&self, start: Start) -> Result<Outcome, ErrorData> {
        let span = tracing::info_span!(
            "mcp_request",
            otel.name = format!("{} {}", self.method, self.call.name()),
            otel.kind = "server",
            mcp.method.name = self.method,
            "error.type" = Empty,
        );
        let received = trace::read(&self.context.meta);
        let extract = self.handler.account.offer.server.extract_trace.as_ref();
        extract.filter(|_| !received.is_empty()).inspect(|extract| extract(&span, &received));
        let running = pin!(self.begin(start));
        let outcome = trace::RECEIVED.scope(received, running).instrument(span.clone()).await;
        if matches!(&outcome, Ok(Outcome::Done(result, _)) if !result.is_ok()) {
            span.record("error.type", "tool_error");
        }
        outcome
    }

    async fn begin(&self, start: Start) -> Result<Outcome, ErrorData> {
        let (account, request) = (&self.handler.account, &self.context.extensions);
        let Ok(_open) = account.open.try_acquire() else {
            let message =
                format!("This caller has {MAX_OPEN} calls open. Try again once some end.");
            return Ok(self.failure(ErrorKind::NotStarted, message));
        };
        let (session, needs_handle) = match start {
            Start::Resume(state, answers) => return Box::pin(self.resume(&state, answers)).await,
            Start::Plain => (self.handler.session(request), false),
            Start::WithHandle(Some(handle)) if !handle.is_null() && handle != "" => {
                let session = handle.as_str().and_then(|handle| account.sessions.renew(handle));
                let Some(session) = session.filter(|session| furnish(session, request)) else {
                    let message = format!(
                        "`{SESSION_ARGUMENT}` is unknown or has expired. Leave it out to start afresh."
                    );
                    return Ok(self.failure(ErrorKind::InvalidArguments, message));
                };
                (session, false)
            }
            Start::WithHandle(_) => (self.handler.session(request), true),
        };
        self.proceed(&self.call, Conversation { session, needs_handle, answers: 0 }).await
    }

    async fn resume(&self, state: &str, mut answers: InputResponses) -> Result<Outcome, ErrorData> {
        let parts = |call: &ToolCall| {
            (call.name().to_owned(), serde_json::from_str::<Value>(call.arguments()).ok())
        };
        let suspension = self.handler.account.suspended.take(state).filter(|found| {
            parts(found.pending.call()) == parts(&self.call)
                && furnish(&found.conversation.session, &self.context.extensions)
        });
        let Some(suspension) = suspension else {
            let message = "`requestState` is unknown, used, expired, or belongs to another call.";
            return Err(ErrorData::invalid_params(message, None));
        };
        let request = suspension.pending.request();
        let reply = answers.remove(request.kind());
        let Some(answer) = reply.and_then(|reply| Form::new(request).read(reply).ok()) else {
            return self.suspend(suspension);
        };
        let Suspension { pending, mut conversation } = suspension;
        conversation.answer(&pending, answer);
        self.proceed(pending.call(), conversation).await
    }

    /// Runs a call until it has a result, or must go back to the client for an answer.
    async fn proceed(
        &self,
        call: &ToolCall,
        mut conversation: Conversation,
    ) -> Result<Outcome, ErrorData> {
        let mut reporter = self.context.meta.get_progress_token().map(Reporter::new);
        loop {
            let result = self.execute(call, &conversation.session, &mut reporter).await;
            let Some(pending) = result.pending() else {
                let Conversation { session, needs_handle, answers } = conversation;
                if answers > 0 {
                    // A call that was cancelled before it ran has left its answers in the session.
                    drop(ToolContext::new(&session, call));
                }
                let kept = Some(session).filter(|session| needs_handle && session.has_state());
                let handle = kept.map(|session| self.handler.account.sessions.put(session));
                return Ok(Outcome::Done(result, handle));
            };
            if conversation.answers == MAX_ROUNDS {
                let message = format!("It asked over {MAX_ROUNDS} questions.");
                return Ok(self.failure(ErrorKind::Internal, message));
            }
            if is_stateless(self.context) {
                return self.suspend(Suspension { pending: pending.clone(), conversation });
            }
            match Box::pin(Form::new(pending.request()).ask_now(self.context)).await {
                Ok(answer) => conversation.answer(pending, answer),
                Err(reason) => return Ok(self.unanswerable(pending, &reason)),
            }
        }
    }

    fn suspend(&self, suspension: Suspension) -> Result<Outcome, ErrorData> {
        let request = suspension.pending.request();
        let form = Form::new(request);
        form.check_support(self.context)?;
        let requests = match form.elicitation().map(InputRequest::Elicitation) {
            Ok(input) => [(request.kind().to_owned(), input)].into(),
            Err(reason) => return Ok(self.unanswerable(&suspension.pending, &reason)),
        };
        let state = self.handler.account.suspended.put(suspension);
        Ok(Outcome::Asks(Box::new(InputRequiredResult::new(Some(requests), Some(state)))))
    }

    /// Runs the tool once, passing on its progress and the client's cancellation.
    async fn execute(
        &self,
        call: &ToolCall,
        session: &Session,
        reporter: &mut Option<Reporter>,
    ) -> ToolResult {
        let (session, context) = (session.child(), self.context);
        let running = pin!(async {
            // A call that is cancelled while it waits gives up its place at once.
            let turn = until(self.handler.account.running.acquire(), context.ct.cancelled()).await;
            let _permit = turn.map_err(|()| session.cancel());
            self.registry.execute_tool_call_with(call, &session).await
        });
        let reporting = async {
            match reporter {
                Some(reporter) => reporter.relay(&session, running, &context.peer).await,
                None => running.await,
            }
        };
        let cancelling = async {
            context.ct.cancelled().await;
            session.cancel();
            // The executor still gives the tool its time to clean up.
            std::future::pending::<std::convert::Infallible>().await
        };
        let Ok(result) = until(reporting, cancelling).await;
        result
    }

    fn unanswerable(&self, pending: &Pending, reason: &str) -> Outcome {
        let prompt = pending.request().prompt();
        let message = format!("It needs a person's answer, but {reason}. It asked: {prompt}");
        self.failure(ErrorKind::Declined, message)
    }

    fn failure(&self, kind: ErrorKind, message: String) -> Outcome {
        Outcome::Done(ToolResult::new(&self.call, Err(ToolError::new(kind, message))), None)
    }
}
