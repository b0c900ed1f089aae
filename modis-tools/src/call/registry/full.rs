//! The path of a call that needs more than its tool: a span, hooks, wrappers or answers.

use std::pin::Pin;

use tracing::Instrument;

use super::execute::{Scope, conclude, waiting};
use super::supervise::watch;
use super::target::Target;
use super::{InnerCalls, ToolRegistry, around, hooks, span};
use crate::io::runtime::on_heap;
use crate::{AnyTool, Arguments, CallStatus, ErrorKind, Session, Tool, ToolCall, ToolContext};
use crate::{ToolError, ToolOutput, ToolResult};

/// The most requests of one call that a handler answers. A tool that asks something new on every
/// run would otherwise never end.
const MAX_ANSWERS: usize = 32;

impl ToolRegistry {
    #[inline(never)]
    pub(super) fn execute_in_full<'a>(
        &'a self,
        call: &'a ToolCall,
        session: &'a Session,
        scope: Scope<'a>,
    ) -> Pin<Box<dyn Future<Output = ToolResult> + Send + 'a>> {
        Box::pin(async move {
            if let Some(latest) = self.latest_for(call, session.has_answers_for(call)) {
                return latest.execute_in_full(call, session, scope).await;
            }
            let (settings, target) = (&*self.settings, self.target(call));
            let span = span::open(call, target.as_ref().ok(), settings.traces_content);
            let mut result = match target {
                Ok(target) => {
                    let run = || self.run_until_answered(call, &target, session, scope);
                    on_heap(run).instrument(span.clone()).await
                }
                Err((name, error)) => self.without_target(call, &name, error, session),
            };
            if !settings.after.is_empty() {
                result = on_heap(|| hooks::run_after_hooks(settings, result))
                    .instrument(span.clone())
                    .await;
            }
            let result = result.within(settings.max_content_bytes);
            span::close(&span, &result, settings.traces_content);
            result
        })
    }

    /// A tool that comes and goes may be missing only for now, and what a person has accepted keeps.
    fn without_target(
        &self,
        call: &ToolCall,
        name: &str,
        error: ToolError,
        session: &Session,
    ) -> ToolResult {
        let error = hindrance(call, session).unwrap_or(error);
        let why =
            || format!("`{name}` is not available now. Its server may be down, or need a sign-in.");
        let may_return = *error.kind() == ErrorKind::UnknownTool && self.follows_any();
        match may_return.then(|| session.put_off(call, &why())).flatten() {
            Some(Ok(pending)) => waiting(call, name, pending),
            Some(Err(refused)) => {
                let error = ToolError::new(ErrorKind::Declined, refused.to_string());
                ToolResult::of(call.clone(), name, Err(error))
            }
            None => ToolResult::of(call.clone(), name, Err(error)),
        }
    }

    async fn run_until_answered(
        &self,
        call: &ToolCall,
        target: &Target<'_>,
        session: &Session,
        scope: Scope<'_>,
    ) -> ToolResult {
        let fail = |error| ToolResult::of(call.clone(), target.name(), Err(error));
        let mut answers = 0;
        loop {
            if let Some(error) = hindrance(call, session) {
                return fail(error);
            }
            if let Some(reason) = session.refuse_to_resume(std::slice::from_ref(call)) {
                let message = format!("It was not resumed, because {reason}.");
                return fail(ToolError::new(ErrorKind::NotStarted, message));
            }
            let context = ToolContext::new(session, call);
            let result = on_heap(|| self.run(context, target, scope)).await;
            let (Some(pending), Some(handler)) = (result.pending(), &self.settings.wait_for) else {
                return result;
            };
            if answers == MAX_ANSWERS {
                let prompt = pending.request().prompt();
                let message = format!("unresolved after {answers} answers: {prompt}");
                return fail(ToolError::new(ErrorKind::Internal, message));
            }
            let answer =
                on_heap(|| hooks::wait_for_answer(handler, pending.request(), session)).await;
            if session.is_cancelled() {
                let message = "It was cancelled while it waited for an answer.";
                return fail(ToolError::new(ErrorKind::Cancelled, message));
            }
            session.answer(pending, answer);
            answers += 1;
        }
    }

    /// Takes a call through the hooks before it, its approval, its wrappers and its tool.
    async fn run(&self, context: ToolContext, target: &Target<'_>, scope: Scope<'_>) -> ToolResult {
        let settings = &*self.settings;
        let is_wrapped = !settings.around.is_empty();
        let is_guarded = is_wrapped
            || !settings.before.is_empty()
            || target.needs_approval
            || context.correction_from(0).is_some();
        let (mut cleared, mut is_past_checks) = (None, false);
        let work = async {
            if is_guarded {
                cleared = Some(on_heap(|| hooks::clear(target, settings, &context)).await?);
            }
            is_past_checks = true;
            if is_wrapped {
                return Ok(ToolOutput::default());
            }
            let text = cleared.as_ref().map_or(&*target.arguments, |(_, text)| text);
            self.start(target.tool, text, &context, scope).await
        };
        let outcome = watch(Box::pin(work), &context, self.limit_of(target.tool)).await;
        let outcome = match (outcome, cleared) {
            (Ok(_), Some((call, text))) if is_wrapped => {
                return on_heap(|| around::run(self, target.tool, call, text, scope)).await;
            }
            (Err(error), _)
                if !is_past_checks && error.kind().status() == CallStatus::Interrupted =>
            {
                context.forget_request();
                let cause = format!("a check before it did not finish ({})", error.kind());
                Err(ToolError::never_started(cause))
            }
            (outcome, _) => outcome,
        };
        conclude(context.call(), context.take_notes(), target.name(), outcome, scope)
    }

    /// Runs the tool itself.
    pub(super) async fn start(
        &self,
        tool: &AnyTool,
        text: &str,
        context: &ToolContext,
        scope: Scope<'_>,
    ) -> Result<ToolOutput, ToolError> {
        let definition = tool.definition();
        InnerCalls::offer(self, definition, context, scope);
        let arguments = Arguments::of_call(text, definition, &self.settings.arguments, context);
        tool.call(arguments, context).await
    }

    pub(super) fn limit_of(&self, tool: &AnyTool) -> std::time::Duration {
        tool.definition().timeout().unwrap_or(self.settings.timeout)
    }
}

/// Why a call must not start, whatever its tool.
pub(super) fn hindrance(call: &ToolCall, session: &Session) -> Option<ToolError> {
    let refused = call.refusal().map(|reason| ToolError::new(ErrorKind::NotStarted, reason));
    refused.or(session.is_cancelled().then(|| ToolError::never_started("the run was cancelled")))
}
