//! The flags that name a model, for `ask` and `serve`.

use modis_tools::Dialect;
use modis_tools::agent::{Client, ModelError, Provider};
use modis_tools::toolkit::Toolkit;

// No doc comment: clap would show it as the help of any command that flattens this.
#[derive(Clone, Debug, clap::Args)]
pub(crate) struct ModelArgs {
    /// The model's API: openai-chat, openai-responses, anthropic, gemini or text
    #[arg(long, value_name = "DIALECT", default_value_t = Dialect::OpenAiChat)]
    dialect: Dialect,
    /// The model's name. Its key comes from OPENAI_API_KEY, ANTHROPIC_API_KEY or GEMINI_API_KEY
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Another server than the provider's own, such as http://127.0.0.1:8080
    #[arg(long, value_name = "URL", requires = "model")]
    base_url: Option<String>,
    /// Instructions for the model
    #[arg(long, value_name = "TEXT", requires = "model")]
    system: Option<String>,
}

impl ModelArgs {
    /// A client with the instructions and the toolkit's prompt, if a model was named.
    pub(crate) fn client(&self, toolkit: &Toolkit) -> Result<Option<Client>, ModelError> {
        let Some(model) = &self.model else { return Ok(None) };
        let provider = Provider::new(self.dialect, model);
        let provider = self.base_url.iter().fold(provider, Provider::with_base_url);
        provider.check()?;
        let prompts = self.system.as_deref().into_iter().chain([toolkit.system_prompt()]);
        Ok(Some(prompts.fold(Client::new(provider), Client::with_system_prompt)))
    }
}
