//! Which servers to connect to.
//!
//! `file` finds the entries in a document, whichever program it was written for. `entry` reads one
//! into a [`ServerConfig`], filling in its `variables`. A fault in a whole document is a
//! [`ConfigError`]; a fault in one entry is an [`EntryError`], and spares the others.

mod entry;
mod file;
mod server;
mod variables;

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

pub(super) use self::server::Endpoint;
pub use self::server::ServerConfig;
use self::variables::{Origin, Variables};

/// A set of MCP servers, from config files or from code.
///
/// ```
/// use modis_tools::mcp::{McpConfig, ServerConfig};
///
/// let config = McpConfig::from_json(
///     r#"{"mcpServers": {"notes": {"command": "notes-server", "args": ["${input:team}"]}}}"#,
/// )?
/// .with_variable("input:team", "sales")
/// .with_server("wiki", ServerConfig::http("https://wiki.example.com/mcp"));
///
/// assert_eq!(config.server("notes")?.args(), ["sales"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Default)]
pub struct McpConfig {
    entries: Vec<(String, Entry)>,
    variables: HashMap<String, String>,
    trusted: Vec<String>,
}

#[derive(Clone)]
enum Entry {
    /// Read on demand, since the host may give variables after loading.
    Written(Value, Arc<Origin>),
    Built(Box<ServerConfig>),
}

/// A whole config cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct ConfigError {
    path: Option<PathBuf>,
    line: Option<usize>,
    reason: String,
}

/// One server's entry cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("MCP server `{server}`: {reason}")]
pub struct EntryError {
    server: String,
    pub(super) reason: String,
}

impl McpConfig {
    /// No servers.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads a file of Claude Desktop, Claude Code, VS Code, Cursor, opencode or toolnexus.
    ///
    /// # Errors
    /// It cannot be read, is over 16 MiB, is not JSON (comments and trailing commas aside), or
    /// holds something other than servers.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, ConfigError> {
        let path = path.as_ref();
        let load = || {
            let text = file::read_text(path).map_err(ConfigError::new)?;
            Self::from_document(&file::parse(&text)?, Some(path))
        };
        load().map_err(|error| ConfigError { path: Some(path.to_owned()), ..error })
    }

    /// Reads the text of such a file. Its relative paths start at the current directory.
    ///
    /// # Errors
    /// As [`from_file`](Self::from_file).
    pub fn from_json(text: &str) -> Result<Self, ConfigError> {
        Self::from_value(&file::parse(text)?)
    }

    /// Reads the same config as a value.
    ///
    /// # Errors
    /// It holds something other than servers.
    pub fn from_value(document: &Value) -> Result<Self, ConfigError> {
        Self::from_document(document, None)
    }

    fn from_document(document: &Value, path: Option<&Path>) -> Result<Self, ConfigError> {
        let origin = Arc::new(Origin::new(document, path));
        let entries = file::entries(document).map_err(ConfigError::new)?.into_iter();
        let written = |(name, entry): (&String, &Value)| {
            (name.clone(), Entry::Written(entry.clone(), origin.clone()))
        };
        Ok(Self { entries: entries.map(written).collect(), ..Self::default() })
    }

    /// Adds a server, in the place of any that has its name.
    #[must_use]
    pub fn with_server(mut self, name: impl Into<String>, server: ServerConfig) -> Self {
        self.set(name.into(), Entry::Built(Box::new(server)));
        self
    }

    /// Adds another config's servers and variables. Where both have a name, `other`'s counts.
    #[must_use]
    pub fn merge(mut self, other: Self) -> Self {
        for (name, entry) in other.entries {
            // Trust was given to the server that had the name.
            self.trusted.retain(|trusted| *trusted != name);
            self.set(name, entry);
        }
        self.variables.extend(other.variables);
        self.trusted.extend(other.trusted);
        self
    }

    fn set(&mut self, name: String, entry: Entry) {
        match self.entries.iter_mut().find(|(known, _)| *known == name) {
            Some((_, old)) => *old = entry,
            None => self.entries.push((name, entry)),
        }
    }

    /// Gives a variable such as `API_KEY`, `input:team` or `workspaceFolder` its value, ahead of
    /// the environment.
    #[must_use]
    pub fn with_variable(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.variables.insert(name.into(), value.into());
        self
    }

    /// Marks the server of this name as [trusted](ServerConfig::trusted).
    #[must_use]
    pub fn trust(mut self, name: impl Into<String>) -> Self {
        self.trusted.push(name.into());
        self
    }

    /// The names of all servers, those that are disabled or faulty too.
    pub fn names(&self) -> Vec<&str> {
        self.entries.iter().map(|(name, _)| name.as_str()).collect()
    }

    /// One server's settings, with its variables filled in. Of a disabled entry nothing else is read.
    ///
    /// # Errors
    /// There is no such server, its entry is faulty, or a variable is not set.
    pub fn server(&self, name: &str) -> Result<ServerConfig, EntryError> {
        let server = match self.entries.iter().find(|(known, _)| known == name) {
            Some((_, Entry::Built(server))) => Ok((**server).clone()),
            Some((_, Entry::Written(written, origin))) => {
                entry::read(written, Variables::new(&self.variables, origin))
            }
            None => Err("the config has no such server".to_owned()),
        };
        let server = server.and_then(|server| server.check().map(|()| server));
        let server = server.map_err(|reason| EntryError { server: name.to_owned(), reason })?;
        Ok(if self.trusted.iter().any(|trusted| trusted == name) {
            server.trusted()
        } else {
            server
        })
    }
}

/// Shows names only: entries may hold secrets.
impl fmt::Debug for McpConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("McpConfig").field("servers", &self.names()).finish_non_exhaustive()
    }
}

impl ConfigError {
    fn new(reason: String) -> Self {
        Self { path: None, line: None, reason }
    }

    /// The line of the fault, counted from 1, if it is in one place.
    pub fn line(&self) -> Option<usize> {
        self.line
    }
}

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("MCP config")?;
        self.path.iter().try_for_each(|path| write!(f, " {}", path.display()))?;
        self.line.iter().try_for_each(|line| write!(f, ", line {line}"))?;
        write!(f, ": {}", self.reason)
    }
}
