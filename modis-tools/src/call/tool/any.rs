//! Any tool behind one type, with a definition that the host can adjust.

use std::any::Any;
use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use crate::call::arguments::{Limits, check_default};
use crate::call::data::Reach;
use crate::{
    Arguments, DefinitionError, Tool, ToolCall, ToolContext, ToolDefinition, ToolError, ToolOutput,
};

pub(crate) type CallFuture<'a> =
    Pin<Box<dyn Future<Output = Result<ToolOutput, ToolError>> + Send + 'a>>;

/// Any tool, erased and cheap to clone: what groups, MCP servers and agents hand out.
#[derive(Clone)]
pub struct AnyTool {
    tool: Arc<dyn Erased>,
    definition: ToolDefinition,
    pub(crate) uses_session: bool,
}

trait Erased: Any + Send + Sync {
    fn start<'a>(&'a self, arguments: Arguments<'a>, context: &'a ToolContext) -> CallFuture<'a>;
    /// The same from the arguments' parts, which are then written once, straight into the future.
    fn start_call<'a>(
        &'a self,
        call: &'a ToolCall,
        definition: &'a ToolDefinition,
        limits: &'a Limits,
        context: &'a ToolContext,
    ) -> CallFuture<'a>;
    fn try_out(&self, arguments: Arguments<'_>, context: &ToolContext) -> Result<(), ToolError>;
}

impl<T: Tool> Erased for T {
    fn start<'a>(&'a self, arguments: Arguments<'a>, context: &'a ToolContext) -> CallFuture<'a> {
        Box::pin(self.call(arguments, context))
    }

    fn start_call<'a>(
        &'a self,
        call: &'a ToolCall,
        definition: &'a ToolDefinition,
        limits: &'a Limits,
        context: &'a ToolContext,
    ) -> CallFuture<'a> {
        let room = Box::new_uninit();
        let arguments = Arguments::as_sent(call, definition, limits, context);
        let future = Box::write(room, self.call(arguments, context));
        let pinned = Box::into_pin(future);
        pinned as CallFuture<'a>
    }

    fn try_out(&self, arguments: Arguments<'_>, context: &ToolContext) -> Result<(), ToolError> {
        self.check(arguments, context)
    }
}

impl AnyTool {
    /// Erases a tool.
    pub fn new<T: Tool>(tool: T) -> Self {
        match (&tool as &dyn Any).downcast_ref::<Self>() {
            Some(erased) => erased.clone(),
            None => Self {
                definition: tool.definition().clone(),
                uses_session: T::USES_SESSION,
                tool: Arc::new(tool),
            },
        }
    }

    /// The same tool under another name. Registration checks the name.
    #[must_use]
    pub fn renamed(self, name: impl Into<String>) -> Self {
        self.with(|definition| definition.with_name(name.into()))
    }

    /// The same tool with another description.
    #[must_use]
    pub fn with_description(self, description: impl Into<String>) -> Self {
        self.with(|definition| definition.with_description(description))
    }

    /// The same tool with its own time limit. [`Duration::MAX`] means none.
    #[must_use]
    pub fn with_timeout(self, timeout: Duration) -> Self {
        self.with(|definition| definition.with_timeout(timeout))
    }

    /// The same tool, with or without a person's approval before each call.
    #[must_use]
    pub fn with_approval(self, required: bool) -> Self {
        self.with(|definition| definition.with_approval(required))
    }

    /// The same tool with values, given as an object, for the arguments that a call leaves out.
    ///
    /// Those parameters become optional. The model is not shown the values, and can override them.
    ///
    /// # Errors
    /// A key is no parameter, or its value does not fit.
    pub fn with_defaults(mut self, defaults: Value) -> Result<Self, DefinitionError> {
        for (key, value) in super::group::fields(&defaults, self.definition.name())? {
            self.definition = self.definition.with_host_default(key, value, check_default)?;
        }
        Ok(self)
    }

    #[allow(dead_code, reason = "only some features have such tools")]
    pub(crate) fn with_reach(self, reach: Reach) -> Self {
        self.with(|definition| definition.with_reach(reach))
    }

    #[cfg(feature = "tool_search")]
    pub(crate) fn downcast<T: Tool>(&self) -> Option<&T> {
        (&*self.tool as &dyn Any).downcast_ref()
    }

    pub(crate) fn with(self, change: impl FnOnce(ToolDefinition) -> ToolDefinition) -> Self {
        Self { definition: change(self.definition), ..self }
    }

    /// Whether one is an unchanged clone of the other.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.tool, &other.tool)
            && std::ptr::eq(self.definition.parameters(), other.definition.parameters())
    }

    #[inline]
    pub(crate) fn start<'a>(
        &'a self,
        call: &'a ToolCall,
        limits: &'a Limits,
        context: &'a ToolContext,
    ) -> CallFuture<'a> {
        self.tool.start_call(call, &self.definition, limits, context)
    }
}

impl Tool for AnyTool {
    #[inline]
    fn definition(&self) -> &ToolDefinition {
        &self.definition
    }

    fn check(&self, arguments: Arguments<'_>, context: &ToolContext) -> Result<(), ToolError> {
        self.tool.try_out(arguments, context)
    }

    async fn call(
        &self,
        arguments: Arguments<'_>,
        context: &ToolContext,
    ) -> Result<ToolOutput, ToolError> {
        self.tool.start(arguments, context).await
    }
}

impl fmt::Debug for AnyTool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("AnyTool").field(&self.definition.name()).finish()
    }
}
