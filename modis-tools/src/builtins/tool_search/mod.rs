//! Search in a large catalogue, so that a model sees only the tools that it needs.
//!
//! [`ToolSearch`] gives the two `tools`, and decides the `view` that a model is sent. A `catalogue`
//! is one registry's tools, with an `index` of their `words`. With an [`Embedder`], such as the
//! client in `embeddings`, their `meaning` counts too.

mod catalogue;
#[cfg(feature = "embeddings")]
mod embeddings;
mod index;
mod meaning;
mod tools;
mod view;
mod words;

use std::fmt;
use std::sync::Arc;

use self::catalogue::Catalogues;
#[cfg(feature = "embeddings")]
pub use self::embeddings::OpenAiEmbedder;
use self::meaning::Meanings;
pub use self::meaning::{EmbedError, Embedder};
use crate::{AnyTool, ToolDefinition, ToolGroup, ToolRegistry};

/// `tools.search` and `tools.call`, with which a model finds and runs the other tools of its registry.
///
/// Once a registry has them, [`ToolRegistry::offered`] leaves out the tools that do not fit.
///
/// ```
/// use modis_tools::builtins::ToolSearch;
/// use modis_tools::{Dialect, ToolRegistry};
///
/// let mut registry = ToolRegistry::new();
/// registry.include(ToolSearch::new().with_max_tools(20).pin("orders.*"))?;
/// let tools = Dialect::Anthropic.definitions(&registry.offered())?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct ToolSearch {
    max_tools: usize,
    max_bytes: usize,
    pub(crate) pinned: Vec<String>,
    /// The names of the last tools to go out of view.
    pub(crate) favoured: Vec<String>,
    meanings: Option<Arc<Meanings>>,
    catalogues: Arc<Catalogues>,
}

impl Default for ToolSearch {
    fn default() -> Self {
        Self {
            max_tools: view::MAX_TOOLS,
            max_bytes: 100_000,
            pinned: Vec::new(),
            favoured: Vec::new(),
            meanings: None,
            catalogues: Arc::default(),
        }
    }
}

impl ToolSearch {
    /// Search by words, for a model that is shown up to 128 tools and 100,000 bytes of definitions.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets how many tools a model is shown. The default is 128, which is all that OpenAI's Chat
    /// takes. With 0, every tool that is not pinned must be searched for.
    pub fn with_max_tools(self, max_tools: usize) -> Self {
        Self { max_tools, ..self }
    }

    /// Sets how many bytes of names, descriptions and schemas a model is shown. The default is 100,000.
    pub fn with_max_tool_bytes(self, max_bytes: usize) -> Self {
        Self { max_bytes, ..self }
    }

    /// Keeps the tools that a name, or a pattern with `*`, matches in view, whatever the limits.
    pub fn pin(mut self, pattern: impl Into<String>) -> Self {
        self.pinned.push(pattern.into());
        self
    }

    /// Ranks by meaning as well as by words. While the embedder fails, words alone count.
    pub fn with_embedder(self, embedder: impl Embedder) -> Self {
        let meanings = Some(Arc::new(Meanings::new(embedder)));
        Self { meanings, catalogues: Arc::default(), ..self }
    }

    /// The tools of `registry` that fit a query best, as `tools.search` finds them. Tools that the
    /// query names come first. The first search of a registry builds its index.
    pub async fn find(
        &self,
        registry: &ToolRegistry,
        query: &str,
        limit: usize,
    ) -> Vec<ToolDefinition> {
        self.catalogues.of(registry).find(query, limit, self.meanings.as_ref()).await
    }
}

impl ToolGroup for ToolSearch {
    fn into_tools(self) -> Vec<AnyTool> {
        vec![AnyTool::new(tools::Search::new(self)), tools::forwarder()]
    }
}

impl fmt::Debug for ToolSearch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ToolSearch")
            .field("max_tools", &self.max_tools)
            .field("max_bytes", &self.max_bytes)
            .field("pinned", &self.pinned)
            .finish_non_exhaustive()
    }
}
