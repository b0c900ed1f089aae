//! What a tool is, and what a call of one comes to.
//!
//! [`AnyTool`] holds any [`Tool`], [`DynamicTool`] makes one from a closure, and a [`ToolGroup`] is
//! several. The executor makes a [`ToolResult`] of whatever a tool returns. `wire`, with
//! `arguments_text`, is the MoDIS format.

mod any;
mod arguments_text;
mod dynamic;
mod group;
mod result;
mod wire;

use std::sync::Arc;

pub use self::any::AnyTool;
pub(crate) use self::any::CallFuture;
pub use self::dynamic::DynamicTool;
pub use self::group::{GiveEachFurtherToolGroupAName, ToolGroup};
pub use self::result::{CallStatus, ToolResult};
use crate::{Arguments, ToolContext, ToolDefinition, ToolError, ToolOutput};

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
    /// not be shared with it: sharing it slows a small call.
    #[doc(hidden)]
    const USES_SESSION: bool = true;

    /// What the model is told. A registry reads it once, when the tool is registered.
    fn definition(&self) -> &ToolDefinition;

    /// Says whether [`call`](Self::call) would take these arguments, and does nothing else. It is
    /// asked before a person is, so that nobody approves a call that cannot run.
    ///
    /// # Errors
    /// The arguments fit the schema, but not the tool's own types. By default they always do.
    fn check(&self, arguments: Arguments<'_>, context: &ToolContext) -> Result<(), ToolError> {
        let _ = (arguments, context);
        Ok(())
    }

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

    fn check(&self, arguments: Arguments<'_>, context: &ToolContext) -> Result<(), ToolError> {
        T::check(self, arguments, context)
    }

    fn call(
        &self,
        arguments: Arguments<'_>,
        context: &ToolContext,
    ) -> impl Future<Output = Result<ToolOutput, ToolError>> + Send {
        T::call(self, arguments, context)
    }
}
