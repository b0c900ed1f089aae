//! The tool that stands for a remote agent.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use a2a::{Message, Part, Role, SendMessageResponse};
use schemars::JsonSchema;
use serde::Deserialize;

use super::exchange::Peer;
use super::outcome::{self, Paused, failed};
use crate::a2a::questions;
use crate::io::lock;
use crate::{Answer, Arguments, DefinitionError, ErrorKind, Request, Tool, ToolContext};
use crate::{ToolDefinition, ToolError, ToolOutput};

#[derive(Deserialize, JsonSchema)]
struct Parameters {
    /// What the agent is to do. It knows your earlier messages to it, and nothing else of this conversation.
    #[schemars(length(min = 1))]
    message: String,
    /// Start afresh, without your earlier messages to it.
    #[serde(default)]
    new_conversation: bool,
}

/// The context that our conversation has with each remote agent, by the tool's key.
type Contexts = Mutex<BTreeMap<String, String>>;
/// They are stored state, or after a restart the agent would know nothing of our earlier messages.
const CONTEXTS: &str = "remote_agents";

pub(super) struct RemoteTool {
    definition: ToolDefinition,
    peer: Arc<Peer>,
    /// Its name and its agent, since two tools may have one name in different registries.
    key: String,
}

impl RemoteTool {
    pub(super) fn new(
        name: String,
        description: String,
        peer: Peer,
    ) -> Result<Self, DefinitionError> {
        let (address, tenant) = (peer.address(), peer.tenant.as_deref().unwrap_or_default());
        let key = format!("{name} at {address}#{tenant}");
        let definition =
            ToolDefinition::for_type::<Parameters>(name, description)?.with_timeout(peer.timeout);
        Ok(Self { definition, peer: Arc::new(peer), key })
    }

    fn opening(&self, parameters: Parameters, contexts: &Contexts) -> Message {
        let known = lock(contexts).get(&self.key).cloned();
        let context_id = known.filter(|_| !parameters.new_conversation);
        Message { context_id, ..Message::new(Role::User, vec![Part::text(parameters.message)]) }
    }

    /// The message that answers the agent, and the mark of the status that it answers.
    async fn reply(
        &self,
        request: &Request,
        answer: &Answer,
    ) -> Result<(Message, Option<String>), ToolError> {
        let paused: Paused = serde_json::from_value(request.state().cloned().unwrap_or_default())?;
        let part = match (&paused.request_id, answer.refusal()) {
            (Some(id), _) => questions::exact_answer(id, answer),
            (None, None) => questions::plain_answer(answer),
            // A2A has no word for a refusal, and a text might be taken for the answer.
            (None, Some(refusal)) => {
                let cancelled = self.peer.cancel(&paused.task_id).await;
                let message = format!("{refusal}: {} {cancelled}", request.prompt());
                return Err(ToolError::new(ErrorKind::Declined, message));
            }
        };
        let task_id = Some(paused.task_id);
        let context_id = Some(paused.context_id).filter(|id| !id.is_empty());
        Ok((Message { task_id, context_id, ..Message::new(Role::User, vec![part]) }, paused.mark))
    }
}

impl Tool for RemoteTool {
    fn definition(&self) -> &ToolDefinition {
        &self.definition
    }

    async fn call(
        &self,
        arguments: Arguments<'_>,
        context: &ToolContext,
    ) -> Result<ToolOutput, ToolError> {
        let (parameters, contexts) =
            (arguments.parse::<Parameters>()?, context.stored_state::<Contexts>(CONTEXTS)?);
        // Looking also earns the call time to cancel the agent's task.
        if context.is_cancelled() {
            return Err(ToolError::new(ErrorKind::Cancelled, "Nothing was sent."));
        }
        let (message, answered) = match context.take_answer() {
            Some((request, answer)) => self.reply(&request, &answer).await?,
            None => (self.opening(parameters, &contexts), None),
        };
        // On a task of its own, the exchange can still cancel the agent's task if this call is dropped.
        let (peer, own_context) = (self.peer.clone(), context.clone());
        let exchange = crate::io::runtime::handle()
            .spawn(async move { peer.exchange(message, answered, &own_context).await });
        let reply = exchange.await?.map_err(|fault| failed(fault.message))?;

        let (context_id, outcome) = match &reply {
            SendMessageResponse::Task(task) => {
                (Some(&task.context_id), outcome::of_task(task, context))
            }
            SendMessageResponse::Message(message) => {
                (message.context_id.as_ref(), Ok(outcome::of_message(message)))
            }
        };
        let context_id = context_id.filter(|id| !id.is_empty());
        lock(&*contexts).extend(context_id.map(|id| (self.key.clone(), id.clone())));
        outcome
    }
}
