//! One server's settings.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use url::Url;

use crate::net::Secrets;
use crate::registry::matches;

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
#[derive(Clone)]
pub struct ServerConfig {
    pub(in crate::mcp) endpoint: Endpoint,
    args: Vec<String>,
    env: BTreeMap<String, String>,
    workdir: Option<PathBuf>,
    headers: BTreeMap<String, String>,
    timeout: Option<Duration>,
    allowed: Option<Vec<String>>,
    denied: Vec<String>,
    is_enabled: bool,
    pub(in crate::mcp) is_trusted: bool,
    pub(in crate::mcp) inherits_env: bool,
    pub(in crate::mcp) uses_handshake: bool,
    pub(in crate::mcp) secrets: Secrets,
}

#[derive(Clone)]
pub(in crate::mcp) enum Endpoint {
    Program(String),
    Url(String),
}

impl ServerConfig {
    /// A program to start, which speaks MCP on its stdin and stdout. No shell is involved.
    pub fn stdio(program: impl Into<String>) -> Self {
        Self::new(Endpoint::Program(program.into()))
    }

    /// A server that speaks streamable HTTP at this URL.
    pub fn http(url: impl Into<String>) -> Self {
        let url = url.into();
        let mut server = Self::new(Endpoint::Url(url.clone()));
        note_secrets(&mut server.secrets, "", &url);
        server
    }

    fn new(endpoint: Endpoint) -> Self {
        Self {
            endpoint,
            args: Vec::new(),
            env: BTreeMap::new(),
            workdir: None,
            headers: BTreeMap::new(),
            timeout: None,
            allowed: None,
            denied: Vec::new(),
            is_enabled: true,
            is_trusted: false,
            inherits_env: false,
            uses_handshake: false,
            secrets: Secrets::default(),
        }
    }

    /// Adds arguments for the program.
    #[must_use]
    pub fn with_args(mut self, args: impl IntoIterator<Item = impl Into<String>>) -> Self {
        for arg in args.into_iter().map(Into::into) {
            let flag =
                self.args.last().filter(|last| last.starts_with("--") && !last.contains('='));
            let named = arg.split_once('=').filter(|(name, _)| !name.contains(':'));
            let (name, value) = named.unwrap_or((flag.map_or("", String::as_str), &arg));
            note_secrets(&mut self.secrets, name, value);
            self.args.push(arg);
        }
        self
    }

    /// Sets a variable in the program's environment.
    #[must_use]
    pub fn with_env(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        let (name, value) = (name.into(), value.into());
        note_secrets(&mut self.secrets, &name, &value);
        self.env.insert(name, value);
        self
    }

    /// Gives the program all of our environment. By default it gets only what programs need in
    /// order to run, such as `PATH` and `HOME`, and so none of the host's keys.
    #[must_use]
    pub fn inherit_env(self) -> Self {
        Self { inherits_env: true, ..self }
    }

    /// Sets the program's working directory. The default is ours.
    #[must_use]
    pub fn with_workdir(self, workdir: impl Into<PathBuf>) -> Self {
        Self { workdir: Some(workdir.into()), ..self }
    }

