//! Ready-made tools, each behind the Cargo feature of its engine.

// A module holds the group or tool of its name. Three hold what several share: `commands` the way
// to the process runner, `file_calls` the way to the file engine, and `attachment` the result for a
// file that is not text.
#[cfg(any(feature = "files", feature = "skills"))]
mod attachment;
#[cfg(feature = "browser")]
mod browser;
#[cfg(feature = "files")]
mod coding;
#[cfg(feature = "process")]
mod commands;
#[cfg(feature = "files")]
mod file_calls;
#[cfg(feature = "files")]
mod file_search;
#[cfg(feature = "process")]
mod python;
#[cfg(feature = "research")]
mod research;
#[cfg(feature = "script")]
pub(crate) mod script;
#[cfg(feature = "process")]
mod shell;
#[cfg(feature = "skills")]
mod skills;
#[cfg(feature = "tool_search")]
mod tool_search;
#[cfg(feature = "web")]
mod web;
#[cfg(feature = "web")]
mod webfetch;

#[cfg(feature = "browser")]
pub use self::browser::*;
#[cfg(feature = "research")]
pub use self::research::*;
#[cfg(feature = "script")]
pub use self::script::{ScriptGroup, enable_scripts, script_group};
#[cfg(feature = "skills")]
pub use self::skills::*;
#[cfg(feature = "embeddings")]
pub use self::tool_search::OpenAiEmbedder;
#[cfg(feature = "tool_search")]
pub use self::tool_search::{EmbedError, Embedder, ToolSearch};
#[cfg(feature = "files")]
pub use self::{coding::*, file_search::*};
#[cfg(feature = "process")]
pub use self::{python::*, shell::*};
#[cfg(feature = "web")]
pub use self::{web::*, webfetch::*};
