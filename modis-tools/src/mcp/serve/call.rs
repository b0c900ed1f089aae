//! One `tools/call`: finding its session, running it, and stopping for input.
//!
//! Before 2026-07-28 the server asks in the middle of the call. Since then it returns the question,
//! and the client calls again with the answer. The suspended call stays here in the meantime: the
//! client gets only a handle on it, which works once.

use std::pin::pin;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, InputRequiredResult,
    InputResponses,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer};
use serde_json::Value;

use super::catalog::{SESSION_ARGUMENT, owns_session_argument};
use super::elicitation::Form;
use super::progress::Reporter;
use super::state::{Conversation, Handler, MAX_OPEN, Suspension, Tenant, is_stateless};
use crate::io::names::suggestion;
use crate::io::runtime::until;
use crate::io::text::shortened;
use crate::mcp::MAX_ROUNDS;
use crate::{Dialect, ErrorKind, Pending, Session, ToolCall, ToolContext, ToolError, ToolResult};

/// The key in a result's `_meta` under which a program finds a new session's handle.
const SESSION_META: &str = "modis-tools/session";
/// The most of an unknown name that is searched for and quoted.
const MAX_NAME_CHARS: usize = 256;

type Context = RequestContext<RoleServer>;

pub(super) async fn answer(
    handler: &Handler,
    request: CallToolRequestParams,
    context: &Context,
) -> Result<CallToolResponse, ErrorData> {
    let (tenant, name) = (&*handler.tenant, &*request.name);
    let tool = tenant.offer.catalog.get(name).ok_or_else(|| unknown_tool(tenant, name))?;
    let mut arguments = request.arguments.unwrap_or_default();
    let uses_handles = handler.uses_session_handles(context) && !owns_session_argument(tool);
    let handle = uses_handles.then(|| arguments.remove(SESSION_ARGUMENT)).flatten();
    let call = ToolCall::from_value(context.id.to_string(), name, &arguments.into());
    let Ok(_open) = tenant.open.try_acquire() else {
        let message = format!("This caller has {MAX_OPEN} calls open. Try again once some end.");
        return Ok(failure(&call, ErrorKind::NotStarted, message));
    };

    if let Some(state) = request.request_state {
        let responses = request.input_responses.unwrap_or_default();
        return Box::pin(resume(tenant, &state, &call, responses, context)).await;
    }
    let conversation = match handle.filter(|handle| !handle.is_null() && handle != "") {
        None => Conversation::new(handler.session().clone(), uses_handles),
        Some(handle) => match handle.as_str().and_then(|handle| tenant.sessions.renew(handle)) {
            Some(session) => Conversation::new(session, false),
            None => return Ok(failure(&call, ErrorKind::InvalidArguments, unknown_session())),
        },
    };
    proceed(tenant, &call, conversation, context).await
}

fn unknown_tool(tenant: &Tenant, name: &str) -> ErrorData {
    let name = &*shortened(name, MAX_NAME_CHARS);
    let advice = suggestion(name, tenant.offer.registry.names().into_iter());
    ErrorData::invalid_params(format!("There is no tool called `{name}`.{advice}"), None)
}

fn unknown_session() -> String {
    format!("`{SESSION_ARGUMENT}` is unknown or has expired. Leave it out to start afresh.")
}

async fn resume(
    tenant: &Tenant,
    state: &str,
    call: &ToolCall,
    mut responses: InputResponses,
    context: &Context,
) -> Result<CallToolResponse, ErrorData> {
    let parts = |call: &ToolCall| {
        (call.name().to_owned(), serde_json::from_str::<Value>(call.arguments()).ok())
    };
    let suspension = tenant.suspended.take(state);
    let Some(suspension) = suspension.filter(|found| parts(found.pending.call()) == parts(call))
    else {
        let message = "`requestState` is unknown, used, expired, or belongs to another call.";
        return Err(ErrorData::invalid_params(message, None));
    };
    let request = suspension.pending.request();
    let response = responses.remove(request.kind());
    let Some(answer) = response.and_then(|response| Form::new(request).read(response).ok()) else {
        return suspend(tenant, suspension, context);
    };
    let Suspension { pending, mut conversation } = suspension;
    conversation.answer(&pending, answer);
    proceed(tenant, pending.call(), conversation, context).await
}

