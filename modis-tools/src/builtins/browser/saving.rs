//! `browser.screenshot` and `download`, which can leave a file in the host's folder.

use std::io::Cursor;
use std::time::Duration;

use serde_json::json;

use super::given;
use crate::web::Browser;
use crate::web::browser::Trigger;
use crate::{ContentPart, ErrorKind, ToolContext, ToolError, ToolOutput, tool, tool_group};

pub(super) struct Saving(pub(super) Browser);

#[tool_group(prefix = "browser")]
impl Saving {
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
}
