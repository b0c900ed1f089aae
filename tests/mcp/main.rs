//! MCP in both directions. `peers` holds the programs that these tests start.

mod access;
mod client;
mod config;
mod conformance;
mod everything;
mod python;
mod server;
mod stdio;
mod support;
#[path = "peers/tools.rs"]
mod tools;
