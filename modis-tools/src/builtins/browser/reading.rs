//! `browser.extract_links`, `execute_js`, `crawl` and `get_content`.

use std::time::Duration;

use serde_json::{Value, json};

use super::{given, report};
use crate::web::Browser;
use crate::web::browser::Crawl;
use crate::{Progress, ToolContext, ToolError, ToolOutput, tool, tool_group};

pub(super) struct Reading(pub(super) Browser);

#[tool_group(prefix = "browser")]
impl Reading {
    /// List the links of the browser's page, or of a URL that it opens first.
    #[tool]
    async fn extract_links(
        &self,
        context: &ToolContext,
        /// The URL to open. By default the page stays.
        url: Option<&str>,
        /// A CSS selector for the links, or for elements that hold them.
        #[arg(default = "a[href]", min_len = 1, max_len = 2000)]
        selector: &str,
        /// Keep only links whose URL starts with this.
        url_filter: Option<&str>,
        /// The most links to list.
        #[arg(default = 50, min = 1, max = 500)]
        max_links: usize,
    ) -> Result<Value, ToolError> {
        let (chromium, url) = match given(url) {
            Some(url) => {
                let url = self.0.permitted(url).await?;
                (self.0.started(context.session()).await?, Some(url))
            }
            None => (self.0.running(context.session()).await?, None),
        };
        let listing = async {
            if let Some(url) = &url {
                chromium.visit(url).await?;
            }
            chromium.links(selector, given(url_filter).unwrap_or(""), max_links).await
        };
        let mut found = chromium.act(Duration::ZERO, listing).await?;
        let mut used = 0;
        found.links.retain(|link| {
            used += link.url.len() + link.text.chars().count();
            used <= self.0.max_content_chars
        });
        Ok(json!(found))
    }

    /// Run JavaScript in the browser's page, and get its value: text as it is, the rest as JSON.
    #[tool]
    async fn execute_js(
        &self,
        context: &ToolContext,
        /// An expression, or statements with a `return`. It may use `await`.
        #[arg(min_len = 1)]
        js_code: &str,
    ) -> Result<ToolOutput, ToolError> {
        let chromium = self.0.running(context.session()).await?;
        let value = chromium.act(Duration::ZERO, chromium.execute(js_code)).await?;
        Ok(ToolOutput::text(report::with_notes(value, &chromium)))
    }

    /// Read a page and the pages that it links to, nearest first, as far as robots.txt allows.
    #[tool]
    async fn crawl(
        &self,
        context: &ToolContext,
        /// The URL to start at.
        url: &str,
        /// How many links away from it to go.
        #[arg(default = 2, max = 5)]
        max_depth: usize,
        /// The most pages to read.
        #[arg(default = 10, min = 1, max = 50)]
        max_pages: usize,
        /// Follow only links whose URL starts with this. By default, those on the same site.
        url_filter: Option<&str>,
    ) -> Result<Value, ToolError> {
        let url = self.0.permitted(url).await?;
        let chromium = self.0.started(context.session()).await?;
        let mut crawl = Crawl::new(&chromium, url, max_depth, given(url_filter));
        while crawl.pages.len() < max_pages && crawl.step(context.session()).await? {
            context.progress(Progress::new(crawl.pages.len() as f64).with_total(max_pages as f64));
        }
        Ok(report::crawl(&crawl, chromium.take_notes(), self.0.max_content_chars))
    }

    /// Show the browser's page as it is now: its text, fields and buttons.
    #[tool(read_only)]
    async fn get_content(
        &self,
        context: &ToolContext,
        /// A CSS selector, to read only that element.
        selector: Option<&str>,
        /// The character offset to start at.
        #[arg(default = 0)]
        cursor: usize,
    ) -> Result<ToolOutput, ToolError> {
        let chromium = self.0.running(context.session()).await?;
        let snapshot = chromium
            .act(Duration::ZERO, chromium.snapshot(given(selector), context.session()))
            .await?;
        report::page(&snapshot, cursor, self.0.max_content_chars, &chromium)
    }
}
