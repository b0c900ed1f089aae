//! Tools that are registered together.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use crate::{AnyTool, DefinitionError, Tool};

/// Several tools, for [`ToolRegistry::include`](crate::ToolRegistry::include).
///
/// [`#[tool_group]`](macro@crate::tool_group) implements it for a type and for an `Arc` of it, so
/// the host can keep a handle on the state that the tools share.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a group of tools",
    note = "put `#[tool_group]` on its `impl` block; for a single tool, use `register`"
)]
pub trait ToolGroup: Sized {
    /// The group's tools.
    fn into_tools(self) -> Vec<AnyTool>;

    /// The tools, each renamed to `prefix.name`.
    fn prefixed(self, prefix: &str) -> Vec<AnyTool> {
        let rename = |tool: AnyTool| {
            let name = format!("{prefix}.{}", tool.definition().name());
            tool.renamed(name)
        };
        self.into_tools().into_iter().map(rename).collect()
    }

    /// The tools, each with those of `defaults` that it has a parameter for.
    /// See [`AnyTool::with_defaults`].
    ///
    /// # Errors
    /// No tool has a parameter for a key, or a value does not fit.
    fn with_defaults(self, defaults: Value) -> Result<Vec<AnyTool>, DefinitionError> {
        let mut tools = self.into_tools();
        for (key, value) in fields(&defaults, "(group)")? {
            let takes_it = |tool: &AnyTool| !tool.definition().rules_of(key).is_empty();
            // If no tool has the parameter, the first one says so.
            let is_unknown = !tools.iter().any(takes_it);
            for tool in tools.iter_mut().filter(|tool| is_unknown || takes_it(tool)) {
                *tool = tool.clone().with_defaults(json!({ key: value }))?;
            }
        }
        Ok(tools)
    }
}

pub(super) fn fields<'a>(
    defaults: &'a Value,
    tool: &str,
) -> Result<&'a Map<String, Value>, DefinitionError> {
    let reason = "defaults must be an object of parameter names and values";
    defaults
        .as_object()
        .ok_or_else(|| DefinitionError { tool: tool.to_owned(), reason: reason.to_owned() })
}

#[diagnostic::do_not_recommend]
impl ToolGroup for Vec<AnyTool> {
    fn into_tools(self) -> Vec<AnyTool> {
        self
    }
}

#[diagnostic::do_not_recommend]
impl<const N: usize> ToolGroup for [AnyTool; N] {
    fn into_tools(self) -> Vec<AnyTool> {
        self.into()
    }
}

/// What `#[tool_group]` implements, since a user's crate cannot implement our trait for an `Arc`.
/// The compiler's error for a second block shows this name and nothing else, so it says the fix.
pub trait GiveEachFurtherToolGroupAName {
    /// The group's tools, each holding a clone of `self`.
    fn shared_tools(self: Arc<Self>) -> Vec<AnyTool>;
}

#[diagnostic::do_not_recommend]
impl<G: GiveEachFurtherToolGroupAName> ToolGroup for G {
    fn into_tools(self) -> Vec<AnyTool> {
        Arc::new(self).shared_tools()
    }
}

#[diagnostic::do_not_recommend]
impl<G: GiveEachFurtherToolGroupAName> ToolGroup for Arc<G> {
    fn into_tools(self) -> Vec<AnyTool> {
        self.shared_tools()
    }
}
