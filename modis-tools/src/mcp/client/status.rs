//! How one server is doing.

use std::fmt;

/// One server's state at some moment. It displays as a line for a log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ServerStatus {
    name: String,
    pub(super) state: ServerState,
    pub(super) error: Option<String>,
    pub(super) protocol_version: Option<String>,
    pub(super) instructions: Option<String>,
    pub(super) tool_count: usize,
    pub(super) warnings: Vec<String>,
}

/// Whether a server can be called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ServerState {
    /// It is connected.
    Connected,
    /// The config switches it off.
    Disabled,
    /// Its entry is faulty, or the last attempt to connect failed. Until it has once listed its
    /// tools, it is tried again, after a second at first and then at least once a minute.
    Failed,
    /// It waits for a person to sign in, which its tool `SERVER_sign_in` asks for.
    NeedsSignIn,
    /// It was connected. Unless it was shut down, the next call connects again.
    Stopped,
}

impl ServerStatus {
    pub(super) fn new(name: &str, state: ServerState) -> Self {
        Self {
            name: name.to_owned(),
            state,
            error: None,
            protocol_version: None,
            instructions: None,
            tool_count: 0,
            warnings: Vec::new(),
        }
    }

    pub(super) fn failed(name: &str, error: String) -> Self {
        tracing::warn!(server = name, error, "an MCP server's entry is faulty");
        Self { error: Some(error), ..Self::new(name, ServerState::Failed) }
    }

    /// The server's name in the config.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it can be called.
    pub fn state(&self) -> ServerState {
        self.state
    }

    /// Why it cannot be called.
    pub fn error(&self) -> Option<&str> {
        self.error.as_deref()
    }

    /// The revision that it speaks, such as `2026-07-28`.
    pub fn protocol_version(&self) -> Option<&str> {
        self.protocol_version.as_deref()
    }

    /// Its advice on using its tools, whole. [`McpTools::instructions`](super::McpTools::instructions)
    /// has it in a form for a model.
    pub fn instructions(&self) -> Option<&str> {
        self.instructions.as_deref()
    }

    /// How many of its tools were taken.
    pub fn tool_count(&self) -> usize {
        self.tool_count
    }

    /// The tools that were left out as unusable, and the filters that match nothing.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

impl fmt::Display for ServerStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "MCP server `{}`: ", self.name)?;
        match (self.state, self.tool_count) {
            (ServerState::Connected, 1) => f.write_str("connected, 1 tool")?,
            (ServerState::Connected, count) => write!(f, "connected, {count} tools")?,
            (ServerState::Disabled, _) => f.write_str("disabled")?,
            (ServerState::Failed, _) => write!(f, "failed: {}", self.error().unwrap_or_default())?,
            (ServerState::NeedsSignIn, _) => f.write_str(self.error().unwrap_or_default())?,
            (ServerState::Stopped, _) => f.write_str("stopped")?,
        }
        self.warnings.iter().try_for_each(|warning| write!(f, "; {warning}"))
    }
}
