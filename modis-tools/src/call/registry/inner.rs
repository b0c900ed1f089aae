//! Calls that a tool makes through the registry that is running it.
#![allow(dead_code, reason = "only some features have such tools")]

use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::ToolRegistry;
use super::execute::{BatchState, Scope};
use crate::call::data::Reach;
use crate::call::session::ACCOUNT;
use crate::io::lock;
use crate::{Pending, Session, ToolCall, ToolContext, ToolDefinition, ToolError, ToolResult};

/// Whoever runs a batch and must know of the calls that its tools make, as a run's budget must.
pub(crate) trait Watcher: Send + Sync {
    /// Hears that an inner call is about to start, or to go on. An error is why it must not.
    fn admit(&self, call: &ToolCall, is_resumed: bool) -> Result<(), String>;

    fn finished(&self, result: &ToolResult);
}

/// A running tool's way to the registry that runs it.
#[derive(Clone)]
pub(crate) struct InnerCalls {
    source: Arc<Source>,
    context: ToolContext,
}

/// What the executor leaves in the context of a tool that has [`Reach`].
struct Source {
    registry: ToolRegistry,
    /// The outer call's conversation, cancelled with that call.
    session: Session,
    batch: Arc<BatchState>,
    resumed: Mutex<Option<ToolCall>>,
}

/// The state of an outer call's request.
#[derive(Serialize, Deserialize)]
struct Paused {
    inner: Pending,
    state: Value,
}

impl InnerCalls {
    pub(super) fn offer(
        registry: &ToolRegistry,
        definition: &ToolDefinition,
        context: &ToolContext,
        scope: Scope,
    ) {
        if definition.reach() != Reach::None {
            context.attach(Arc::new(Source {
                registry: registry.clone(),
                session: context.session_of_call(),
                batch: scope.cloned().unwrap_or_default(),
                resumed: Mutex::default(),
            }));
        }
    }

    /// Fails unless a registry runs the tool, and its definition has [`Reach`].
    pub(crate) fn of(context: &ToolContext) -> Result<Self, ToolError> {
        let source = context.attached().ok_or("This tool works only when a registry runs it.")?;
        Ok(Self { source, context: context.clone() })
    }

    pub(crate) fn registry(&self) -> &ToolRegistry {
        &self.source.registry
    }

    /// Runs a call as if the model had made it. Which calls overlap is the caller's to decide.
    pub(crate) async fn execute(&self, call: &ToolCall) -> ToolResult {
        let Source { registry, session, batch, resumed } = &*self.source;
        let is_resumed = lock(resumed).take_if(|resumed| resumed == call).is_some();
        let refusal = if registry.definition_of(call).is_some_and(|it| it.reach() == Reach::Calls) {
            Some("It calls tools itself, so only the model can call it.".to_owned())
        } else {
            batch.watcher.as_ref().and_then(|watcher| watcher.admit(call, is_resumed).err())
        };
        let call = refusal.into_iter().fold(call.clone(), ToolCall::refused);
        let call = registry.cleared(&call, None, batch);
        let result = registry.execute(&call, session, Some(batch)).await;
        batch.watcher.iter().for_each(|watcher| watcher.finished(&result));
        result
    }

    /// Suspends the outer call on an inner call's request, keeping `state`. Return the error.
    ///
    /// If the call is given up, the model reads the `account` of what it has done.
    pub(crate) fn suspend(&self, inner: &Pending, state: Value, account: String) -> ToolError {
        // The outer request expires with the inner one, and that is where lateness is judged.
        let mut paused = serde_json::json!(Paused { inner: inner.without_expiry(), state });
        paused[ACCOUNT] = account.into();
        self.context.suspend(inner.request().clone().with_state(paused)).into()
    }

    /// What [`suspend`](Self::suspend) kept, if this run goes on from there. The inner call has
    /// its answer, and goes on when it is executed again.
    pub(crate) fn resumed(&self) -> Result<Option<(Value, Pending)>, ToolError> {
        let Some((request, answer)) = self.context.take_answer_to_pass_on() else {
            return Ok(None);
        };
        let Some(paused) = request.state() else { return Ok(None) };
        let Paused { inner, state } = Paused::deserialize(paused)?;
        self.source.session.answer(&inner, answer);
        *lock(&self.source.resumed) = Some(inner.call().clone());
        Ok(Some((state, inner)))
    }
}
