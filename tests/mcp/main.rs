//! MCP in both directions. `peers` holds the programs that these tests start.

mod access;
mod client;
mod config;
mod conformance;
mod everything;
mod limits;
mod python;
mod server;
mod sse;
mod stdio;
mod support;
#[path = "peers/tools.rs"]
mod tools;
