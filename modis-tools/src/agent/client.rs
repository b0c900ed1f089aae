//! A model, with what stays the same from one question to the next.

use std::fmt;
use std::sync::{Arc, Mutex};

use super::model::{AnyModel, Offer};
use super::{Ask, Budget, Model, Run, ToolChoice};
use crate::io::lock;
use crate::{DialectError, Tool, ToolDefinition, ToolRegistry};

/// Answers prompts with a model and a registry's tools. Cheap to clone, and holds no conversation.
#[derive(Clone)]
#[must_use]
pub struct Client {
    pub(super) model: Arc<dyn AnyModel>,
    pub(super) system_prompt: Option<Arc<str>>,
    pub(super) tool_choice: ToolChoice,
    pub(super) budget: Budget,
    /// Whether the `task` tool is a team's, whose calls may overlap.
    pub(super) leads_team: bool,
    last_offer: Arc<Mutex<Option<Arc<Offer>>>>,
}

impl Client {
    /// A client with no system prompt and the default [`Budget`].
    pub fn new(model: impl Model) -> Self {
        Self::of(Arc::new(model))
    }

    pub(super) fn of(model: Arc<dyn AnyModel>) -> Self {
        Self {
            model,
            system_prompt: None,
            tool_choice: ToolChoice::Auto,
            budget: Budget::new(),
            leads_team: false,
            last_offer: Arc::default(),
        }
    }

    /// Adds to the system prompt, after a blank line: call it once with your instructions and once
    /// with the skills prompt. Blank text adds nothing.
    pub fn with_system_prompt(self, text: impl Into<String>) -> Self {
        let system_prompt = match (&self.system_prompt, text.into()) {
            (_, text) if text.trim().is_empty() => return self,
            (Some(earlier), text) => format!("{earlier}\n\n{text}").into(),
            (None, text) => text.into(),
        };
        Self { system_prompt: Some(system_prompt), ..self }
    }

    /// Sets whether the model must call a tool. By default it decides.
    pub fn with_tool_choice(self, tool_choice: ToolChoice) -> Self {
        Self { tool_choice, ..self }
    }

    /// Sets what each run may use. The default is [`Budget::new`].
    pub fn with_budget(self, budget: Budget) -> Self {
        Self { budget, ..self }
    }

    /// Starts a conversation. Await the result for its [`Run`].
    pub fn ask(&self, prompt: impl Into<String>, registry: &ToolRegistry) -> Ask {
        self.resume(Run::new(prompt), registry)
    }

    /// Goes on with a run: one that is pending, incomplete, cancelled or failed, a checkpoint, or a
    /// [follow-up](Run::follow_up). A run whose model has had its last word comes straight back.
    ///
    /// Finished calls are not run again. A call that was in flight when a checkpoint was made is
    /// reported to the model as interrupted, unless its tool is idempotent or read-only.
    pub fn resume(&self, run: Run, registry: &ToolRegistry) -> Ask {
        Ask::new(Ok((self.clone(), registry.clone())), run)
    }

    /// The registry's tools in the model's dialect. Rewriting schemas costs more than a turn does, so
    /// the last result is kept.
    pub(super) fn offer(&self, registry: &ToolRegistry) -> Result<Arc<Offer>, DialectError> {
        let mut tools = registry.offered();
        if let ToolChoice::Tool(name) = &self.tool_choice
            && !tools.iter().any(|tool| tool.is_named(name))
        {
            tools.extend(registry.get(name).map(|tool| tool.definition().clone()));
        }
        let is_current = |offer: &Arc<Offer>| {
            offer.definitions.iter().map(address).eq(tools.iter().map(address))
        };
        if let Some(offer) = lock(&self.last_offer).clone().filter(is_current) {
            return Ok(offer);
        }
        let offer = Arc::new(Offer::new(tools, self.model.speaks())?);
        *lock(&self.last_offer) = Some(offer.clone());
        Ok(offer)
    }
}

/// Clones of a definition share their memory, and a change to one that is shared makes a copy.
fn address(definition: &ToolDefinition) -> *const serde_json::Value {
    definition.parameters()
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("dialect", &self.model.speaks())
            .field("tool_choice", &self.tool_choice)
            .field("budget", &self.budget)
            .finish_non_exhaustive()
    }
}
