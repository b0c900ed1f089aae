//! A2A 1.0 over JSON-RPC: serving an agent, and calling other agents as tools.
//!
//! [`A2aServer`] serves a [client](crate::agent::Client) and its tools, and keeps its tasks in a
//! [store](crate::store). [`RemoteAgent`] makes a tool of another agent.
//!
//! ```no_run
//! use modis_tools::a2a::{A2aServer, RemoteAgent};
//! use modis_tools::{ToolRegistry, agent::Client, server::Access};
//!
//! # async fn run(client: Client) -> Result<(), Box<dyn std::error::Error>> {
//! let mut registry = ToolRegistry::new();
//! registry.register(RemoteAgent::new("https://billing.example.com").connect().await?)?;
//!
//! let server = A2aServer::new(client, registry).serve("127.0.0.1:8080", &Access::new()).await?;
//! server.run_until_interrupted().await;
//! # Ok(()) }
//! ```
//!
//! Inside, `serve` speaks HTTP, `work` runs the tasks and `remote` is the client. `questions` says how
//! a suspension and its answer travel, for both ends.

mod questions;
mod remote;
mod serve;
mod work;

pub use self::remote::{RemoteAgent, RemoteError};
pub use self::serve::{A2aServer, A2aService};
pub use self::work::TaskEvent;

const CARD_PATH: &str = "/.well-known/agent-card.json";

/// Whether a protocol version is 1.0. Patch numbers do not count.
fn is_our_version(version: &str) -> bool {
    matches!(version.trim(), "1" | "1.0") || version.trim().starts_with("1.0.")
}

/// A request or a response. Windows programs put a byte order mark before it.
fn parse_json(bytes: &[u8]) -> serde_json::Result<serde_json::Value> {
    serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))
}

/// What a part says: its text, or its data as JSON. `None` for a file.
fn text_of(part: &a2a::Part) -> Option<String> {
    match &part.content {
        a2a::PartContent::Text(text) => Some(text.clone()),
        a2a::PartContent::Data(data) => Some(data.to_string()),
        a2a::PartContent::Raw(_) | a2a::PartContent::Url(_) => None,
    }
}

fn data_of(part: &a2a::Part) -> Option<&serde_json::Value> {
    match &part.content {
        a2a::PartContent::Data(data) => Some(data),
        _ => None,
    }
}
