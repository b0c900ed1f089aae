//! What a tool is, and the values that go in and out of one.
//!
//! A [`Tool`] has a [`ToolDefinition`]. A model's [`ToolCall`] gives it arguments; it returns a
//! [`ToolOutput`] or a [`ToolError`], and the executor makes a [`ToolResult`] of either.
//! [`AnyTool`] holds any tool, [`DynamicTool`] makes one from a closure, and a [`ToolGroup`] is
//! several. An output may hold [`ContentPart`]s, and its JSON is written by `json_writer`. `name` makes
//! portable names and suggests near ones. `wire`, with `arguments_text`, is the MoDIS format.

mod any;
mod arguments_text;
mod call;
mod definition;
mod dynamic;
mod error;
mod group;
mod json_writer;
mod name;
mod output;
mod part;
mod result;
mod wire;

use std::sync::Arc;

pub use self::any::AnyTool;
pub(crate) use self::any::CallFuture;
pub use self::call::ToolCall;
pub use self::definition::{DefinitionError, ToolDefinition};
pub use self::dynamic::DynamicTool;
pub(crate) use self::error::message_with_causes;
pub use self::error::{CallError, ErrorKind, ToolError};
pub use self::group::{SharedGroup, ToolGroup};
#[cfg(feature = "http")]
pub(crate) use self::name::portable;
pub(crate) use self::name::{nearest, suggestion};
pub use self::output::{IntoToolOutput, ToolOutput};
pub use self::part::{ContentPart, PartKind};
pub use self::result::{CallStatus, ToolResult};
use crate::{Arguments, ToolContext};

/// Something that a model can call. [`#[tool]`](macro@crate::tool) implements it for you.
///
/// ```
/// use modis_tools::{Arguments, Tool, ToolContext, ToolDefinition, ToolError, ToolOutput};
///
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct Greeting {
///     /// Whom to greet.
///     name: String,
/// }
///
/// struct Greet(ToolDefinition);
///
/// impl Tool for Greet {
///     fn definition(&self) -> &ToolDefinition {
///         &self.0
///     }
///
///     async fn call(&self, arguments: Arguments<'_>, _: &ToolContext) -> Result<ToolOutput, ToolError> {
///         let Greeting { name } = arguments.parse()?;
///         Ok(ToolOutput::text(format!("Hello, {name}!")))
///     }
/// }
///
/// let greet = Greet(ToolDefinition::for_type::<Greeting>("greet", "Greet someone.")?);
/// # Ok::<(), modis_tools::DefinitionError>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tool",
    note = "for a `#[tool] fn lookup_order`, register the generated `LookupOrderTool`",
    note = "for a `#[tool_group]`, use `include` instead of `register`"
)]
pub trait Tool: Send + Sync + 'static {
    /// `#[tool]` sets this to false for a function that cannot reach its session, which then need
    /// not be shared with it: that is a tenth of a small call's time.
    #[doc(hidden)]
    const USES_SESSION: bool = true;

    /// What the model is told. A registry reads it once, when the tool is registered.
    fn definition(&self) -> &ToolDefinition;

    /// Runs one call. The executor contains panics and enforces the time limit.
    fn call(
        &self,
        arguments: Arguments<'_>,
        context: &ToolContext,
    ) -> impl Future<Output = Result<ToolOutput, ToolError>> + Send;
}

#[diagnostic::do_not_recommend]
impl<T: Tool> Tool for Arc<T> {
    fn definition(&self) -> &ToolDefinition {
        T::definition(self)
    }

    fn call(
        &self,
        arguments: Arguments<'_>,
        context: &ToolContext,
    ) -> impl Future<Output = Result<ToolOutput, ToolError>> + Send {
        T::call(self, arguments, context)
    }
}
