//! Another agent as a tool.
//!
//! [`RemoteAgent`] reads the agent's `card`, and makes a `tool` of it. Each call is an `exchange` of
//! requests over a `link`, whose `outcome` is an output, an error or a suspension.

mod card;
mod exchange;
mod link;
mod outcome;
mod tool;

use std::fmt;
use std::time::Duration;

use url::Url;

use self::card::Card;
use self::exchange::Peer;
use self::link::Link;
use self::tool::RemoteTool;
use crate::AnyTool;
use crate::io::net::is_web;

/// How to reach an A2A 1.0 agent. [`connect`](Self::connect) gives a tool that sends it a message
/// and returns its answer.
///
/// The agent's questions suspend the call, and cancelling the call cancels the agent's task.
///
/// A message that meets a closed port, 429 or 503 is offered four times. The task is polled, after
/// 25 ms at first, and a poll that cannot reach the agent is repeated until the timeout. Redirects to
/// another origin are not followed. A name and description from the card are cut at 64 and 2,000
/// characters.
#[derive(Clone)]
#[must_use = "nothing happens until `connect`"]
pub struct RemoteAgent {
    url: String,
    pub(crate) name: Option<String>,
    headers: Vec<(String, String)>,
    origins: Vec<String>,
    timeout: Duration,
    poll_interval: Duration,
}

/// A remote agent could not be made a tool.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RemoteError {
    /// A URL, a header or the tool's name is not valid.
    #[error("cannot set up a remote agent: {reason}")]
    #[non_exhaustive]
    Settings {
        /// Which, and why not.
        reason: String,
    },
    /// The card could not be fetched, or is none.
    #[error("cannot read the agent card at {url}: {reason}")]
    #[non_exhaustive]
    Card {
        /// The card's URL, without any query or password.
        url: String,
        /// Why not.
        reason: String,
    },
    /// The agent speaks another version of A2A, or not over JSON-RPC.
    #[error(
        "the agent at {url} offers only {offered}, and modis-tools speaks A2A 1.0 over JSONRPC"
    )]
    #[non_exhaustive]
    Unsupported {
        /// The card's URL, without any query or password.
        url: String,
        /// What it speaks.
        offered: String,
    },
}

impl RemoteAgent {
    /// The agent whose card is at `url`, or at `/.well-known/agent-card.json` under it, or whose
    /// JSON-RPC endpoint is `url` by the card at the root of that origin.
    pub fn new(url: impl Into<String>) -> Self {
        Self {
            url: url.into(),
            name: None,
            headers: Vec::new(),
            origins: Vec::new(),
            timeout: Duration::from_secs(300),
            poll_interval: Duration::from_secs(1),
        }
    }

    /// Sets the tool's name. By default it is made from the name on the card.
    pub fn with_name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Adds a header, in whose value `${NAME}` stands for an environment variable.
    ///
    /// Headers go only to the origin of the card's URL, wherever the card or a redirect points.
    pub fn with_header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Lets the headers go to this origin too, such as `https://api.example.com`, if the card points there.
    pub fn allow_origin(mut self, origin: impl Into<String>) -> Self {
        self.origins.push(origin.into());
        self
    }

    /// Sets the time limit of a call. The default is five minutes. Beyond it, the task is cancelled.
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Sets the longest pause between two looks at a task, from 10 ms to an hour. The default is a second.
    pub fn with_poll_interval(self, interval: Duration) -> Self {
        let poll_interval = interval.clamp(Duration::from_millis(10), Duration::from_secs(3600));
        Self { poll_interval, ..self }
    }

    /// Reads the agent's card, and gives a tool to [register](crate::ToolRegistry::register).
    ///
    /// # Errors
    /// A setting is not valid, the card cannot be read, or the agent does not speak A2A 1.0 over JSON-RPC.
    /// The error then names what it offers, such as A2A 0.3, gRPC or HTTP+JSON.
    pub async fn connect(self) -> Result<AnyTool, RemoteError> {
        let url = parse_url(&self.url)?;
        let mut origins = vec![url.origin()];
        for origin in &self.origins {
            origins.push(parse_url(origin)?.origin());
        }
        let link = Link::new(&self.headers, origins).map_err(invalid)?;
        let card = Card::fetch(&link, url).await?;
        let name = self.name.clone().unwrap_or_else(|| card.tool_name());
        let description = card.tool_description();
        let (Card { endpoint, tenant, .. }, Self { timeout, poll_interval, .. }) = (card, self);
        let peer = Peer { link, endpoint, tenant, timeout, poll_interval };
        let tool = RemoteTool::new(name, description, peer);
        tool.map(AnyTool::new).map_err(|error| invalid(error.to_string()))
    }
}

fn invalid(reason: impl Into<String>) -> RemoteError {
    RemoteError::Settings { reason: reason.into() }
}

/// The error leaves out the URL, which may hold a key.
fn parse_url(text: &str) -> Result<Url, RemoteError> {
    let url = Url::parse(text).ok().filter(is_web);
    url.ok_or_else(|| invalid("its address must be an http:// or https:// URL"))
}

/// Leaves out the URL and the headers.
impl fmt::Debug for RemoteAgent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RemoteAgent").field("name", &self.name).finish_non_exhaustive()
    }
}
