//! Tool search, for a toolkit with more tools than a model can be shown.

use super::{About, Toolkit, ToolkitBuilder, ToolkitError};
use crate::builtins::{Embedder, OpenAiEmbedder, ToolSearch};
use crate::io::names::suggestion;
use crate::{AnyTool, Tool, ToolDefinition, ToolGroup};

impl ToolkitBuilder {
    /// Sets the number of tools above which a model must [search](ToolSearch). The default is 128.
    pub fn with_max_tools(self, max_tools: usize) -> Self {
        self.searching(|search| search.with_max_tools(max_tools))
    }

    /// Sets the size of their definitions above which it must. The default is 100,000 bytes.
    pub fn with_max_tool_bytes(self, max_bytes: usize) -> Self {
        self.searching(|search| search.with_max_tool_bytes(max_bytes))
    }

    /// Keeps the tools that a name, or a pattern with `*`, matches in view even then.
    pub fn pin(self, pattern: impl Into<String>) -> Self {
        self.searching(|search| search.pin(pattern))
    }

    /// Has tool search rank by meaning as well as by words.
    pub fn with_embedder(self, embedder: impl Embedder) -> Self {
        self.searching(|search| search.with_embedder(embedder))
    }

    /// The same, with an [`OpenAiEmbedder`] for this server and model.
    ///
    /// # Errors
    /// The URL is not one of http or https.
    pub fn with_embeddings(self, base_url: &str, model: &str) -> Result<Self, ToolkitError> {
        Ok(self.with_embedder(OpenAiEmbedder::new(base_url, model).about("embeddings")?))
    }

    fn searching(self, change: impl FnOnce(ToolSearch) -> ToolSearch) -> Self {
        Self { tool_search: change(self.tool_search), ..self }
    }

    /// `tools.search` and `tools.call`, if these tools need them. `builtins` stay in view longest.
    pub(super) fn search_tools(
        &mut self,
        tools: &[&ToolDefinition],
        builtins: Vec<String>,
        warnings: &mut Vec<String>,
    ) -> Vec<AnyTool> {
        self.tool_search.favoured = builtins;
        let pins = self.tool_search.pinned.iter();
        for pin in pins.filter(|pin| !tools.iter().any(|it| it.is_named(pin))) {
            let advice = suggestion(pin, tools.iter().map(|tool| tool.name()));
            warnings.push(format!("pin: no tool matches `{pin}`.{advice}"));
        }
        let is_kept = |tool: &&ToolDefinition| !self.disabled.iter().any(|it| tool.is_named(it));
        let kept = tools.iter().copied().filter(is_kept);
        let pair = self.tool_search.clone().into_tools();
        let is_taken =
            |ours: &AnyTool| kept.clone().any(|it| it.is_named(ours.definition().portable_name()));
        // A host that has tools of these names has a search of its own.
        let is_wanted = self.tool_search.is_needed_for(kept.clone()) && !pair.iter().any(is_taken);
        if is_wanted { pair } else { Vec::new() }
    }
}

impl Toolkit {
    /// The search with this toolkit's settings, whether or not the registry needed its two tools.
    #[doc(hidden)]
    pub fn tool_search(&self) -> &ToolSearch {
        &self.tool_search
    }
}
