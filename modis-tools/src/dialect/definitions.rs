//! Tool definitions in a provider's format.

use serde_json::{Value, json};

use super::schema::{self, AnthropicBudget, Subset, Target, Unfit};
use super::{Dialect, DialectError, anthropic, chat, gemini, mcp, responses, text};
use crate::{ToolDefinition, ToolRegistry};

impl ToolRegistry {
    /// Every tool as `dialect` describes it: the value of a request's `tools` field.
    ///
    /// # Errors
    /// As [`Dialect::definitions`].
    pub fn definitions_for(&self, dialect: Dialect) -> Result<Value, DialectError> {
        dialect.definitions(&self.definitions())
    }
}

impl Dialect {
    /// The value of a request's `tools` field, for these tools. For [`Text`](Self::Text) it is a
    /// string to put in the system prompt.
    ///
    /// Tools go by their portable names. Each schema is rewritten to what the provider takes, and a
    /// rule that it does not take moves into the description. The work is not cached, so keep the
    /// value for the turns of a conversation.
    ///
    /// # Errors
    /// If there are too many tools, or the provider cannot be given one's schema. The error names the
    /// tool and the path.
    pub fn definitions(self, tools: &[ToolDefinition]) -> Result<Value, DialectError> {
        self.check_count(tools)?;
        let mut budget = AnthropicBudget::default();
        let entries = tools.iter().map(|tool| {
            self.entry(tool, &mut budget).map_err(|Unfit { path, reason }| {
                let tool = tool.name().to_owned();
                DialectError::Inexpressible { dialect: self, tool, path, reason }
            })
        });
        let entries = entries.collect::<Result<Vec<_>, _>>()?;
        Ok(match self {
            Self::Gemini if !entries.is_empty() => json!([{"functionDeclarations": entries}]),
            Self::Text => text::prompt(&entries).into(),
            _ => entries.into(),
        })
    }

    fn check_count(self, tools: &[ToolDefinition]) -> Result<(), DialectError> {
        let limit = match self {
            Self::OpenAiChat => 128,
            Self::Gemini => 512,
            _ => return Ok(()),
        };
        let Some(first_beyond) = tools.get(limit) else { return Ok(()) };
        let tool = first_beyond.name().to_owned();
        Err(DialectError::TooManyTools { dialect: self, tool, count: tools.len(), limit })
    }

    fn entry(self, tool: &ToolDefinition, budget: &mut AnthropicBudget) -> Result<Value, Unfit> {
        let target = self.target(tool);
        let parameters = schema::rewrite(tool.parameters(), target)?;
        if target == Target::Subset(Subset::AnthropicStrict) {
            budget.spend(&parameters)?;
        }
        Ok(match self {
            Self::OpenAiChat => chat::definition(tool, parameters),
            Self::OpenAiResponses => responses::definition(tool, parameters),
            Self::Anthropic => anthropic::definition(tool, parameters),
            Self::Gemini => gemini::definition(tool, parameters),
            Self::Mcp => mcp::definition(tool, parameters),
            Self::Text => named(tool, "parameters", parameters),
        })
    }

    fn target(self, tool: &ToolDefinition) -> Target {
        match (self, tool.is_strict()) {
            (Self::OpenAiChat | Self::OpenAiResponses, true) => {
                Target::Subset(Subset::OpenAiStrict)
            }
            (Self::Anthropic, true) => Target::Subset(Subset::AnthropicStrict),
            (Self::Anthropic, false) => Target::Anthropic,
            (Self::Gemini, _) => Target::Subset(Subset::Gemini),
            _ => Target::General,
        }
    }
}

/// What all formats share: a name, a description, and a schema under the format's own `key`.
pub(super) fn named(tool: &ToolDefinition, key: &str, parameters: Value) -> Value {
    let mut entry = json!({"name": tool.portable_name()});
    if !tool.description().is_empty() {
        entry["description"] = tool.description().into();
    }
    entry[key] = parameters;
    entry
}
