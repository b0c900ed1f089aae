//! Tool definitions in a provider's format.

use serde_json::Value;

use super::schema::{self, AnthropicBudget, Subset, Target, Unfit};
use super::{Dialect, DialectError};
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
        Ok(self.format().wire.tools(entries))
    }

    fn check_count(self, tools: &[ToolDefinition]) -> Result<(), DialectError> {
        let limit = self.format().max_tools.unwrap_or(usize::MAX);
        let Some(first_beyond) = tools.get(limit) else { return Ok(()) };
        let tool = first_beyond.name().to_owned();
        Err(DialectError::TooManyTools { dialect: self, tool, count: tools.len(), limit })
    }

    fn entry(self, tool: &ToolDefinition, budget: &mut AnthropicBudget) -> Result<Value, Unfit> {
        let (ordinary, strict) = self.format().targets;
        let target = if tool.is_strict() { strict } else { ordinary };
        let parameters = schema::rewrite(tool.parameters(), target)?;
        if target == Target::Subset(Subset::AnthropicStrict) {
            budget.spend(&parameters)?;
        }
        Ok(self.format().wire.definition(tool, parameters))
    }
}