    /// Sends a header with every HTTP request. It never follows a redirect to another origin.
    #[must_use]
    pub fn with_header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        let (name, value) = (name.into(), value.into());
        note_secrets(&mut self.secrets, &name, &value);
        self.headers.insert(name, value);
        self
    }

    /// Limits the time to connect and list the tools, and that of each call. By default the first
    /// is 30 seconds, and calls have the registry's limit.
    #[must_use]
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    /// Takes only the tools that some such pattern matches. A pattern is a name as the server
    /// spells it, in which `*` stands for any text.
    #[must_use]
    pub fn allow_tool(self, pattern: impl Into<String>) -> Self {
        self.allow_tools([pattern.into()])
    }

    /// With no patterns, this leaves no tool.
    pub(super) fn allow_tools(mut self, patterns: impl IntoIterator<Item = String>) -> Self {
        self.allowed.get_or_insert_default().extend(patterns);
        self
    }

    /// Leaves out the tools that this pattern matches, even if they are allowed.
    #[must_use]
    pub fn deny_tool(mut self, pattern: impl Into<String>) -> Self {
        self.denied.push(pattern.into());
        self
    }

    /// Believes the server's `readOnlyHint` and `idempotentHint`. By default neither counts.
    #[must_use]
    pub fn trusted(self) -> Self {
        Self { is_trusted: true, ..self }
    }

    /// Opens with the handshake of the revisions before 2026-07-28. By default the newest is tried
    /// first, which costs ten seconds with an old server that ignores what it does not know.
    #[must_use]
    pub fn with_older_handshake(self) -> Self {
        Self { uses_handshake: true, ..self }
    }

    /// Keeps the server in the config without starting it.
    #[must_use]
    pub fn disabled(self) -> Self {
        Self { is_enabled: false, ..self }
    }

    /// The program, for a server on stdio.
    pub fn program(&self) -> Option<&str> {
        match &self.endpoint {
            Endpoint::Program(program) => Some(program),
            Endpoint::Url(_) => None,
        }
    }

    /// The URL, for a server over HTTP.
    pub fn url(&self) -> Option<&str> {
        match &self.endpoint {
            Endpoint::Program(_) => None,
            Endpoint::Url(url) => Some(url),
        }
    }

    /// The program's arguments.
    pub fn args(&self) -> &[String] {
        &self.args
    }

    /// The variables that are set for the program.
    pub fn env(&self) -> &BTreeMap<String, String> {
        &self.env
    }

    /// The program's working directory, unless it is ours.
    pub fn workdir(&self) -> Option<&Path> {
        self.workdir.as_deref()
    }

    /// The headers of every HTTP request.
    pub fn headers(&self) -> &BTreeMap<String, String> {
        &self.headers
    }

    /// The time limit, if one was set.
    pub fn timeout(&self) -> Option<Duration> {
        self.timeout
    }

    /// Whether the server is to be started.
    pub fn is_enabled(&self) -> bool {
        self.is_enabled
    }

    /// Whether the filters let through the tool that the server calls `name`.
    pub fn takes_tool(&self, name: &str) -> bool {
        let has_match = |patterns: &[String]| patterns.iter().any(|pattern| matches(pattern, name));
        self.allowed.as_deref().is_none_or(has_match) && !has_match(&self.denied)
    }

    /// The filters' patterns that match none of these tools, and so may be misspelled.
    pub(in crate::mcp) fn idle_patterns(&self, tools: &[&str]) -> Vec<&str> {
        let patterns = self.allowed.iter().flatten().chain(&self.denied).map(String::as_str);
        patterns.filter(|pattern| !tools.iter().any(|name| matches(pattern, name))).collect()
    }

    pub(super) fn check(&self) -> Result<(), String> {
        let is_web = |url: Url| ["http", "https"].contains(&url.scheme());
        let fault = match &self.endpoint {
            _ if !self.is_enabled => return Ok(()),
            Endpoint::Url(url) if !Url::parse(url).is_ok_and(is_web) => {
                "`url` must be a whole URL that starts with http:// or https://"
            }
            Endpoint::Program(program) if program.trim().is_empty() => "`command` is empty",
            Endpoint::Program(program) if program.contains(char::is_control) => {
                r"`command` has a control character; in JSON, write each `\` of a path as `\\`"
            }
            _ => return Ok(()),
        };
        Err(fault.to_owned())
    }
}

/// Remembers a value if its name says that it is a credential, and the credentials in a URL.
///
/// Other values, such as a folder, are left alone: hiding them would garble the tools' results.
pub(super) fn note_secrets(secrets: &mut Secrets, name: &str, value: &str) {
    const SIGNS: [&str; 6] = ["key", "token", "secret", "passw", "credential", "cookie"];
    const ENDINGS: [&str; 5] = ["authorization", "auth", "_pat", "_pass", "_pwd"];
    const PLACES: [&str; 5] = ["path", "file", "dir", "url", "id"];
    let name = name.to_ascii_lowercase();
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    if ends_in(&ENDINGS) || SIGNS.iter().any(|sign| name.contains(sign)) && !ends_in(&PLACES) {
        secrets.add(value);
        // A server may echo the token without the `Bearer` before it.
        secrets.add(value.rsplit(' ').next().unwrap_or_default());
    }
    if let Ok(url) = Url::parse(value) {
        secrets.add(url.password().unwrap_or_default());
        url.query_pairs().for_each(|(name, value)| note_secrets(secrets, &name, &value));
    }
}

/// Leaves out all that may hold a secret.
impl fmt::Debug for ServerConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ServerConfig")
            .field("program", &self.program())
            .field("is_enabled", &self.is_enabled)
            .field("is_trusted", &self.is_trusted)
            .finish_non_exhaustive()
    }
}
