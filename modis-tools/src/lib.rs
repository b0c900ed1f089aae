//! Give language models tools.
//!
//! Put [`#[tool]`](macro@tool) on a documented function, register the struct that it generates,
//! hand the definitions to a provider, and execute whatever the model sends back.
//!
//! ```
//! use modis_tools::{ToolCall, ToolRegistry, tool};
//!
//! /// Repeat a word.
//! #[tool(read_only)]
//! fn repeat(
//!     /// The word.
//!     word: &str,
//!     /// How many times.
//!     #[arg(default = 2, max = 5)]
//!     times: usize,
//! ) -> String {
//!     word.repeat(times)
//! }
//!
//! let mut registry = ToolRegistry::new();
//! registry.register(RepeatTool)?;
//!
//! let call = ToolCall::new("call_1", "repeat", r#"{"word": "ha", "times": 3}"#);
//! assert_eq!(registry.execute_tool_call_blocking(&call).content(), "hahaha");
//! # Ok::<(), modis_tools::RegistryError>(())
//! ```
//!
//! Everything that a model can call is a [`Tool`], and every call takes one path: a [`ToolCall`]
//! goes to the [`ToolRegistry`], its [`Arguments`] are checked and repaired, hooks have their say,
//! the tool runs with a [`ToolContext`] in its [`Session`], and one [`ToolResult`] comes back.
#![warn(missing_docs)]

// The macros name this crate `::modis_tools`, in its own builtins too.
extern crate self as modis_tools;

mod call;
mod dialect;
mod io;

#[cfg(feature = "a2a")]
pub mod a2a;
#[cfg(feature = "agent")]
pub mod agent;
pub mod builtins;
#[cfg(feature = "files")]
pub mod files;
#[cfg(feature = "http")]
pub mod http;
#[cfg(feature = "mcp")]
pub mod mcp;
#[cfg(feature = "media")]
pub mod media;
#[cfg(feature = "process")]
pub mod process;
#[cfg(any(feature = "a2a", feature = "mcp"))]
pub mod server;
#[cfg(feature = "skills")]
pub mod skills;
#[cfg(feature = "a2a")]
pub mod store;
#[cfg(feature = "toolkit")]
pub mod toolkit;
#[cfg(feature = "web")]
pub mod web;

#[doc(hidden)]
#[path = "call/support/mod.rs"]
pub mod __private;

#[doc = include_str!("call/support/tool.md")]
pub use modis_tools_macros::tool;
#[doc = include_str!("call/support/tool_group.md")]
pub use modis_tools_macros::tool_group;
pub use {schemars, serde_json};

pub use crate::call::arguments::{Arguments, OwnedArguments};
pub use crate::call::data::{
    CallError, ContentPart, DefinitionError, ErrorKind, IntoToolOutput, PartKind, ToolCall,
    ToolDefinition, ToolError, ToolOutput,
};
pub use crate::call::registry::{
    BatchError, CheckedCall, Decision, LiveTools, Next, Order, RegistryError, ToolRegistry,
};
pub use crate::call::session::{
    Answer, Pending, Progress, Refusal, Request, Session, StateError, Suspended, ToolContext,
};
pub use crate::call::tool::{AnyTool, CallStatus, DynamicTool, Tool, ToolGroup, ToolResult};
pub use crate::dialect::{Dialect, DialectError, Reply};
