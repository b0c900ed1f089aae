//! `webfetch`, the coding group's way to read a URL.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::io::lock;
use crate::io::text::first_chars;
use crate::web::{Fetcher, NO_TEXT, Reading, Style, WebError, after_chars, read};
use crate::{AnyTool, ToolContext, ToolError, ToolGroup, ToolOutput, tool, tool_group};

/// The most characters of one result.
const MAX_CHARS: usize = 50_000;
/// How many long readings a conversation keeps, and how many bytes those before the newest have.
const MAX_KEPT: usize = 8;
const MAX_KEPT_BYTES: usize = 16_000_000;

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

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Format {
    Text,
    #[default]
    Markdown,
    Html,
}

/// What was asked for: the URL, the format, and whether the whole page.
type Key = (String, Format, bool);

struct Fetched {
    key: Key,
    status: u16,
    url: String,
    reading: Reading,
}

/// The readings that took several results, the newest first. Later parts come from these, since an
/// offset means nothing in a page that has changed.
#[derive(Default)]
struct Kept(Mutex<VecDeque<Arc<Fetched>>>);

impl Kept {
    fn get(&self, key: &Key) -> Option<Arc<Fetched>> {
        lock(&self.0).iter().find(|fetched| fetched.key == *key).cloned()
    }

    fn replace(&self, fetched: &Arc<Fetched>) {
        let (mut kept, mut bytes) = (lock(&self.0), 0);
        kept.retain(|earlier| earlier.key != fetched.key);
        if fetched.reading.text.chars().nth(MAX_CHARS).is_some() {
            kept.truncate(MAX_KEPT - 1);
            kept.retain(|earlier| {
                bytes += earlier.reading.text.len();
                bytes <= MAX_KEPT_BYTES
            });
            kept.push_front(fetched.clone());
        }
    }
}

struct WebFetch(Fetcher);

#[tool_group]
impl WebFetch {
    /// Fetch a URL: a page's main content, the text of a PDF, or text and JSON as they are.
    #[tool(read_only)]
    async fn webfetch(
        &self,
        context: &ToolContext,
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
        /// Give all of a page: also its menus, comments and footer.
        #[arg(default)]
        whole: bool,
    ) -> Result<ToolOutput, ToolError> {
        let (kept, key) = (context.state::<Kept>(), (url.to_owned(), format, whole));
        let earlier = kept.get(&key).filter(|_| offset > 0);
        let is_new_reading = offset > 0 && earlier.is_none();
        let fetched = match earlier {
            Some(earlier) => earlier,
            None => {
                let fetched = self.fetch(key, Duration::from_secs(timeout)).await;
                let fetched = Arc::new(fetched?);
                kept.replace(&fetched);
                fetched
            }
        };
        let mut text = part(&fetched.reading, offset);
        if is_new_reading {
            text.insert_str(
                0,
                "[Newly downloaded. If the page has changed, offsets have moved.]\n",
            );
        }
        Ok(ToolOutput::text(text)
            .with_metadata("status", fetched.status)
            .with_metadata("format", json!(format))
            .with_metadata("url", fetched.url.as_str()))
    }
}

impl WebFetch {
    async fn fetch(&self, key: Key, timeout: Duration) -> Result<Fetched, WebError> {
        let (url, format, whole) = &key;
        let download =
            self.0.clone().with_timeout(timeout.min(self.0.timeout())).fetch(url).await?;
        let (status, url) = (download.status, download.url.to_string());
        let reading = match format {
            Format::Html if download.is_html() => {
                Reading { text: download.text()?, omits_prose: false }
            }
            Format::Text => read(download, Style::Plain, *whole).await?,
            _ => read(download, Style::Markdown, *whole).await?,
        };
        Ok(Fetched { key, status, url, reading })
    }
}

/// As much of the text from `offset` on as one result holds.
fn part(Reading { text, omits_prose }: &Reading, offset: usize) -> String {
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
    } else if *omits_prose {
        format!("{shown}\n[For the text around this, use whole=true.]")
    } else {
        shown.to_owned()
    }
}
