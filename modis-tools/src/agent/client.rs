//! A model, with what stays the same from one question to the next.

use std::fmt;
use std::sync::{Arc, Mutex};

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::model::{AnyModel, Offer};
use super::next_turn::BeforeTurn;
use super::output::Output;
use super::{Ask, Budget, Model, NextTurn, Run, ToolChoice};
use crate::io::lock;
use crate::{DefinitionError, Dialect, DialectError, ToolDefinition, ToolRegistry};

const KEPT_OFFERS: usize = 4;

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
    /// The name of the agent that this is.
    pub(super) name: Option<Arc<str>>,
    pub(super) before_turn: Option<BeforeTurn>,
    pub(super) output: Option<Arc<Output>>,
    offers: Arc<Mutex<Vec<Arc<Offer>>>>,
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
            name: None,
            before_turn: None,
            output: None,
            offers: Arc::default(),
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

    /// Sets the function that may change each turn's messages, system prompt, tools and model.
    ///
    /// It can be called more than once for a turn: again when the history had to be trimmed, and when a
    /// stored run goes on with that turn's calls, which run with the tools that it gives.
    pub fn before_turn<F>(self, change: impl Fn(NextTurn) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = NextTurn> + Send + 'static,
    {
        Self { before_turn: Some(Arc::new(move |turn| Box::pin(change(turn)))), ..self }
    }

    /// Has each run end in a `T`, which [`Run::output`] gives. The run's text is its JSON.
    ///
    /// The model gets a tool called `final_answer` beside the registry's. Its arguments are checked and
    /// repaired like any others, and the model is told what is wrong with them. The registry's hooks do
    /// not see that call.
    ///
    /// # Errors
    /// `T` has no valid schema.
    pub fn with_output<T: JsonSchema + DeserializeOwned>(self) -> Result<Self, DefinitionError> {
        Ok(Self { output: Some(Arc::new(Output::of_type::<T>()?)), ..self })
    }

    /// The same as [`with_output`](Self::with_output), for any JSON that fits this schema.
    ///
    /// # Errors
    /// The schema is malformed, refers to something outside itself, or has fields and no `type` or
    /// other keyword that gives the answer a shape.
    pub fn with_output_schema(self, schema: Value) -> Result<Self, DefinitionError> {
        Ok(Self { output: Some(Arc::new(Output::of_schema(schema)?)), ..self })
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

    /// These tools in a dialect. Rewriting schemas costs more than a turn does, so the last few results
    /// are kept.
    pub(super) fn offer(
        &self,
        tools: &[ToolDefinition],
        dialect: Dialect,
    ) -> Result<Arc<Offer>, DialectError> {
        let is_current = |offer: &&Arc<Offer>| {
            offer.dialect == dialect
                && offer.definitions.iter().map(address).eq(tools.iter().map(address))
        };
        if let Some(offer) = lock(&self.offers).iter().find(is_current) {
            return Ok(offer.clone());
        }
        let offer = Arc::new(Offer::new(tools.to_vec(), dialect)?);
        let mut offers = lock(&self.offers);
        offers.truncate(KEPT_OFFERS - 1);
        offers.insert(0, offer.clone());
        Ok(offer)
    }
}

/// Clones of a definition share their memory, and a change to one that is shared makes a copy.
fn address(definition: &ToolDefinition) -> *const Value {
    definition.parameters()
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("dialect", &self.model.dialect())
            .field("tool_choice", &self.tool_choice)
            .field("budget", &self.budget)
            .finish_non_exhaustive()
    }
}
