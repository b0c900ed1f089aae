//! The values that go in and out of a tool.
//!
//! A tool has a [`ToolDefinition`], and a model sends it a [`ToolCall`]. It returns a [`ToolOutput`] or
//! a [`ToolError`]. An output may hold [`ContentPart`]s, and its JSON is written by `json_writer`.
//! `name` makes portable names, and `redact` keeps credentials out of errors.

mod call;
mod definition;
mod error;
mod json_writer;
mod name;
mod output;
mod part;
mod redact;

pub use self::call::ToolCall;
pub(crate) use self::call::has_scalar;
pub use self::definition::{DefinitionError, ToolDefinition};
pub(crate) use self::definition::{Reach, TypeTrial};
pub(crate) use self::error::Label;
pub use self::error::{CallError, ErrorKind, ToolError};
pub(crate) use self::json_writer::to_string as json_text;
pub(crate) use self::name::portable;
pub use self::output::{IntoToolOutput, ToolOutput};
pub use self::part::{ContentPart, PartKind};
