//! An agent's run as another's tool call.
//!
//! When the sub-agent is suspended, its call asks the same request, with the sub-agent's whole run
//! as the request's state. So the request rises level by level, and its answer comes down the same way.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::task::JoinSet;
use tracing::Instrument;

use crate::agent::driver::Caller;
use crate::agent::event::Listener;
use crate::agent::{Client, Event, Limit, Run, Status};
use crate::io::lock;
use crate::io::runtime::{handle, until};
use crate::{AnyTool, DefinitionError, DynamicTool, ErrorKind, Session, Tool, ToolContext};
use crate::{ToolDefinition, ToolError, ToolOutput, ToolRegistry};

pub(in crate::agent) const TASK_TOOL: &str = "task";

/// The most files of a sub-agent's that go up with its answer, and so to its lead's model.
const MAX_FILES: usize = 8;

/// An agent that is ready to be called.
pub(super) struct Delegate {
    pub(super) name: String,
    pub(super) description: String,
    pub(super) client: Client,
    pub(super) registry: ToolRegistry,
}

/// The sessions of a conversation's suspended sub-agents, by call id. They hold the tools' own state.
#[derive(Default)]
struct Parked(Mutex<HashMap<String, Session>>);

#[derive(Deserialize)]
struct Task {
    agent: Option<String>,
    prompt: String,
}

/// The tool through which a lead reaches its team.
pub(super) fn task_tool(team: Vec<Delegate>) -> Result<AnyTool, DefinitionError> {
    let mut description = "Give a task to one of these agents, and get its answer. \
        Several calls in one reply run at the same time."
        .to_owned();
    description
        .extend(team.iter().map(|member| format!("\n- {}: {}", member.name, member.description)));
    let names: Vec<&str> = team.iter().map(|member| member.name.as_str()).collect();
    let schema = json!({
        "type": "object",
        "properties": {"agent": {"type": "string", "enum": names}, "prompt": prompt_schema()},
        "required": ["agent", "prompt"],
    });
    Ok(tool_for(ToolDefinition::new(TASK_TOOL, description, schema)?, team))
}

fn prompt_schema() -> Value {
    let description = "The whole task. The agent sees nothing else of this conversation.";
    json!({"type": "string", "description": description})
}

fn tool_for(definition: ToolDefinition, team: Vec<Delegate>) -> AnyTool {
    let mut tools = team.iter().flat_map(|member| member.registry.tools());
    let is_read_only = tools.all(|tool| tool.definition().is_read_only());
    // Budgets, and the time limits of each request and call, bound a sub-agent.
    let definition = definition.with_read_only(is_read_only).with_timeout(Duration::MAX);
    let team: Arc<[Delegate]> = team.into();
    AnyTool::new(DynamicTool::from_definition(definition, move |arguments, context| {
        let team = team.clone();
        async move {
            let Task { agent, prompt } = serde_json::from_value(arguments)?;
            let is_meant = |member: &&Delegate| agent.as_ref().is_none_or(|it| *it == member.name);
            team.iter()
                .find(is_meant)
                .ok_or("There is no such agent.")?
                .call(prompt, &context)
                .await
        }
    }))
}

impl Delegate {
    pub(super) fn into_tool(self) -> Result<AnyTool, DefinitionError> {
        let schema = json!({
            "type": "object",
            "properties": {"prompt": prompt_schema()},
            "required": ["prompt"],
        });
        Ok(tool_for(ToolDefinition::new(&self.name, &self.description, schema)?, vec![self]))
    }

    async fn call(&self, prompt: String, context: &ToolContext) -> Result<ToolOutput, ToolError> {
        let caller = Caller::current();
        let parked = context.state::<Parked>();
        let run = match (suspended_run(context)?, &caller) {
            (Some(run), _) => run,
            (None, None) => Run::new(prompt),
            (None, Some(caller)) => {
                caller.account.charge_child().map_err(|limit| self.stopped_by(limit, ""))?;
                Run::new(prompt)
            }
        };
        let session = lock(&parked.0).remove(context.call_id());
        let session = session.unwrap_or_else(|| context.session().fork());
        let run = self.drive(run, &session, caller, context).await?;
        if let Some(request) = run.requests().into_iter().next() {
            lock(&parked.0).insert(context.call_id().to_owned(), session);
            let state = json!({"request": request.id(), "run": run.to_nested()?});
            context.ask(request.with_state(state))?;
        }
        self.output(&run)
    }

    async fn drive(
        &self,
        run: Run,
        conversation: &Session,
        caller: Option<Caller>,
        context: &ToolContext,
    ) -> Result<Run, ToolError> {
        let _seat = match &caller {
            Some(caller) => until(caller.account.seat(), context.cancelled()).await.ok(),
            None => None,
        };
        let session = conversation.child();
        let mut ask = self.client.resume(run, &self.registry).with_session(&session);
        if let Some(caller) = caller.clone() {
            ask =
                ask.under(Caller { listener: caller.listener.map(|it| self.relay(it)), ..caller });
        }
        // On a task of its own, so that agents which nest take no stack. Dropping the set ends it.
        let mut task = JoinSet::new();
        task.spawn_on(ask.into_future().in_current_span(), &handle());
        let mut running = pin!(task.join_next());
        let outcome = match until(context.cancelled(), &mut running).await {
            Err(outcome) => outcome,
            Ok(()) => {
                session.cancel();
                running.await
            }
        };
        match outcome {
            Some(Ok(run)) => Ok(run?),
            Some(Err(error)) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
            _ => Err(ToolError::new(ErrorKind::Cancelled, "The agent was cancelled.")),
        }
    }

    fn relay(&self, listener: Listener) -> Listener {
        let agent = self.name.clone();
        Arc::new(move |event| {
            listener(Event::Delegated { agent: agent.clone(), event: Box::new(event) });
        })
    }

    fn output(&self, run: &Run) -> Result<ToolOutput, ToolError> {
        match run.status() {
            Status::Done => {
                let files = run.files().skip(run.files().count().saturating_sub(MAX_FILES));
                let output =
                    files.cloned().fold(ToolOutput::text(run.text()), ToolOutput::with_part);
                let usage = serde_json::to_value(run.usage())?;
                Ok(output.with_metadata("agent", self.name.as_str()).with_metadata("usage", usage))
            }
            Status::Incomplete(limit) => Err(self.stopped_by(limit, run.text())),
            _ => Err(ToolError::new(ErrorKind::Cancelled, "The agent was cancelled.")),
        }
    }

    fn stopped_by(&self, limit: Limit, last_words: &str) -> ToolError {
        let mut message = format!("The agent `{}` was stopped by {limit}.", self.name);
        if !last_words.is_empty() {
            message += &format!(" It had last said: {last_words}");
        }
        ToolError::new(ErrorKind::custom("incomplete"), message)
            .with_details(json!({"limit": limit}))
    }
}

/// The sub-agent's run with its answer, if this call is being resumed.
fn suspended_run(context: &ToolContext) -> Result<Option<Run>, ToolError> {
    let Some((request, answer)) = context.take_answer_to_pass_on() else { return Ok(None) };
    let field = |key: &str| request.state()?[key].as_str();
    let (Some(request_id), Some(run)) = (field("request"), field("run")) else { return Ok(None) };
    let mut run = Run::from_nested(run)?;
    run.pass_down(request_id, answer)?;
    Ok(Some(run))
}
