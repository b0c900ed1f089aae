//! The path of one call. Each folder imports only those before it.
//!
//! `schema` compiles a tool's JSON Schema into rules, and `strict` reads JSON under them. `data` holds
//! the values that go in and out of a tool, and `session` the conversation that a call belongs to.
//! `arguments` checks and repairs what the model sent, `tool` is the thing called, and `registry`
//! runs it. `support` is what the macros' code calls, and is the root's `__private`.

pub(crate) mod arguments;
pub(crate) mod data;
pub(crate) mod registry;
pub(crate) mod schema;
pub(crate) mod session;
pub(crate) mod strict;
pub(crate) mod tool;
