//! Agents, and teams of them.
//!
//! An [`Agent`] is a description. Given a registry, it is assembled into a client and a registry of
//! its own, which hold the `task` tool if it has a team. `delegate` runs an agent as another's call,
//! and `soul` reads system prompts from files.

mod delegate;
mod soul;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::delegate::Delegate;
pub(super) use self::delegate::TASK_TOOL;
pub use self::soul::{Soul, compose_soul};
use super::model::AnyModel;
use super::{Ask, BoxFuture, Budget, Client, Model, Run};
use crate::{Answer, AnyTool, RegistryError, Request, Tool, ToolRegistry};

/// A model with a job, the tools for it, and perhaps a team to delegate to.
///
/// ```
/// use modis_tools::agent::{Agent, Budget, Provider};
/// use modis_tools::Dialect;
///
/// let clerk = Agent::new("clerk", "Looks up orders.").with_tools_named(["orders.*"]);
/// let manager = Agent::new("manager", "Answers customers.")
///     .with_model(Provider::new(Dialect::OpenAiResponses, "gpt-6.1-sol"))
///     .with_team([clerk])
///     .with_budget(Budget::new().with_max_tokens(200_000));
/// ```
#[derive(Clone)]
#[must_use]
pub struct Agent {
    name: String,
    description: String,
    tool_names: Vec<String>,
    tools: Vec<AnyTool>,
    soul: Option<String>,
    model: Option<Arc<dyn AnyModel>>,
    team: Vec<Agent>,
    budget: Budget,
    handler: Option<Arc<Handler>>,
}

type Handler = dyn Fn(Request) -> BoxFuture<'static, Answer> + Send + Sync;

/// An agent cannot be set up this way.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum AgentError {
    /// The agent has no model, and leads the team or stands alone.
    #[error("agent `{agent}` has no model; give it one with `with_model`")]
    #[non_exhaustive]
    NoModel {
        /// The agent's name.
        agent: String,
    },
    /// A tool that the agent uses is unknown, or two have one name.
    #[error("agent `{agent}`: {error}")]
    #[non_exhaustive]
    Tools {
        /// The agent's name.
        agent: String,
        /// What the registry said.
        error: RegistryError,
    },
    /// Two members of one team have the same name.
    #[error("the team of `{agent}` has two members called `{member}`")]
    #[non_exhaustive]
    DuplicateMember {
        /// The name of the team's lead.
        agent: String,
        /// The members' name.
        member: String,
    },
    /// A soul's file or folder cannot be read.
    #[error("cannot read the soul at {}: {error}", path.display())]
    #[non_exhaustive]
    Soul {
        /// The file or folder.
        path: PathBuf,
        /// Why not.
        error: std::io::Error,
    },
}

