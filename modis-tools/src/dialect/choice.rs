//! Whether the model must call a tool.

/// Whether the model must call a tool.
///
/// A choice that forces a call holds for a run's first turn only, so that the model can then answer.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ToolChoice {
    /// The model decides.
    #[default]
    Auto,
    /// It sees the tools, and calls none.
    None,
    /// It calls at least one.
    Required,
    /// It calls the tool of this name.
    Tool(String),
}
