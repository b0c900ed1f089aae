//! A turn that the host may still change.

use std::fmt;
use std::sync::Arc;

use serde_json::Value;

use super::model::AnyModel;
use super::{BoxFuture, Model, ToolChoice, Usage};
use crate::{Session, ToolRegistry};

pub(super) type BeforeTurn = Arc<dyn Fn(NextTurn) -> BoxFuture<'static, NextTurn> + Send + Sync>;

/// The request that a run is about to make. See [`Client::before_turn`](super::Client::before_turn).
///
/// A change holds for this turn only, and the run's [messages](super::Run::messages) do not get it.
#[must_use]
pub struct NextTurn {
    pub(super) number: u64,
    pub(super) usage: Usage,
    pub(super) session: Session,
    pub(super) messages: Vec<Value>,
    pub(super) system_prompt: Option<Arc<str>>,
    pub(super) registry: ToolRegistry,
    pub(super) model: Arc<dyn AnyModel>,
    pub(super) tool_choice: ToolChoice,
}

impl NextTurn {
    /// Which of the run's turns this is, from 1.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// What the run has used so far.
    pub fn usage(&self) -> Usage {
        self.usage
    }

    /// The run's session, with the host's values. Cancelling it ends the run.
    pub fn session(&self) -> &Session {
        &self.session
    }

    /// The messages that the model is to see, in its dialect.
    pub fn messages(&self) -> &[Value] {
        &self.messages
    }

    /// The same, to change. Every call must keep its result.
    pub fn messages_mut(&mut self) -> &mut Vec<Value> {
        &mut self.messages
    }

    /// The system prompt.
    pub fn system_prompt(&self) -> Option<&str> {
        self.system_prompt.as_deref()
    }

    /// Replaces the system prompt. Blank text leaves none.
    pub fn with_system_prompt(self, text: impl Into<String>) -> Self {
        let system_prompt = Some(text.into()).filter(|text| !text.trim().is_empty()).map(Arc::from);
        Self { system_prompt, ..self }
    }

    /// The tools that the model is offered, and that its reply's calls run with.
    pub fn registry(&self) -> &ToolRegistry {
        &self.registry
    }

    /// Replaces them, as with a [subset](ToolRegistry::subset). A call of any other tool does not run.
    pub fn with_registry(self, registry: ToolRegistry) -> Self {
        Self { registry, ..self }
    }

    /// Asks another model, which must speak the conversation's dialect.
    pub fn with_model(self, model: impl Model) -> Self {
        Self { model: Arc::new(model), ..self }
    }

    /// Sets whether the model must call a tool.
    pub fn with_tool_choice(self, tool_choice: ToolChoice) -> Self {
        Self { tool_choice, ..self }
    }
}

impl fmt::Debug for NextTurn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NextTurn").field("number", &self.number).finish_non_exhaustive()
    }
}
