//! What a run may use, and what it has used.
//!
//! A [`Budget`] sets [`Limit`]s on a run's [`Usage`]. While it runs, its `account` holds both, and
//! passes each charge on to the accounts of the runs above it.

mod account;
mod usage;

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub(super) use self::account::Account;
pub use self::usage::Usage;

/// The most that a run may use, together with all the sub-agents below it.
///
/// A resumed run goes on counting where it stopped. A follow-up starts afresh.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Budget {
    turns: u64,
    tokens: u64,
    tool_calls: u64,
    wall_time: Option<Duration>,
    children: u64,
    concurrent: u32,
    depth: u32,
}

impl Budget {
    /// 30 turns, 8 sub-agents at once and 3 levels of them, with no other limit.
    pub const fn new() -> Self {
        Self {
            turns: 30,
            tokens: u64::MAX,
            tool_calls: u64::MAX,
            wall_time: None,
            children: u64::MAX,
            concurrent: 8,
            depth: 3,
        }
    }

    /// Sets the most requests to models, not counting retries. The last reply's calls still run, and
    /// then the run is incomplete. The default is 30.
    pub const fn with_max_turns(self, turns: u64) -> Self {
        Self { turns, ..self }
    }

    /// Sets the input and output tokens after which no further request is made. Tokens are known only
    /// from a reply, so the requests in flight can go beyond it. Under this limit, a reply that reports
    /// no usage is charged an estimate. By default there is no limit.
    pub const fn with_max_tokens(self, tokens: u64) -> Self {
        Self { tokens, ..self }
    }

    /// Sets the most tool calls. A further one is not started, and the run is incomplete. By default
    /// there is no limit.
    pub const fn with_max_tool_calls(self, tool_calls: u64) -> Self {
        Self { tool_calls, ..self }
    }

    /// Sets the time after which the request and the tools are cancelled, and the run is incomplete.
    /// The time between a run's stopping and its resuming is free. By default there is no limit.
    pub const fn with_max_wall_time(self, time: Duration) -> Self {
        Self { wall_time: Some(time), ..self }
    }

    /// Sets the most sub-agents that are started in all. A further delegation fails, and the model
    /// is told why. By default there is no limit.
    pub const fn with_max_children(self, children: u64) -> Self {
        Self { children, ..self }
    }

    /// Sets the most sub-agents at work at once; the others wait. One that is waiting for its own
    /// sub-agents does not count. The default is 8, and the value is kept within 1 to 65,535.
    pub fn with_max_concurrent(self, agents: u32) -> Self {
        Self { concurrent: agents.clamp(1, u16::MAX.into()), ..self }
    }

    /// Sets the most levels of sub-agents below this run. A deeper delegation fails, and the model
    /// is told why. The default is 3.
    pub const fn with_max_depth(self, levels: u32) -> Self {
        Self { depth: levels, ..self }
    }
}

impl Default for Budget {
    fn default() -> Self {
        Self::new()
    }
}

/// What ended a run, or kept a sub-agent from starting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Limit {
    /// [`Budget::with_max_turns`].
    Turns,
    /// [`Budget::with_max_tokens`].
    Tokens,
    /// [`Budget::with_max_tool_calls`].
    ToolCalls,
    /// [`Budget::with_max_wall_time`].
    WallTime,
    /// [`Budget::with_max_children`].
    Children,
    /// [`Budget::with_max_depth`].
    Depth,
    /// The provider cut the answer off, at its output limit or by a filter, or the model refused.
    /// [`Run::stop_reason`](super::Run::stop_reason) says which.
    Output,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Turns => "the limit on turns",
            Self::Tokens => "the limit on tokens",
            Self::ToolCalls => "the limit on tool calls",
            Self::WallTime => "the limit on wall time",
            Self::Children => "the limit on sub-agents",
            Self::Depth => "the limit on the depth of sub-agents",
            Self::Output => "the provider's length limit or content filter",
        })
    }
}
