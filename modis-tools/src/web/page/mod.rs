//! A page as it was read. It never changes, so its line numbers can be cited.
//!
//! `excerpt` gives its parts by line, `phrase` finds words through its Markdown, and `evidence` is
//! what only the research tools keep of it.

#[cfg(feature = "research")]
mod evidence;
mod excerpt;
mod phrase;

use serde::Serialize;
use serde_json::{Map, Value};

#[cfg(feature = "research")]
pub(super) use self::evidence::{Image, Link};
pub(crate) use self::excerpt::Window;
pub(crate) use self::phrase::phrase_pattern;
use super::chars::one_line;
use crate::io::digest::sha256_hex;
use crate::io::text::first_chars;

const MAX_TITLE_CHARS: usize = 300;

const REST_HEADING: &str = "\n\n[The rest of the page, around its main content:]\n\n";

/// What a model is told in place of an empty page.
pub(crate) const NO_TEXT: &str =
    "[The page has no text. It may need a browser to run its scripts.]";

/// A document's title and text, with where it came from.
#[derive(Clone, Debug)]
pub struct Page {
    url: String,
    title: String,
    /// The main content, and then under [`REST_HEADING`] whatever else the page shows.
    text: String,
    /// Where the main content ends and the rest starts, in bytes.
    main_end: usize,
    /// A sentence on what part of the document was not read.
    unread: Option<String>,
    metadata: Map<String, Value>,
    method: Method,
    content_hash: String,
    source_hash: String,
    snapshot_id: String,
    #[cfg(feature = "research")]
    evidence: evidence::Evidence,
}

/// How a page's text was obtained.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Method {
    Html,
    Text,
    Pdf,
    Browser,
    /// The provider's own extraction.
    Provider,
    /// It came with a search's results.
    SearchResult,
}

impl Page {
    /// A page whose text is known, as a provider that extracts pages itself returns. The
    /// title is cut at 300 characters.
    pub fn new(
        title: impl Into<String>,
        url: impl Into<String>,
        markdown: impl Into<String>,
    ) -> Self {
        Self::in_parts(title.into(), url.into(), markdown.into(), "")
    }

    pub(super) fn in_parts(title: String, url: String, mut text: String, rest: &str) -> Self {
        let main_end = text.len();
        if !rest.is_empty() {
            text.extend([REST_HEADING, rest]);
        }
        let title = one_line(first_chars(title.trim(), MAX_TITLE_CHARS));
        let content_hash = sha256_hex(text.as_bytes());
        Self {
            title: if title.is_empty() { url.clone() } else { title },
            snapshot_id: snapshot_id(&url, &content_hash, &content_hash),
            source_hash: content_hash.clone(),
            content_hash,
            url,
            text,
            main_end,
            unread: None,
            metadata: Map::new(),
            method: Method::Provider,
            #[cfg(feature = "research")]
            evidence: evidence::Evidence::new(),
        }
    }

    /// Adds an entry that the host gets in the metadata of `web.open`'s result.
    #[must_use]
    pub fn with_metadata(mut self, key: impl Into<String>, value: impl Into<Value>) -> Self {
        self.metadata.insert(key.into(), value.into());
        self
    }

    /// The URL, after any redirects.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The title, on one line; the URL if there is none.
    pub fn title(&self) -> &str {
        &self.title
    }

    /// The text. Of an HTML page, that is the main content.
    pub fn markdown(&self) -> &str {
        &self.text[..self.main_end]
    }

    /// What an HTML page shows besides its main content, such as menus and comments, as Markdown.
    pub fn rest(&self) -> &str {
        self.text.get(self.main_end + REST_HEADING.len()..).unwrap_or("")
    }

    /// The main content and then the rest, which lines and cursors count through.
    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// What a search of the text cannot have covered.
    pub(crate) fn unread(&self) -> Option<&str> {
        self.unread.as_deref()
    }

    pub(super) fn with_unread(self, unread: Option<String>) -> Self {
        Self { unread, ..self }
    }

    /// What the provider told about the page.
    pub fn metadata(&self) -> &Map<String, Value> {
        &self.metadata
    }

    pub(super) fn with_method(mut self, method: Method) -> Self {
        self.method = method;
        self
    }

    /// Records the bytes that the text was extracted from.
    pub(super) fn with_source(mut self, source: &[u8]) -> Self {
        self.source_hash = sha256_hex(source);
        self.snapshot_id = snapshot_id(&self.url, &self.source_hash, &self.content_hash);
        self
    }

    /// About how many bytes keeping the page takes.
    pub(super) fn size(&self) -> usize {
        #[cfg(feature = "research")]
        return self.text.len() + self.evidence.size();
        #[cfg(not(feature = "research"))]
        self.text.len()
    }

    pub(crate) fn method(&self) -> Method {
        self.method
    }

    /// The same for pages of the same URL, bytes and text, and otherwise different.
    pub(crate) fn snapshot_id(&self) -> &str {
        &self.snapshot_id
    }
}

fn snapshot_id(url: &str, source_hash: &str, content_hash: &str) -> String {
    format!("doc_{}", &sha256_hex([source_hash, content_hash, url].concat().as_bytes())[..32])
}
