//! `webfetch`, the coding group's way to read a URL.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::io::text::first_chars;
use crate::web::{Download, Fetcher, NO_TEXT, WebError, after_chars, extract, plain_text};
use crate::{AnyTool, ToolError, ToolGroup, ToolOutput, tool, tool_group};

/// The most characters of one result.
const MAX_CHARS: usize = 50_000;

/// The tool `webfetch`, which gives a URL's content as Markdown, text or HTML.
///
/// ```
/// use modis_tools::{ToolRegistry, builtins::webfetch_tool, web::Fetcher};
///
/// ToolRegistry::new().register(webfetch_tool(Fetcher::new()))?;
/// # Ok::<(), modis_tools::RegistryError>(())
/// ```
pub fn webfetch_tool(fetcher: Fetcher) -> AnyTool {
    WebFetch(fetcher).into_tools().remove(0)
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Format {
    Text,
    #[default]
    Markdown,
    Html,
}

struct WebFetch(Fetcher);

#[tool_group]
impl WebFetch {
    /// Fetch a URL: a page's main content, the text of a PDF, or text and JSON as they are.
    #[tool(read_only)]
    async fn webfetch(
        &self,
        /// An http or https URL.
        url: &str,
        /// How to give a page. `html` is its whole source.
        #[arg(default)]
        format: Format,
        /// The most seconds to wait.
        #[arg(default = 30, min = 1)]
        timeout: u64,
        /// How many characters to skip, to read on in a long page.
        #[arg(default)]
        offset: usize,
    ) -> Result<ToolOutput, ToolError> {
        let fetcher =
            self.0.clone().with_timeout(Duration::from_secs(timeout).min(self.0.timeout()));
        let download = fetcher.fetch(url).await.map_err(WebError::into_tool_error)?;
        let (status, url) = (download.status, download.url.to_string());
        let text = convert(download, format).await.map_err(WebError::into_tool_error)?;
        Ok(ToolOutput::text(part(&text, offset))
            .with_metadata("status", status)
            .with_metadata("format", json!(format))
            .with_metadata("url", url))
    }
}

async fn convert(download: Download, format: Format) -> Result<String, WebError> {
    match format {
        Format::Html if download.is_html() => download.text(),
        Format::Text => plain_text(download).await,
        _ => Ok(extract(download).await?.markdown().to_owned()),
    }
}

/// As much of `text` from `offset` on as one result holds.
fn part(text: &str, offset: usize) -> String {
    let rest = after_chars(text, offset);
    let (shown, length) = (first_chars(rest, MAX_CHARS), text.chars().count());
    if shown.len() < rest.len() {
        format!(
            "{shown}\n[The content has {length} characters. Go on with offset={}.]",
            offset + MAX_CHARS
        )
    } else if text.is_empty() {
        NO_TEXT.to_owned()
    } else if shown.is_empty() {
        format!("[There is no text from offset {offset} on: the content has {length} characters.]")
    } else {
        shown.to_owned()
    }
}
