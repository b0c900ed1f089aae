//! MCP in both directions. `peers` holds the programs that these tests start.

mod access;
mod client;
mod config;
mod conformance;
mod everything;
mod issuers;
mod limits;
mod mending;
mod oauth;
mod offerings;
mod python;
mod recovery;
mod server;
mod sse;
mod stdio;
mod support;
mod tasks;
mod tenants;
#[path = "peers/tools.rs"]
mod tools;
