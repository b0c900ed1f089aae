//! What one turn is made of: the client's settings, as the host's hook has left them.

use std::sync::Arc;

use serde_json::Value;

use super::{Driver, Turns};
use crate::agent::history::recall;
use crate::agent::model::{AnyModel, Offer};
use crate::agent::run::State;
use crate::agent::{Failure, NextTurn, ToolChoice, output};
use crate::{Dialect, DialectError, Tool, ToolRegistry};

pub(super) struct Plan {
    pub(super) model: Arc<dyn AnyModel>,
    pub(super) system_prompt: Option<Arc<str>>,
    pub(super) registry: ToolRegistry,
    /// It names a tool by its portable name.
    pub(super) tool_choice: ToolChoice,
    pub(super) offer: Arc<Offer>,
    /// The messages as a hook gave them back.
    pub(super) messages: Option<Vec<Value>>,
    occasion: Occasion,
}

/// All that can make one turn's plan differ from another's, unless there is a hook.
#[derive(PartialEq)]
struct Occasion {
    /// Whether the client's tool choice applies.
    is_chosen: bool,
    /// Whether the model is offered the tool that reads handles.
    may_recall: bool,
}

impl Driver {
    /// The plan for the turn that follows this many replies.
    pub(super) async fn plan(
        &self,
        state: &State,
        turns: &mut Turns,
        replies: u64,
    ) -> Result<Arc<Plan>, Failure> {
        turns.shown.refresh(turns.record(&state.messages), &state.view);
        let Some(hook) = &self.client.before_turn else {
            return self.usual_plan(state, turns, replies);
        };
        let occasion = self.occasion(state, replies);
        let mut next = self.next_turn(replies, &occasion);
        next.messages = turns.shown.messages(&state.messages).to_vec();
        next.usage = self.caller.account.usage();
        self.settle(hook(next).await, occasion, turns.dialect)
    }

    /// The plan without a hook, which is mostly the last turn's.
    pub(super) fn usual_plan(
        &self,
        state: &State,
        turns: &mut Turns,
        replies: u64,
    ) -> Result<Arc<Plan>, Failure> {
        let occasion = self.occasion(state, replies);
        if let Some(last) = turns.plan.as_ref().filter(|last| last.occasion == occasion) {
            return Ok(last.clone());
        }
        let plan = self.settle(self.next_turn(replies, &occasion), occasion, turns.dialect)?;
        Ok(turns.plan.insert(plan).clone())
    }

    fn occasion(&self, state: &State, replies: u64) -> Occasion {
        let holds_throughout =
            matches!(self.client.tool_choice, ToolChoice::Auto | ToolChoice::None);
        Occasion {
            is_chosen: replies == 0 || holds_throughout,
            // Without calls there is nothing to recall, and some servers refuse a plain model any tool.
            may_recall: state.view.has_handles() && !state.call_ids.is_empty(),
        }
    }

    fn next_turn(&self, replies: u64, Occasion { is_chosen, .. }: &Occasion) -> NextTurn {
        NextTurn {
            number: replies.saturating_add(1),
            usage: Default::default(),
            session: self.session.clone(),
            messages: Vec::new(),
            system_prompt: self.client.system_prompt.clone(),
            registry: self.registry.clone(),
            model: self.client.model.clone(),
            tool_choice: if *is_chosen {
                self.client.tool_choice.clone()
            } else {
                ToolChoice::Auto
            },
        }
    }

    fn settle(
        &self,
        next: NextTurn,
        occasion: Occasion,
        dialect: Dialect,
    ) -> Result<Arc<Plan>, Failure> {
        let NextTurn { messages, mut system_prompt, registry, model, mut tool_choice, .. } = next;
        if !model.speaks(dialect) {
            let spoken = model.dialect();
            return Err(Failure::Setup(format!(
                "this conversation is in the {dialect} dialect, and the model speaks {spoken}"
            )));
        }
        if let ToolChoice::Tool(name) = &mut tool_choice {
            let unknown = || format!("the tool choice is `{name}`, and there is no such tool");
            let tool = registry.get(name).ok_or_else(|| Failure::Setup(unknown()))?;
            tool.definition().portable_name().clone_into(name);
        }
        let mut tools = registry.offered();
        // A tool that search keeps out of view is in view if it is chosen, and then on every turn.
        for choice in [&self.client.tool_choice, &tool_choice] {
            if let ToolChoice::Tool(name) = choice
                && !tools.iter().any(|tool| tool.is_named(name))
            {
                tools.extend(registry.get(name).map(|tool| tool.definition().clone()));
            }
        }
        if let Some(output) = &self.client.output {
            if registry.get(output::NAME).is_some() {
                let why = "the registry has a tool called `final_answer`, which an output needs";
                return Err(Failure::Setup(why.to_owned()));
            }
            tools.push(output.definition.clone());
            let earlier = system_prompt.map(|text| format!("{text}\n\n")).unwrap_or_default();
            system_prompt = Some((earlier + &output.instruction(&tool_choice)).into());
        }
        let needed = tools.len();
        if occasion.may_recall && registry.get(recall::NAME).is_none() {
            tools.push(recall::DEFINITION.clone());
        }
        let offer = match self.client.offer(&tools, dialect) {
            // A full list has no place for the reader, and the model can still call a tool again.
            Err(DialectError::TooManyTools { .. }) => self.client.offer(&tools[..needed], dialect),
            offer => offer,
        }?;
        let messages = self.client.before_turn.is_some().then_some(messages);
        Ok(Arc::new(Plan {
            model,
            system_prompt,
            registry,
            tool_choice,
            offer,
            messages,
            occasion,
        }))
    }
}
