//! The twelve research tools: `searching` finds sources, `reading` quotes them, and `viewing`
//! shows their pictures.

mod reading;
mod searching;
mod viewing;

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use crate::web::research::{Budget, Library};
use crate::web::{Page, Sources, Web};
use crate::{AnyTool, Tool, ToolContext, ToolError, ToolGroup};

/// The names that `web_group`'s tools have in a provider's request.
const SHARED_NAMES: [&str; 3] = ["web_search", "web_open", "web_find"];

/// The research tools, which keep what they read as snapshots that can be cited, and show PDF
/// pages and pictures.
///
/// It takes a [`SearchProvider`](crate::web::SearchProvider), or a [`Web`] with the host's options.
///
/// ```
/// use modis_tools::{ToolRegistry, builtins::research_group, web::Searxng};
///
/// let mut registry = ToolRegistry::new();
/// registry.include(research_group(Searxng::new("http://localhost:8888")).with_max_images(20))?;
/// assert_eq!(registry.names().len(), 12);
/// # Ok::<(), modis_tools::RegistryError>(())
/// ```
pub fn research_group(web: impl Into<Web>) -> ResearchGroup {
    ResearchGroup {
        web: web.into(),
        pictures: Budget { images: 8, bytes: 24_000_000, period: Duration::from_secs(10 * 60) },
        is_beside_web_group: false,
    }
}

/// The tools that [`research_group`] gives, with their budget for pictures. Their other limits
/// are those of the [`Web`].
#[derive(Clone, Debug)]
#[must_use]
pub struct ResearchGroup {
    web: Web,
    pictures: Budget,
    is_beside_web_group: bool,
}

impl ResearchGroup {
    /// Puts `research_` before `web_search`, `web_open` and `web_find`, which are also the
    /// portable names of [`web_group`](super::web_group)'s tools. A registry with both needs this.
    pub fn beside_web_group(mut self) -> Self {
        self.is_beside_web_group = true;
        self
    }

    /// Sets how many pictures one conversation is shown within the
    /// [period](Self::with_image_period). The default is 8; one more is an `image_budget` error.
    pub fn with_max_images(mut self, images: usize) -> Self {
        self.pictures.images = images;
        self
    }

    /// Sets how many bytes of pictures one conversation is shown within the period. The default
    /// is 24,000,000; a picture that does not fit is an `image_budget` error.
    pub fn with_max_image_bytes(mut self, bytes: usize) -> Self {
        self.pictures.bytes = bytes;
        self
    }

    /// Sets how long a picture that was shown counts against the budget. The default is ten
    /// minutes, so that a session which lasts for days does not run out for good. With
    /// [`Duration::MAX`], the budget is for the whole conversation.
    pub fn with_image_period(mut self, period: Duration) -> Self {
        self.pictures.period = period;
        self
    }

    fn library<'a>(&'a self, context: &'a ToolContext) -> Library<'a> {
        Library::of(&self.web, context.session())
    }

    /// `target`, or the page that is open once the batch's earlier calls are done.
    async fn page_in_turn(
        &self,
        target: Option<&str>,
        context: &ToolContext,
    ) -> Result<Arc<Page>, ToolError> {
        let _turn = Sources::of(context.session()).await;
        self.library(context).page_or_current(target).await
    }

    /// The start of a report on `page`.
    fn heading(&self, page: &Page, context: &ToolContext) -> Value {
        let source_id = self.library(context).source(page.url());
        json!({ "source_id": source_id, "snapshot_id": page.snapshot_id(), "url": page.url() })
    }

    /// `report` with as many of `items` as fit under `key`. They are a part of a list of `total`
    /// items, from number `start`.
    fn listing(
        &self,
        mut report: Value,
        key: &str,
        items: impl Iterator<Item = Value>,
        start: usize,
        total: usize,
    ) -> Value {
        let items = fitting(items, self.web.max_excerpt_chars);
        report["next_start"] =
            Some(start.saturating_add(items.len())).filter(|&next| next <= total).into();
        report["total"] = total.into();
        report[key] = items.into();
        report
    }
}

impl ToolGroup for ResearchGroup {
    fn into_tools(self) -> Vec<AnyTool> {
        let rename = |tool: AnyTool| match tool.definition().name() {
            name if self.is_beside_web_group && SHARED_NAMES.contains(&name) => {
                let name = format!("research_{name}");
                tool.renamed(name)
            }
            _ => tool,
        };
        let tools = [
            searching::Searching(self.clone()).into_tools(),
            reading::Reading(self.clone()).into_tools(),
            viewing::Viewing(self.clone()).into_tools(),
        ];
        tools.into_iter().flatten().map(rename).collect()
    }
}

/// The first of `items`, and as many more as fit in `max_chars` of JSON.
fn fitting(items: impl Iterator<Item = Value>, max_chars: usize) -> Vec<Value> {
    let mut used = 0;
    let fits = |item: &Value| {
        let is_first = used == 0;
        used += item.to_string().chars().count() + 1;
        is_first || used <= max_chars
    };
    items.take_while(fits).collect()
}