/// Runs a call until it has a result, or must go back to the client for an answer.
async fn proceed(
    tenant: &Tenant,
    call: &ToolCall,
    mut conversation: Conversation,
    context: &Context,
) -> Result<CallToolResponse, ErrorData> {
    let mut reporter = context.meta.get_progress_token().map(Reporter::new);
    loop {
        let result = execute(tenant, call, &conversation.session, &mut reporter, context).await;
        let Some(pending) = result.pending() else {
            if conversation.answers > 0 {
                // A call that was cancelled before it ran has left its answers in the session.
                drop(ToolContext::new(&conversation.session, call));
            }
            return Ok(finish(tenant, result, conversation).into());
        };
        if conversation.answers == MAX_ROUNDS {
            let message = format!("It asked over {MAX_ROUNDS} questions.");
            return Ok(failure(call, ErrorKind::Internal, message));
        }
        if is_stateless(context) {
            return suspend(tenant, Suspension { pending: pending.clone(), conversation }, context);
        }
        match Box::pin(Form::new(pending.request()).ask_now(context)).await {
            Ok(answer) => conversation.answer(pending, answer),
            Err(reason) => return Ok(unanswerable(pending, &reason)),
        }
    }
}

fn suspend(
    tenant: &Tenant,
    suspension: Suspension,
    context: &Context,
) -> Result<CallToolResponse, ErrorData> {
    let request = suspension.pending.request();
    let form = Form::new(request);
    form.check_support(context)?;
    let requests = match form.input_request() {
        Ok(input) => [(request.kind().to_owned(), input)].into(),
        Err(reason) => return Ok(unanswerable(&suspension.pending, &reason)),
    };
    Ok(InputRequiredResult::new(Some(requests), Some(tenant.suspended.put(suspension))).into())
}

/// Runs the tool once, passing on its progress and the client's cancellation.
async fn execute(
    tenant: &Tenant,
    call: &ToolCall,
    session: &Session,
    reporter: &mut Option<Reporter>,
    context: &Context,
) -> ToolResult {
    let session = session.child();
    let running = pin!(async {
        // A call that is cancelled while it waits gives up its place at once.
        let turn = until(tenant.running.acquire(), context.ct.cancelled()).await;
        let _permit = turn.map_err(|()| session.cancel());
        tenant.offer.registry.execute_tool_call_with(call, &session).await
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

fn finish(tenant: &Tenant, result: ToolResult, conversation: Conversation) -> CallToolResult {
    let mut result = translated(result);
    if conversation.needs_handle && conversation.session.has_state() {
        let handle = tenant.sessions.put(conversation.session);
        result.content.push(ContentBlock::text(format!(
            "To go on from here, pass \"{SESSION_ARGUMENT}\": \"{handle}\" in later calls to this server."
        )));
        result.meta.get_or_insert_default().insert(SESSION_META.to_owned(), handle.into());
    }
    result
}

fn translated(result: ToolResult) -> CallToolResult {
    let message = Dialect::Mcp.result_messages(&[result]).pop().unwrap_or_default();
    serde_json::from_value(message).expect("the MCP dialect writes MCP results")
}

fn unanswerable(pending: &Pending, reason: &str) -> CallToolResponse {
    let prompt = pending.request().prompt();
    let message = format!("It needs a person's answer, but {reason}. It asked: {prompt}");
    failure(pending.call(), ErrorKind::Declined, message)
}

fn failure(call: &ToolCall, kind: ErrorKind, message: String) -> CallToolResponse {
    translated(ToolResult::new(call, Err(ToolError::new(kind, message)))).into()
}
