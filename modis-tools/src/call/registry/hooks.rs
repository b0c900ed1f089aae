//! What stands around a tool: the hooks before it, approval, the wait for answers, the hooks after.

use std::ops::Deref;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use super::settings::{Callback, Settings};
use super::supervise::contained;
use super::target::Target;
use crate::io::runtime::{sleep, until};
use crate::{Answer, Arguments, ErrorKind, Refusal, Request, Session, Tool, ToolContext};
use crate::{ToolCall, ToolDefinition, ToolError, ToolResult};

/// A call that is about to run, as a [hook](crate::ToolRegistry::before_call) or a
/// [wrapper](crate::ToolRegistry::around_call) sees it. It dereferences to the call as it was sent.
#[derive(Clone, Debug)]
pub struct CheckedCall {
    definition: ToolDefinition,
    arguments: Arc<Value>,
    context: ToolContext,
}

impl CheckedCall {
    /// The tool's registered name, whichever name the model used.
    pub fn name(&self) -> &str {
        self.definition.name()
    }

    /// The tool's definition, with its hints.
    pub fn definition(&self) -> &ToolDefinition {
        &self.definition
    }

    /// The arguments that the tool will get: checked, repaired, and with the host's defaults.
    /// A parameter that is left to the tool's own default is absent.
    pub fn arguments(&self) -> &Value {
        &self.arguments
    }

    /// The call's context.
    pub fn context(&self) -> &ToolContext {
        &self.context
    }
}

impl Deref for CheckedCall {
    type Target = ToolCall;

    fn deref(&self) -> &ToolCall {
        self.context.call()
    }
}

/// What a [hook](crate::ToolRegistry::before_call) decides.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Decision {
    /// Go on to the next hook, and then the tool.
    Allow,
    /// Do not run the tool. The model is told this reason.
    Deny(String),
    /// Go on with these arguments, which are checked in turn.
    Rewrite(Value),
    /// Go on once a person accepts this request.
    Ask(Request),
}

/// Runs the hooks and asks for approval. Gives the call that may run, and the text of its arguments.
///
/// An approver's correction starts it all again, so that the hooks judge what will really run.
pub(super) async fn clear(
    target: &Target<'_>,
    settings: &Settings,
    context: &ToolContext,
) -> Result<(CheckedCall, String), ToolError> {
    let (definition, limits) = (target.tool.definition(), &settings.arguments);
    let check = |text: &str| {
        let arguments = Arguments::of_call(text, definition, limits, context).checked_value()?;
        let (definition, context) = (definition.clone(), context.clone());
        Ok::<_, ToolError>(CheckedCall { definition, arguments: arguments.into(), context })
    };
    let mut text = target.arguments.to_string();
    let (mut corrected_at, mut answers_seen) = (None, 0);
    'again: loop {
        let mut call = check(&text)?;
        let granted = corrected_at.take().map(|step| (step, call.arguments.clone()));
        for step in 0..=settings.before.len() {
            let decision = match settings.before.get(step) {
                Some(hook) => hook(call.clone()).await,
                None if target.needs_approval => Decision::Ask(approval(&call)),
                None => Decision::Allow,
            };
            match decision {
                Decision::Allow => {}
                Decision::Deny(reason) => {
                    return Err(ToolError::new(ErrorKind::PolicyDenied, reason));
                }
                Decision::Rewrite(value) => {
                    text = value.to_string();
                    call = check(&text)?;
                }
                // Whoever wrote these very arguments has approved them.
                Decision::Ask(_) if granted == Some((step, call.arguments.clone())) => {}
                Decision::Ask(request) => {
                    target
                        .tool
                        .check(Arguments::of_call(&text, definition, limits, context), context)?;
                    if let Some(arguments) = context.ask(request)?.arguments() {
                        (text, corrected_at) = (context.note_correction(arguments), Some(step));
                        continue 'again;
                    }
                }
            }
        }
        // What is left corrects a request of the tool's own.
        if let Some((at, arguments)) = context.correction_from(answers_seen) {
            (text, answers_seen) = (context.note_correction(&arguments), at + 1);
            continue;
        }
        // A hook may have outlasted the call's time, or its session.
        if context.was_interrupted() {
            return Err(ToolError::new(ErrorKind::Cancelled, "The call was stopped."));
        }
        return Ok((call, text));
    }
}

fn approval(call: &CheckedCall) -> Request {
    let mut arguments = call.arguments().clone();
    if let Value::Object(fields) = &mut arguments {
        // The host's defaults may be secrets, and a request ends up in a result.
        fields.retain(|key, value| call.definition.host_defaults().get(key) != Some(value));
    }
    Request::approval(format!("Allow `{}` to run?", call.name()))
        .with_data(json!({ "tool": call.name(), "arguments": arguments }))
}

/// The handler's answer; or a refusal, if the request expires, the session is cancelled or it panics.
pub(super) async fn wait_for_answer(
    handler: &Callback<Request, Answer>,
    request: &Request,
    session: &Session,
) -> Answer {
    let time_left = request.expiry().map_or(Duration::MAX, |expiry| {
        expiry.duration_since(SystemTime::now()).unwrap_or_default()
    });
    let answer = contained(async { handler(request.clone()).await });
    match until(answer, until(session.cancelled(), sleep(time_left))).await {
        Ok(Ok(answer)) => answer,
        Err(Err(())) => Answer::refuse(Refusal::Expired),
        Ok(Err(_)) | Err(Ok(())) => Answer::refuse(Refusal::Cancelled),
    }
}

pub(super) async fn run_after_hooks(settings: &Settings, mut result: ToolResult) -> ToolResult {
    let (call, name) = (result.call().clone(), result.name().to_owned());
    let hooks = contained(async {
        for hook in &settings.after {
            result = hook(result).await;
        }
        result
    });
    // The hook may be there to redact, so what it did not finish with is not passed on.
    let (kind, what) = match until(hooks, async { sleep(settings.timeout).await }).await {
        Ok(Ok(result)) => return result,
        Ok(Err(_)) => (ErrorKind::Panic, "panicked"),
        Err(()) => (ErrorKind::Timeout, "timed out"),
    };
    let message =
        format!("Its result is withheld, because a hook {what}. It may have had effects.");
    ToolResult::of(call, &name, Err(ToolError::new(kind, message)))
}
