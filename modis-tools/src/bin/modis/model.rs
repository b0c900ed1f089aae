//! The flags that name a model, for `ask` and `serve`.

use std::sync::OnceLock;

use modis_tools::Dialect;
use modis_tools::agent::{Client, ModelError, NextTurn, Provider};
use modis_tools::mcp::{McpTools, ServerState};
use modis_tools::toolkit::Toolkit;

// No doc comment: clap would show it as the help of any command that flattens this.
#[derive(Clone, Debug, clap::Args)]
pub(crate) struct ModelArgs {
    /// The model's API: openai-chat, openai-responses, anthropic, gemini or text
    /// [default: a stored conversation's own, openai-responses at OpenAI, otherwise openai-chat]
    #[arg(long, value_name = "DIALECT")]
    dialect: Option<Dialect>,
    /// The model's name. Its key comes from OPENAI_API_KEY, ANTHROPIC_API_KEY or GEMINI_API_KEY
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Another server than the provider's own, such as http://127.0.0.1:8080
    #[arg(long, value_name = "URL", requires = "model")]
    base_url: Option<String>,
    /// How many tokens the model can read [default: learnt from its server's refusal]
    #[arg(long, value_name = "TOKENS", requires = "model", value_parser = clap::value_parser!(u64).range(1..))]
    context_window: Option<u64>,
    /// Instructions for the model
    #[arg(long, value_name = "TEXT", requires = "model")]
    system: Option<String>,
}

impl ModelArgs {
    /// A client with the instructions and the toolkit's prompt, if a model was named.
    pub(crate) fn client(&self, toolkit: &Toolkit) -> Result<Option<Client>, ModelError> {
        let Some(model) = &self.model else { return Ok(None) };
        let provider =
            self.dialect.map_or_else(|| Provider::for_model(model), |it| Provider::new(it, model));
        let provider =
            self.context_window.into_iter().fold(provider, Provider::with_context_window);
        let provider = self.base_url.iter().fold(provider, Provider::with_base_url);
        provider.check()?;
        let prompts = self.system.clone().into_iter().chain([toolkit.system_prompt()]);
        Ok(Some(prompts.fold(Client::new(provider), Client::with_system_prompt)))
    }
}

/// The servers' instructions as a conversation first had them, so that its prompt cache holds.
#[derive(Default)]
struct Instructions(OnceLock<String>);

/// Gives each new conversation the instructions of the servers that have connected by then.
pub(crate) fn following(client: Client, servers: &McpTools) -> Client {
    let is_awaited = |state| matches!(state, ServerState::Failed | ServerState::NeedsSignIn);
    // A hook costs a copy of the messages at each turn.
    if !servers.statuses().iter().any(|server| is_awaited(server.state())) {
        return client;
    }
    let servers = servers.clone();
    client.before_turn(move |turn| {
        let kept = turn.session().state::<Instructions>();
        let instructions = kept.0.get_or_init(|| servers.instructions());
        // Those from the start end the prompt, under the same preface.
        let prompt = instructions.lines().next().map(|preface| {
            let own = turn.system_prompt().and_then(|prompt| prompt.split(preface).next());
            format!("{}\n\n{instructions}", own.unwrap_or_default().trim_end())
        });
        std::future::ready(prompt.into_iter().fold(turn, NextTurn::with_system_prompt))
    })
}
