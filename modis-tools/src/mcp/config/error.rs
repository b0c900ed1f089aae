//! What is wrong with a config, and where.

use std::fmt;
use std::path::PathBuf;

/// A whole config cannot be read, or one server's entry in it cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct McpConfigError {
    pub(super) path: Option<PathBuf>,
    pub(super) line: Option<usize>,
    pub(super) server: Option<String>,
    pub(in crate::mcp) reason: String,
}

impl McpConfigError {
    pub(super) fn new(reason: String) -> Self {
        Self { path: None, line: None, server: None, reason }
    }

    /// The line of the fault, counted from 1, if it is in one place.
    pub fn line(&self) -> Option<usize> {
        self.line
    }
}

impl fmt::Display for McpConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.server {
            Some(server) => write!(f, "MCP server `{server}`")?,
            None => f.write_str("MCP config")?,
        }
        self.path.iter().try_for_each(|path| write!(f, " {}", path.display()))?;
        self.line.iter().try_for_each(|line| write!(f, ", line {line}"))?;
        write!(f, ": {}", self.reason)
    }
}
