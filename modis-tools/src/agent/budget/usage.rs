//! What a run has used, and how each provider reports tokens.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Dialect;

/// What a run has used, together with all the sub-agents below it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Usage {
    input_tokens: u64,
    cached_tokens: u64,
    output_tokens: u64,
    pub(super) turns: u64,
    pub(super) tool_calls: u64,
    pub(super) children: u64,
    pub(super) wall_time_ms: u64,
}

impl Usage {
    /// The tokens that models read, cached ones included.
    pub fn input_tokens(&self) -> u64 {
        self.input_tokens
    }

    /// The input tokens that were read from a provider's cache.
    pub fn cached_tokens(&self) -> u64 {
        self.cached_tokens
    }

    /// The tokens that models wrote, their reasoning included.
    pub fn output_tokens(&self) -> u64 {
        self.output_tokens
    }

    /// Input and output tokens together.
    pub fn total_tokens(&self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }

    /// The requests to models, not counting retries.
    pub fn turns(&self) -> u64 {
        self.turns
    }

    /// The tool calls.
    pub fn tool_calls(&self) -> u64 {
        self.tool_calls
    }

    /// The sub-agents that were started.
    pub fn children(&self) -> u64 {
        self.children
    }

    /// How long the run has been running.
    pub fn wall_time(&self) -> Duration {
        Duration::from_millis(self.wall_time_ms)
    }

    /// The tokens that a response reports.
    pub(in crate::agent) fn reported_in(response: &Value, dialect: Dialect) -> Self {
        let usage = &response[if dialect == Dialect::Gemini { "usageMetadata" } else { "usage" }];
        let sum = |keys: &[&str]| {
            keys.iter().filter_map(|key| usage[key].as_u64()).fold(0, u64::saturating_add)
        };
        let cached_in = |details: &str| usage[details]["cached_tokens"].as_u64().unwrap_or(0);
        let (input_tokens, cached_tokens, output_tokens) = match dialect {
            Dialect::OpenAiResponses => {
                (sum(&["input_tokens"]), cached_in("input_tokens_details"), sum(&["output_tokens"]))
            }
            Dialect::Anthropic => (
                sum(&["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"]),
                sum(&["cache_read_input_tokens"]),
                sum(&["output_tokens"]),
            ),
            Dialect::Gemini => (
                sum(&["promptTokenCount", "toolUsePromptTokenCount"]),
                sum(&["cachedContentTokenCount"]),
                sum(&["candidatesTokenCount", "thoughtsTokenCount"]),
            ),
            _ => (
                sum(&["prompt_tokens"]),
                cached_in("prompt_tokens_details"),
                sum(&["completion_tokens"]),
            ),
        };
        Self { input_tokens, cached_tokens, output_tokens, ..Self::default() }
    }

    pub(super) fn add_tokens(&mut self, other: &Self) {
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.cached_tokens = self.cached_tokens.saturating_add(other.cached_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
    }
}
