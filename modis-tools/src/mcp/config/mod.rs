//! Which servers to connect to.
//!
//! `file` finds the entries in a text, whichever program it was written for. `entry` reads one
//! into a `server`'s settings, and `oauth_entry` its `oauth`, filling in its `variables`. The
//! document's `permissions` apply to all. An `error` in one entry spares the others.

mod entry;
mod error;
mod file;
mod oauth;
mod oauth_entry;
mod permissions;
mod server;
mod variables;

use std::collections::HashMap;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

pub use self::error::McpConfigError;
pub use self::oauth::OAuth;
pub(super) use self::server::ServerAddress;
pub use self::server::ServerConfig;
use self::variables::{Origin, Variables};
use super::auth::{Store, TokenFolder, TokenStore};
use super::trace::Inject;
use crate::io::names::suggestion;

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
/// assert_eq!(config.server("notes")?, ServerConfig::stdio("notes-server").with_args(["sales"]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct McpConfig {
    entries: Vec<(String, Entry)>,
    variables: HashMap<String, String>,
    token_store: Option<Arc<dyn Store>>,
    pub(super) inject_trace: Option<Inject>,
}

#[derive(Clone)]
enum Entry {
    /// Read on demand, since the host may give variables after loading.
    Written(Value, Arc<Origin>),
    Built(Box<ServerConfig>),
}

impl McpConfig {
    /// No servers.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads a file of Claude Desktop, Claude Code, VS Code, Cursor, opencode or toolnexus.
    #[doc = include_str!("spellings.md")]
    ///
    /// # Errors
    /// It cannot be read, is over 16 MiB, is not JSON (comments and trailing commas aside), or
    /// holds something other than servers.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, McpConfigError> {
        let path = path.as_ref();
        let load = || {
            let text = file::read_text(path).map_err(McpConfigError::new)?;
            Self::from_document(&file::parse(&text)?, Some(path))
        };
        load().map_err(|error| McpConfigError { path: Some(path.to_owned()), ..error })
    }

    /// Reads the text of such a file. Its relative paths start at the current directory.
    ///
    /// # Errors
    /// As [`from_file`](Self::from_file).
    pub fn from_json(text: &str) -> Result<Self, McpConfigError> {
        Self::from_value(&file::parse(text)?)
    }

    /// Reads the same config as a value.
    ///
    /// # Errors
    /// It holds something other than servers.
    pub fn from_value(document: &Value) -> Result<Self, McpConfigError> {
        Self::from_document(document, None)
    }

    /// The same, where relative paths start at the file `path`.
    pub(crate) fn from_document(
        document: &Value,
        path: Option<&Path>,
    ) -> Result<Self, McpConfigError> {
        let origin = Arc::new(Origin::new(document, path));
        let entries = file::entries(document).map_err(McpConfigError::new)?.into_iter();
        let written = |(name, entry): (&String, &Value)| {
            let entry = match file::leaves_out(document, name) {
                true => serde_json::json!({"enabled": false}),
                false => entry.clone(),
            };
            (name.clone(), Entry::Written(entry, origin.clone()))
        };
        Ok(Self { entries: entries.map(written).collect(), ..Self::default() })
    }

    /// Adds a server, in the place of any that has its name.
    pub fn with_server(mut self, name: impl Into<String>, server: ServerConfig) -> Self {
        self.set(name.into(), Entry::Built(Box::new(server)));
        self
    }

    /// Adds another config's servers and variables. Where both have a name, `other`'s counts.
    pub fn merge(mut self, other: Self) -> Self {
        for (name, entry) in other.entries {
            self.set(name, entry);
        }
        self.variables.extend(other.variables);
        self.token_store = other.token_store.or(self.token_store);
        self.inject_trace = other.inject_trace.or(self.inject_trace);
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
    pub fn with_variable(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.variables.insert(name.into(), value.into());
        self
    }

    /// Sets where the tokens of OAuth are kept. The default is [`TokenFolder::default`].
    pub fn with_token_store(self, store: impl TokenStore) -> Self {
        Self { token_store: Some(Arc::new(store)), ..self }
    }

    pub(super) fn token_store(&self) -> Arc<dyn Store> {
        self.token_store.clone().unwrap_or_else(|| Arc::new(TokenFolder::default()))
    }

    /// Has `inject` give each call its `traceparent`, `tracestate` and `baggage`. It runs within the
    /// call's span. Without it, only a call that is itself being served over MCP passes its own on.
    ///
    /// ```text
    /// config.with_trace_context(|carrier| {
    ///     TraceContextPropagator::new().inject_context(&tracing::Span::current().context(), carrier);
    /// })
    /// ```
    pub fn with_trace_context(
        self,
        inject: impl Fn(&mut HashMap<String, String>) + Send + Sync + 'static,
    ) -> Self {
        Self { inject_trace: Some(Arc::new(inject)), ..self }
    }

    /// The names of all servers, those that are disabled or faulty too.
    pub fn names(&self) -> Vec<&str> {
        self.entries.iter().map(|(name, _)| name.as_str()).collect()
    }

    /// One server's settings, with its variables filled in. Of a disabled entry nothing else is read.
    /// To change a server of a file, give the changed settings to [`with_server`](Self::with_server).
    ///
    /// # Errors
    /// There is no such server, its entry is faulty, or a variable is not set.
    pub fn server(&self, name: &str) -> Result<ServerConfig, McpConfigError> {
        let server = match self.entries.iter().find(|(known, _)| known == name) {
            Some((_, Entry::Built(server))) => Ok((**server).clone()),
            Some((_, Entry::Written(written, origin))) => {
                entry::read(written, Variables::new(&self.variables, origin))
                    .map(|server| origin.permissions.apply(name, server))
            }
            None => {
                let advice = suggestion(name, self.names().into_iter());
                Err(format!("the config has no such server.{advice}"))
            }
        };
        let server = server.and_then(|it| it.fault().map_or(Ok(it), |fault| Err(fault.into())));
        server.map_err(|reason| McpConfigError {
            server: Some(name.to_owned()),
            ..McpConfigError::new(reason)
        })
    }
}

/// Shows names only: entries may hold secrets.
impl fmt::Debug for McpConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("McpConfig").field("servers", &self.names()).finish_non_exhaustive()
    }
}
