//! The servers' prompts, which are for the host to offer to its user.

use serde_json::{Value, json};

use super::exchange::Exchange;
use super::pages::PROMPTS;
use super::{McpError, McpTools, output};
use crate::{ContentPart, ToolContext};

/// A prompt that a server offers.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Prompt {
    /// The name to [ask for](McpTools::prompt) it by.
    pub name: String,
    /// What it is for. It may be empty.
    pub description: String,
    /// What is filled into it.
    pub arguments: Vec<PromptArgument>,
}

/// A text that is filled into a [`Prompt`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PromptArgument {
    /// Its name.
    pub name: String,
    /// What it is for. It may be empty.
    pub description: String,
    /// Whether it must be given.
    pub is_required: bool,
}

/// One message of a prompt that has been filled in.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PromptMessage {
    /// `user` or `assistant`.
    pub role: String,
    /// Its text, with that of embedded resources.
    pub text: String,
    /// Its images, sounds and files.
    pub parts: Vec<ContentPart>,
}

fn text(holder: &Value, key: &str) -> String {
    holder[key].as_str().unwrap_or_default().to_owned()
}

fn each<T>(list: &Value, read: impl Fn(&Value) -> T) -> Vec<T> {
    list.as_array().into_iter().flatten().map(read).collect()
}

impl McpTools {
    /// The prompts that a server offers now.
    ///
    /// # Errors
    /// There is no such server, or it cannot be reached.
    pub async fn prompts(&self, server: &str) -> Result<Vec<Prompt>, McpError> {
        let pages = self.remote(server)?.list(&PROMPTS).await;
        let pages = pages.map_err(|reason| McpError::new(server, &reason))?;
        let argument = |entry: &Value| PromptArgument {
            name: text(entry, "name"),
            description: text(entry, "description"),
            is_required: entry["required"] == true,
        };
        let prompt = |entry: &Value| Prompt {
            name: text(entry, "name"),
            description: text(entry, "description"),
            arguments: each(&entry["arguments"], argument),
        };
        Ok(pages.entries.iter().map(prompt).collect())
    }

    /// A server's prompt, with these names and values filled in.
    ///
    /// # Errors
    /// There is no such server, it cannot be reached, it refuses, or it wants a person's answer.
    pub async fn prompt(
        &self,
        server: &str,
        name: &str,
        arguments: &[(&str, &str)],
    ) -> Result<Vec<PromptMessage>, McpError> {
        let (remote, context) = (self.remote(server)?, ToolContext::default());
        let params =
            json!({"name": name, "arguments": Value::from_iter(arguments.iter().copied())});
        let exchange = Exchange::reading(remote, &context, "prompts/get", params);
        let result = exchange.run_within(remote.route.config.time_limit()).await;
        let result = result.map_err(|error| McpError(error.to_string()))?;
        Ok(each(&result["messages"], |message| {
            let (texts, parts) = output::blocks(message["content"].clone(), &remote.secrets());
            PromptMessage { role: text(message, "role"), text: texts.join("\n"), parts }
        }))
    }
}
