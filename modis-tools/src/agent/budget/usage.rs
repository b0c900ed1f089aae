//! What a run has used.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::dialect::api::Tokens;

/// What a run has used, together with all the sub-agents below it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Usage {
    input_tokens: u64,
    cached_tokens: u64,
    #[serde(skip_serializing_if = "crate::agent::is_default")]
    cache_write_tokens: u64,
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

    /// The input tokens that were written to a provider's cache, which cost more than others.
    pub fn cache_write_tokens(&self) -> u64 {
        self.cache_write_tokens
    }

    /// The tokens that models wrote, their reasoning included.
    pub fn output_tokens(&self) -> u64 {
        self.output_tokens
    }

    /// Input and output tokens together.
    pub fn total_tokens(&self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }

    /// The requests to models, not counting retries and summaries.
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

    pub(super) fn add_tokens(&mut self, tokens: &Tokens) {
        self.input_tokens = self.input_tokens.saturating_add(tokens.input);
        self.cached_tokens = self.cached_tokens.saturating_add(tokens.cached);
        self.cache_write_tokens = self.cache_write_tokens.saturating_add(tokens.written);
        self.output_tokens = self.output_tokens.saturating_add(tokens.output);
    }
}
