//! One server's settings.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use url::Url;

use super::OAuth;
use super::entry::is_slip_for;
use crate::io::names::matches;
use crate::io::net::{self, Secrets};
use crate::mcp::client::tool_name;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

/// How to reach one MCP server, and which of its tools to take. Its text is used as it is given:
/// only config files have variables.
///
/// ```
/// use modis_tools::mcp::ServerConfig;
///
/// let files = ServerConfig::stdio("npx")
///     .with_args(["-y", "@modelcontextprotocol/server-filesystem", "/srv/notes"])
///     .allow_tool("read_*");
/// ```
#[derive(Clone, PartialEq, Eq)]
#[must_use]
pub struct ServerConfig {
    pub(in crate::mcp) endpoint: ServerAddress,
    pub(in crate::mcp) args: Vec<String>,
    pub(in crate::mcp) env: BTreeMap<String, String>,
    pub(in crate::mcp) workdir: Option<PathBuf>,
    pub(in crate::mcp) headers: BTreeMap<String, String>,
    pub(in crate::mcp) timeout: Option<Duration>,
    allowed: Option<Vec<String>>,
    denied: Vec<String>,
    pub(super) needing_approval: Vec<String>,
    pub(in crate::mcp) is_enabled: bool,
    pub(in crate::mcp) is_trusted: bool,
    pub(in crate::mcp) inherits_env: bool,
    pub(in crate::mcp) uses_handshake: bool,
    pub(in crate::mcp) gives_instructions: bool,
    pub(super) gives_resources: Option<bool>,
    pub(in crate::mcp) oauth: Option<OAuth>,
    pub(in crate::mcp) secrets: Secrets,
}

#[derive(Clone, PartialEq, Eq)]
pub(in crate::mcp) enum ServerAddress {
    Program(String),
    Http(String),
    Sse(String),
}

impl ServerConfig {
    /// A program to start, which speaks MCP on its stdin and stdout. No shell is involved.
    pub fn stdio(program: impl AsRef<std::path::Path>) -> Self {
        Self::new(ServerAddress::Program(program.as_ref().to_string_lossy().into()))
    }

    /// A server that speaks streamable HTTP at this URL. If it refuses that with 400, 404 or 405,
    /// [`sse`](Self::sse) is tried.
    pub fn http(url: impl Into<String>) -> Self {
        Self::new(ServerAddress::Http(url.into()))
    }

    /// A server that speaks HTTP+SSE, the transport of 2024-11-05, with its event stream at this URL.
    pub fn sse(url: impl Into<String>) -> Self {
        Self::new(ServerAddress::Sse(url.into()))
    }

    fn new(endpoint: ServerAddress) -> Self {
        let mut secrets = Secrets::default();
        if let ServerAddress::Http(url) | ServerAddress::Sse(url) = &endpoint {
            secrets.add_url(url);
        }
        Self {
            endpoint,
            args: Vec::new(),
            env: BTreeMap::new(),
            workdir: None,
            headers: BTreeMap::new(),
            timeout: None,
            allowed: None,
            denied: Vec::new(),
            needing_approval: Vec::new(),
            is_enabled: true,
            is_trusted: false,
            inherits_env: false,
            uses_handshake: false,
            gives_instructions: true,
            gives_resources: None,
            oauth: Some(OAuth::new()),
            secrets,
        }
    }

    /// Adds arguments for the program.
    pub fn with_args(mut self, args: impl IntoIterator<Item = impl Into<String>>) -> Self {
        for arg in args.into_iter().map(Into::into) {
            let flag =
                self.args.last().filter(|last| last.starts_with("--") && !last.contains('='));
            let named = arg.split_once('=').filter(|(name, _)| !name.contains(':'));
            let (name, value) = named.unwrap_or((flag.map_or("", String::as_str), &arg));
            self.secrets.add_setting(name, value);
            self.args.push(arg);
        }
        self
    }

    /// Sets a variable in the program's environment.
    pub fn with_env(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        let (name, value) = (name.into(), value.into());
        self.secrets.add_setting(&name, &value);
        self.env.insert(name, value);
        self
    }

    /// Sets whether the program gets all of our environment. By default it gets only what programs
    /// need in order to run, such as `PATH` and `HOME`, and so none of the host's keys.
    pub fn with_inherited_env(self, inherits_env: bool) -> Self {
        Self { inherits_env, ..self }
    }

    /// Sets the program's working directory. The default is ours.
    pub fn with_workdir(self, workdir: impl Into<PathBuf>) -> Self {
        Self { workdir: Some(workdir.into()), ..self }
    }

