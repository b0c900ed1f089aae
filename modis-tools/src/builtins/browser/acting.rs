//! `browser.fetch`, `click` and `fill`, which each show the page that results.

use std::time::Duration;

use super::{given, report};
use crate::web::Browser;
use crate::web::browser::Chromium;
use crate::{ToolContext, ToolError, ToolOutput, tool, tool_group};

pub(super) struct Acting(pub(super) Browser);

#[tool_group(prefix = "browser")]
impl Acting {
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
        let (action, wait) = (chromium.visit(&url), Duration::from_secs(wait_timeout));
        self.show_after(&chromium, action, wait_for_selector, wait, context).await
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
        let action = chromium.click(selector, confirm, wait);
        self.show_after(&chromium, action, wait_for_selector, wait, context).await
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
        let action = chromium.fill(selector, value, submit, wait);
        self.show_after(&chromium, action, wait_for_selector, wait, context).await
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
                let message = format!("The action was done, but then: {error}");
                ToolError::new(error.kind().clone(), message)
            };
            chromium.wait_for(given(awaited), wait).await.map_err(is_late)?;
            chromium.snapshot(None, context.session()).await
        };
        let snapshot = chromium.act(wait, Box::pin(steps)).await?;
        report::page(&snapshot, 0, self.0.max_content_chars, chromium)
    }
}
