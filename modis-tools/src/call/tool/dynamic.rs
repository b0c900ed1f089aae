//! A tool that is known only at run time.

use std::fmt;
use std::sync::Arc;

use serde_json::Value;

use super::CallFuture;
use crate::{Arguments, DefinitionError, IntoToolOutput, Tool, ToolContext, ToolDefinition};
use crate::{ToolError, ToolOutput};

/// A tool made of a name, a schema and a closure, which gets arguments that fit the schema.
///
/// ```
/// use modis_tools::DynamicTool;
/// use serde_json::json;
///
/// let schema = json!({ "type": "object", "properties": { "text": { "type": "string" } } });
/// let echo = DynamicTool::new("echo", "Repeat the arguments.", schema, |arguments, _context| async move {
///     Ok(arguments)
/// })?;
/// # Ok::<(), modis_tools::DefinitionError>(())
/// ```
#[derive(Clone)]
pub struct DynamicTool {
    definition: ToolDefinition,
    handler: Arc<dyn Fn(Value, ToolContext) -> CallFuture<'static> + Send + Sync>,
}

impl DynamicTool {
    /// A tool without hints or a time limit of its own.
    ///
    /// # Errors
    /// As [`ToolDefinition::new`].
    pub fn new<F, T>(
        name: impl Into<String>,
        description: impl Into<String>,
        schema: Value,
        handler: impl Fn(Value, ToolContext) -> F + Send + Sync + 'static,
    ) -> Result<Self, DefinitionError>
    where
        F: Future<Output = Result<T, ToolError>> + Send + 'static,
        T: IntoToolOutput,
    {
        Ok(Self::from_definition(ToolDefinition::new(name, description, schema)?, handler))
    }

    /// A tool with everything that a definition can say.
    pub fn from_definition<F, T>(
        definition: ToolDefinition,
        handler: impl Fn(Value, ToolContext) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<T, ToolError>> + Send + 'static,
        T: IntoToolOutput,
    {
        let handler = move |arguments, context| -> CallFuture<'static> {
            let running = handler(arguments, context);
            Box::pin(async move { running.await?.into_tool_output() })
        };
        Self { definition, handler: Arc::new(handler) }
    }
}

impl Tool for DynamicTool {
    fn definition(&self) -> &ToolDefinition {
        &self.definition
    }

    async fn call(
        &self,
        arguments: Arguments<'_>,
        context: &ToolContext,
    ) -> Result<ToolOutput, ToolError> {
        (self.handler)(arguments.parse()?, context.clone()).await
    }
}

impl fmt::Debug for DynamicTool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("DynamicTool").field(&self.definition.name()).finish()
    }
}