    /// Sends a header with every HTTP request. It never follows a redirect to another origin.
    pub fn with_header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        let (name, value) = (name.into(), value.into());
        self.secrets.add_sent(&name, &value);
        self.headers.insert(name, value);
        self
    }

    /// Sets how to sign in, or with `None` that nobody does. A server with an `Authorization` header
    /// of its own uses no OAuth.
    pub fn with_oauth(mut self, oauth: impl Into<Option<OAuth>>) -> Self {
        self.oauth = oauth.into();
        let secret = self.oauth.iter().filter_map(|oauth| oauth.client_secret.as_ref());
        secret.for_each(|secret| self.secrets.add(secret));
        self
    }

    /// Sets whether the server's advice is among the [instructions](crate::mcp::McpTools::instructions)
    /// for the model. By default it is.
    pub fn with_instructions(self, gives_instructions: bool) -> Self {
        Self { gives_instructions, ..self }
    }

    /// Sets whether the model may list and read the server's resources. By default it may, unless
    /// only [some tools](Self::allow_tool) are taken.
    pub fn with_resources(self, gives_resources: bool) -> Self {
        Self { gives_resources: Some(gives_resources), ..self }
    }

    /// Limits the time to connect, that to list the tools, and that of each call. By default the
    /// first two are 30 seconds, and calls have the registry's limit. Past it, the server has failed
    /// or the call is cancelled.
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    /// Takes only the tools that some such pattern matches. A pattern is a name as the server
    /// spells it, in which `*` stands for any text.
    pub fn allow_tool(self, pattern: impl Into<String>) -> Self {
        self.allow_tools([pattern.into()])
    }

    /// With no patterns, this leaves no tool.
    pub(super) fn allow_tools(mut self, patterns: impl IntoIterator<Item = String>) -> Self {
        self.allowed.get_or_insert_default().extend(patterns);
        self
    }

    /// Leaves out the tools that this pattern matches, even if they are allowed. If it matches none,
    /// those that it misses by one letter, or by the prefix `server_`, are left out with a warning.
    pub fn deny_tool(mut self, pattern: impl Into<String>) -> Self {
        self.denied.push(pattern.into());
        self
    }

    /// Sets whether the server's `readOnlyHint` and `idempotentHint` count. By default neither does.
    pub fn with_trust(self, is_trusted: bool) -> Self {
        Self { is_trusted, ..self }
    }

    /// Sets whether to open with the handshake of the revisions before 2026-07-28. By default the
    /// newest is tried first, which costs a fifth of the [time limit](Self::with_timeout), and at
    /// most eight seconds, with an old server that ignores what it does not know.
    pub fn with_older_handshake(self, uses_handshake: bool) -> Self {
        Self { uses_handshake, ..self }
    }

    /// Sets whether the server is started. By default it is; otherwise it only has a status.
    pub fn with_enabled(self, is_enabled: bool) -> Self {
        Self { is_enabled, ..self }
    }

    pub(in crate::mcp) fn time_limit(&self) -> Duration {
        self.timeout.unwrap_or(DEFAULT_TIMEOUT)
    }

    pub(in crate::mcp) fn takes_resources(&self) -> bool {
        let takes_all = self.allowed.as_ref().is_none_or(|all| all.iter().any(|it| it == "*"));
        let guards_all = self.denied.iter().chain(&self.needing_approval).any(|it| it == "*");
        self.gives_resources.unwrap_or(takes_all && !guards_all)
    }

    /// Whether a person must approve each call of the tool that the server calls `name`.
    pub(in crate::mcp) fn asks_before(&self, name: &str) -> bool {
        let plain = &tool_name("", name)[1..];
        self.needing_approval.iter().any(|it| matches(it, name) || matches(it, plain))
    }

    /// Whether the filters let through the tool that the server calls `name`.
    pub(in crate::mcp) fn takes_tool(&self, name: &str) -> bool {
        let has_match = |patterns: &[String]| patterns.iter().any(|pattern| matches(pattern, name));
        self.allowed.as_deref().is_none_or(has_match) && !has_match(&self.denied)
    }

    /// The filters' patterns that match none of these tools, and so may be misspelled.
    pub(in crate::mcp) fn idle_patterns(&self, tools: &[&str]) -> Vec<&str> {
        let patterns = self.allowed.iter().flatten().chain(&self.denied).map(String::as_str);
        patterns.filter(|pattern| !tools.iter().any(|name| matches(pattern, name))).collect()
    }

    /// Whether an idle pattern was meant to deny the tool `name`, which is called `ours` here.
    pub(in crate::mcp) fn means_to_deny(&self, pattern: &str, name: &str, ours: &str) -> bool {
        let head = pattern.strip_suffix('*').filter(|head| head.len() > 4);
        let starts_so = |head| name.char_indices().any(|(at, _)| is_slip_for(&name[..at], head));
        self.denied.iter().any(|denied| denied == pattern)
            && (is_slip_for(pattern, name) || matches(pattern, ours) || head.is_some_and(starts_so))
    }

    pub(super) fn fault(&self) -> Option<&'static str> {
        let is_web = |url: &str| Url::parse(url).is_ok_and(|url| net::is_web(&url));
        Some(match &self.endpoint {
            _ if !self.is_enabled => return None,
            ServerAddress::Http(url) | ServerAddress::Sse(url) if !is_web(url) => {
                "`url` must be a whole URL that starts with http:// or https://"
            }
            ServerAddress::Program(program) if program.trim().is_empty() => "`command` is empty",
            ServerAddress::Program(program) if program.contains(char::is_control) => {
                r"`command` has a control character; in JSON, write each `\` of a path as `\\`"
            }
            _ => self.oauth.as_ref()?.fault()?,
        })
    }
}

/// Leaves out all that may hold a secret.
impl fmt::Debug for ServerConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = f.debug_struct("ServerConfig");
        if let ServerAddress::Program(program) = &self.endpoint {
            shown.field("program", program);
        }
        shown
            .field("is_enabled", &self.is_enabled)
            .field("is_trusted", &self.is_trusted)
            .finish_non_exhaustive()
    }
}
