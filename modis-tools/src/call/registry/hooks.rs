//! What stands around a tool: the hooks before it, approval, the wait for answers, the hooks after.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use super::settings::{Callback, Settings};
use super::supervise::contained;
use crate::io::runtime::{sleep, until};
use crate::{Answer, AnyTool, Arguments, ErrorKind, Refusal, Request, Session, Tool, ToolContext};
use crate::{ToolDefinition, ToolError, ToolOutput, ToolResult};

/// A call that is about to run, as a [hook](crate::ToolRegistry::before_call) sees it.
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

/// Runs the hooks, asks for approval, sets `started`, and runs the tool.
pub(super) async fn guarded_call(
    tool: &AnyTool,
    settings: &Settings,
    context: &ToolContext,
    started: &AtomicBool,
) -> Result<ToolOutput, ToolError> {
    let (definition, limits) = (tool.definition(), &settings.arguments);
    let sent = Arguments::of_call(context.call().arguments(), definition, limits, context);
    let arguments = Arc::new(sent.checked_value()?);
    let mut call =
        CheckedCall { definition: definition.clone(), arguments, context: context.clone() };
    let mut rewritten = None;
    for hook in &settings.before {
        match hook(call.clone()).await {
            Decision::Allow => {}
            Decision::Deny(reason) => return Err(ToolError::new(ErrorKind::PolicyDenied, reason)),
            Decision::Ask(request) => drop(context.ask(request)?),
            Decision::Rewrite(value) => {
                let text = rewritten.insert(value.to_string());
                call.arguments = Arc::new(
                    Arguments::of_call(text, definition, limits, context).checked_value()?,
                );
            }
        }
    }
    if definition.requires_approval() {
        context.ask(approval(&call))?;
    }
    let arguments = rewritten
        .as_ref()
        .map_or(sent, |text| Arguments::of_call(text, definition, limits, context));
    // A hook may have outlasted the call's time, or its session.
    if context.was_interrupted() {
        return Err(ToolError::new(ErrorKind::Cancelled, "The call was stopped."));
    }
    started.store(true, Ordering::Relaxed);
    tool.start(arguments, context).await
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