impl Agent {
    /// An agent without tools. The description says what it does, to other agents too.
    pub fn new(name: impl Into<String>, description: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            description: description.into(),
            tool_names: Vec::new(),
            tools: Vec::new(),
            soul: None,
            model: None,
            team: Vec::new(),
            budget: Budget::new(),
            handler: None,
        }
    }

    /// Gives it the tools of these names from the registry that it is run with. In a name, `*` stands
    /// for any text. It gets no tool of its lead's that it does not name.
    pub fn with_tools_named(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.tool_names.extend(names.into_iter().map(Into::into));
        self
    }

    /// Gives it a tool that is not in the registry. The registry's hooks and limits still apply.
    pub fn with_tool(mut self, tool: impl Tool) -> Self {
        self.tools.push(AnyTool::new(tool));
        self
    }

    /// Sets its system prompt, to text or to a [`Soul`]. The default gives its name and what it does.
    pub fn with_soul(self, soul: impl Into<String>) -> Self {
        Self { soul: Some(soul.into()), ..self }
    }

    /// Sets its system prompt to a file's text. Past 2 MiB the text is cut, with a note.
    ///
    /// # Errors
    /// The file cannot be read, or is not text.
    pub fn with_soul_file(self, path: impl AsRef<Path>) -> Result<Self, AgentError> {
        Ok(self.with_soul(soul::read(path.as_ref())?))
    }

    /// Sets its model. By default a member of a team has its lead's.
    pub fn with_model(self, model: impl Model) -> Self {
        Self { model: Some(Arc::new(model)), ..self }
    }

    /// Adds agents that it can delegate to, through a tool called `task`.
    pub fn with_team(mut self, members: impl IntoIterator<Item = Self>) -> Self {
        self.team.extend(members);
        self
    }

    /// Sets what each of its runs may use, by default [`Budget::new`]. The budgets above it hold as well.
    pub fn with_budget(self, budget: Budget) -> Self {
        Self { budget, ..self }
    }

    /// Sets the function that answers the requests of its calls and its team's, in the place of the
    /// [registry's](ToolRegistry::wait_for). A member's own goes before its lead's.
    pub fn wait_for<F>(self, handler: impl Fn(Request) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Answer> + Send + 'static,
    {
        Self { handler: Some(Arc::new(move |request| Box::pin(handler(request)))), ..self }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it does.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// Gives it a prompt. The registry has the tools that it and its team [name](Self::with_tools_named), and the
    /// hooks, limits and `wait_for` handler for all their calls.
    pub fn run(&self, prompt: impl Into<String>, registry: &ToolRegistry) -> Ask {
        self.resume(Run::new(prompt), registry)
    }

    /// Goes on with one of its runs, as [`Client::resume`] does.
    pub fn resume(&self, run: Run, registry: &ToolRegistry) -> Ask {
        Ask::new(self.assemble(registry, None), run)
    }

    /// The agent as a tool of its name, which takes a `prompt` and returns the answer.
    ///
    /// A run that calls it is charged for what it uses. The tool is read-only if all of its own are.
    ///
    /// # Errors
    /// It has no model, its name is no tool's name, or its tools or its team cannot be put together.
    pub fn as_tool(&self, registry: &ToolRegistry) -> Result<AnyTool, AgentError> {
        self.delegate(registry, None)?.into_tool().map_err(|error| self.tools_error(error.into()))
    }

    fn delegate(
        &self,
        registry: &ToolRegistry,
        leads_model: Option<&Arc<dyn AnyModel>>,
    ) -> Result<Delegate, AgentError> {
        let (client, registry) = self.assemble(registry, leads_model)?;
        Ok(Delegate {
            name: self.name.clone(),
            description: self.description.clone(),
            client,
            registry,
        })
    }

    fn assemble(
        &self,
        registry: &ToolRegistry,
        leads_model: Option<&Arc<dyn AnyModel>>,
    ) -> Result<(Client, ToolRegistry), AgentError> {
        let model = self.model.as_ref().or(leads_model);
        let model = model.ok_or_else(|| AgentError::NoModel { agent: self.name.clone() })?;
        let mut registry = registry.clone();
        if let Some(handler) = self.handler.clone() {
            registry.wait_for(move |request| handler(request));
        }
        let mut members: Vec<Delegate> = Vec::new();
        for member in &self.team {
            if members.iter().any(|earlier| earlier.name == member.name) {
                let (agent, member) = (self.name.clone(), member.name.clone());
                return Err(AgentError::DuplicateMember { agent, member });
            }
            members.push(member.delegate(&registry, Some(model))?);
        }
        let own = self.own_tools(&registry, members).map_err(|error| self.tools_error(error))?;

        let introduction = || format!("You are the agent `{}`. {}", self.name, self.description);
        let mut client = Client::of(model.clone())
            .with_system_prompt(self.soul.clone().unwrap_or_else(introduction))
            .with_budget(self.budget);
        client.name = Some(self.name.as_str().into());
        client.leads_team = !self.team.is_empty();
        Ok((client, own))
    }

    fn own_tools(
        &self,
        registry: &ToolRegistry,
        members: Vec<Delegate>,
    ) -> Result<ToolRegistry, RegistryError> {
        let mut own = registry.subset(&self.tool_names)?;
        self.tools.iter().try_for_each(|tool| own.register(tool.clone()))?;
        if !members.is_empty() {
            own.register(delegate::task_tool(members)?)?;
        }
        Ok(own)
    }

    fn tools_error(&self, error: RegistryError) -> AgentError {
        AgentError::Tools { agent: self.name.clone(), error }
    }
}

impl fmt::Debug for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Agent")
            .field("name", &self.name)
            .field("tool_names", &self.tool_names)
            .field("tools", &self.tools)
            .field("team", &self.team)
            .finish_non_exhaustive()
    }
}
