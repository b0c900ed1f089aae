//! The nine browser tools. `report` writes what they show.

mod report;

use std::io::Cursor;
use std::time::Duration;

use serde_json::{Value, json};

use crate::web::Browser;
use crate::web::browser::{Chromium, Crawl, Trigger};
use crate::{
    AnyTool, ContentPart, ErrorKind, Progress, ToolContext, ToolError, ToolGroup, ToolOutput, tool,
    tool_group,
};

/// The group with `browser.fetch`, `click`, `fill`, `extract_links`, `execute_js`, `crawl`,
/// `get_content`, `screenshot` and `download`.
///
/// ```
/// use modis_tools::{ToolRegistry, builtins::browser_group, web::Browser};
///
/// let mut registry = ToolRegistry::new();
/// registry.include(browser_group(Browser::new().with_download_dir("downloads")))?;
/// assert_eq!(registry.names().len(), 9);
/// # Ok::<(), modis_tools::RegistryError>(())
/// ```
pub fn browser_group(browser: Browser) -> Vec<AnyTool> {
    BrowserTools(browser.distinct()).into_tools()
}

struct BrowserTools(Browser);

#[tool_group(prefix = "browser")]
impl BrowserTools {
    /// Open a URL in a real browser, which runs its JavaScript and keeps cookies. Shows the page's
    /// text, and its fields and buttons with their CSS selectors.
    #[tool]
    async fn fetch(
        &self,
        context: &ToolContext,
        /// An http or https URL.
        url: &str,
        /// A CSS selector to wait for, if the content comes late.
        wait_for_selector: Option<&str>,
        /// How many seconds to wait for it.
        #[arg(default = 10, max = 60)]
        wait_timeout: u64,
    ) -> Result<ToolOutput, ToolError> {
        let url = self.0.permitted(url).await?;
        let chromium = self.0.started(context.session()).await?;
        self.show_after(
            &chromium,
            chromium.visit(&url),
            wait_for_selector,
            Duration::from_secs(wait_timeout),
            context,
        )
        .await
    }

    /// Click an element of the browser's page, and show the page that results.
    #[tool]
    async fn click(
        &self,
        context: &ToolContext,
        /// A CSS selector. Its first visible match is clicked.
        #[arg(min_len = 1, max_len = 2000)]
        selector: &str,
        /// Answer OK rather than Cancel if the page asks for confirmation.
        #[arg(default = false)]
        confirm: bool,
        /// A CSS selector to wait for after the click.
        wait_for_selector: Option<&str>,
        /// How many seconds to wait for each element.
        #[arg(default = 10, max = 60)]
        wait_timeout: u64,
    ) -> Result<ToolOutput, ToolError> {
        let (chromium, wait) =
            (self.0.running(context.session()).await?, Duration::from_secs(wait_timeout));
        self.show_after(
            &chromium,
            chromium.click(selector, confirm, wait),
            wait_for_selector,
            wait,
            context,
        )
        .await
    }

    /// Put a value in a field of the browser's page, and show the page that results.
    #[tool]
    async fn fill(
        &self,
        context: &ToolContext,
        /// A CSS selector. Its first visible match is filled.
        #[arg(min_len = 1, max_len = 2000)]
        selector: &str,
        /// The text that replaces the field's, an option's label or value, or `true` or `false`
        /// for a checkbox.
        value: &str,
        /// Submit the form afterwards, as the Enter key does.
        #[arg(default = false)]
        submit: bool,
        /// A CSS selector to wait for afterwards.
        wait_for_selector: Option<&str>,
        /// How many seconds to wait for each element.
        #[arg(default = 10, max = 60)]
        wait_timeout: u64,
    ) -> Result<ToolOutput, ToolError> {
        let (chromium, wait) =
            (self.0.running(context.session()).await?, Duration::from_secs(wait_timeout));
        self.show_after(
            &chromium,
            chromium.fill(selector, value, submit, wait),
            wait_for_selector,
            wait,
            context,
        )
        .await
    }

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
            used <= self.0.max_content_chars()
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
        Ok(report::crawl(&crawl, chromium.take_notes(), self.0.max_content_chars()))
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
        report::page(&snapshot, cursor, self.0.max_content_chars(), &chromium)
    }

    /// Look at the browser's page.
    #[tool]
    async fn screenshot(
        &self,
        context: &ToolContext,
        /// A CSS selector, to see only that element.
        selector: Option<&str>,
        /// See the whole page rather than the window.
        #[arg(default = false)]
        full_page: bool,
        /// A file name, to save the PNG in the download folder too.
        path: Option<&str>,
    ) -> Result<ToolOutput, ToolError> {
        let destination = given(path).map(|name| self.0.destination(Some(name))).transpose()?;
        let chromium = self.0.running(context.session()).await?;
        let shot =
            chromium.act(Duration::ZERO, chromium.screenshot(given(selector), full_page)).await?;
        let mut facts = json!({ "url": shot.url, "width": shot.size.0, "height": shot.size.1, "truncated": shot.is_cut });
        let part = ContentPart::from_bytes("image/png", &shot.png);
        if let Some(destination) = destination {
            facts["path"] =
                destination.save("screenshot.png", Cursor::new(shot.png)).await?.0.into();
        }
        Ok(ToolOutput::json(&facts)?.with_part(part))
    }

    /// Download a file with the browser's cookies, by clicking an element or by its URL.
    #[tool]
    async fn download(
        &self,
        context: &ToolContext,
        /// A CSS selector for the link or button that starts the download.
        selector: Option<&str>,
        /// The file's URL, in place of a selector.
        url: Option<&str>,
        /// A file name in the download folder. By default the one that the site suggests.
        path: Option<&str>,
        /// How many seconds to wait for the element, and for the download to begin.
        #[arg(default = 10, min = 1, max = 60)]
        wait_timeout: u64,
    ) -> Result<ToolOutput, ToolError> {
        let (destination, wait) =
            (self.0.destination(given(path))?, Duration::from_secs(wait_timeout));
        let (trigger, chromium) = match (given(selector), given(url)) {
            (Some(selector), None) => {
                (Trigger::Click(selector), self.0.running(context.session()).await?)
            }
            (None, Some(url)) => (
                Trigger::Visit(self.0.permitted(url).await?),
                self.0.started(context.session()).await?,
            ),
            _ => {
                return Err(ToolError::new(
                    ErrorKind::InvalidArguments,
                    "Give either `selector` or `url`.",
                ));
            }
        };
        ToolOutput::json(&chromium.act(wait, chromium.download(trigger, destination, wait)).await?)
    }

    /// Does `action`, waits for `awaited`, and shows the page.
    async fn show_after(
        &self,
        chromium: &Chromium,
        action: impl Future<Output = Result<(), ToolError>>,
        awaited: Option<&str>,
        wait: Duration,
        context: &ToolContext,
    ) -> Result<ToolOutput, ToolError> {
        let steps = async {
            action.await?;
            // The model must not take this for a failed action, and repeat a purchase.
            let is_late = |error: ToolError| {
                ToolError::new(
                    error.kind().clone(),
                    format!("The action was done, but then: {error}"),
                )
            };
            chromium.wait_for(given(awaited), wait).await.map_err(is_late)?;
            chromium.snapshot(None, context.session()).await
        };
        report::page(
            &chromium.act(wait, Box::pin(steps)).await?,
            0,
            self.0.max_content_chars(),
            chromium,
        )
    }
}

/// Models fill options that they do not need with empty strings.
fn given(option: Option<&str>) -> Option<&str> {
    option.filter(|text| !text.trim().is_empty())
}
