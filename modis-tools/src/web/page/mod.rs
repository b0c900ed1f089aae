//! A page as it was read. It never changes, so its line numbers can be cited.

mod excerpt;
mod phrase;

use std::time::SystemTime;

use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

pub(crate) use self::excerpt::{Excerpt, Match, Window, first_chars};
pub(crate) use self::phrase::phrase_pattern;
use super::{Pdf, WebError, dates, extract, parse_url};

const MAX_TITLE_CHARS: usize = 300;

/// What a model is told in place of an empty page.
pub(crate) const NO_TEXT: &str =
    "[The page has no text. It may need a browser to run its scripts.]";

/// A document's title and text, with where it came from.
#[derive(Clone, Debug)]
#[allow(dead_code, reason = "the research tools read the provenance")]
pub struct Page {
    url: String,
    title: String,
    markdown: String,
    metadata: Map<String, Value>,
    method: Method,
    content_hash: String,
    source_hash: String,
    snapshot_id: String,
    fetched_at: SystemTime,
    links: Vec<Link>,
    images: Vec<Image>,
    pdf: Option<Pdf>,
}

/// How a page's text was obtained.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

#[derive(Clone, Debug)]
pub(crate) struct Link {
    pub(crate) url: String,
    pub(crate) text: String,
}

#[derive(Clone, Debug, Default)]
#[allow(dead_code, reason = "the research tools list images")]
pub(crate) struct Image {
    pub(crate) url: String,
    pub(crate) alt: String,
    pub(crate) caption: String,
    /// The nearest heading above it.
    pub(crate) context: String,
    pub(crate) width: Option<u32>,
    pub(crate) height: Option<u32>,
    /// Other sizes and formats, from `srcset` and `<picture>`.
    pub(crate) variants: Vec<String>,
    pub(crate) is_content: bool,
    /// Whether the page offers it for link previews.
    pub(crate) is_preview: bool,
}

impl Page {
    /// A page whose text is known, as a provider that extracts pages itself returns.
    pub fn new(
        url: impl Into<String>,
        title: impl AsRef<str>,
        markdown: impl Into<String>,
    ) -> Self {
        let (url, markdown) = (url.into(), markdown.into());
        let words: Vec<_> =
            first_chars(title.as_ref().trim(), MAX_TITLE_CHARS).split_whitespace().collect();
        let content_hash = sha256_hex(markdown.as_bytes());
        Self {
            title: if words.is_empty() { url.clone() } else { words.join(" ") },
            snapshot_id: snapshot_id(&url, &content_hash, &content_hash),
            source_hash: content_hash.clone(),
            content_hash,
            url,
            markdown,
            metadata: Map::new(),
            method: Method::Provider,
            fetched_at: SystemTime::now(),
            links: Vec::new(),
            images: Vec::new(),
            pdf: None,
        }
    }

    /// Extracts the main content of `html`, whose links are relative to `url`. This blocks, for
    /// some milliseconds on a usual page.
    ///
    /// ```
    /// let html = "<title>Tea</title><h1>Green</h1><p>Steep <a href=/time>briefly</a>.";
    /// let page = modis_tools::web::Page::from_html(html, "https://example.com/tea")?;
    /// assert_eq!(page.markdown(), "# Green\n\nSteep [briefly](https://example.com/time).");
    /// # Ok::<(), modis_tools::web::WebError>(())
    /// ```
    ///
    /// # Errors
    /// `url` is not an http or https URL, or the document is too large or too tangled.
    pub fn from_html(html: &str, url: &str) -> Result<Self, WebError> {
        extract::html::page(html, html.as_bytes(), &parse_url(url)?, Method::Html)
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

    /// The text.
    pub fn markdown(&self) -> &str {
        &self.markdown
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

    pub(super) fn with_references(mut self, links: Vec<Link>, images: Vec<Image>) -> Self {
        (self.links, self.images) = (links, images);
        self
    }

    pub(super) fn with_pdf(mut self, pdf: Pdf) -> Self {
        self.pdf = Some(pdf);
        self
    }

    /// About how many bytes keeping the page takes.
    pub(super) fn size(&self) -> usize {
        let links = self.links.iter().map(|link| link.url.len() + link.text.len());
        let images = self.images.iter().flat_map(|image| {
            [&image.url, &image.alt, &image.caption, &image.context]
                .into_iter()
                .chain(&image.variants)
        });
        let pdf = self.pdf.as_ref().map_or(0, |pdf| pdf.bytes().len());
        self.markdown.len() + pdf + links.chain(images.map(String::len)).sum::<usize>()
    }
}

#[allow(dead_code, reason = "each group of tools uses its own part of the engine")]
impl Page {
    /// Extracts the document that a browser has rendered.
    pub(crate) async fn from_rendered(html: String, url: String) -> Result<Self, WebError> {
        let url = parse_url(&url)?;
        extract::in_background(move || {
            extract::html::page(&html, html.as_bytes(), &url, Method::Browser)
        })
        .await
    }

    pub(crate) fn method(&self) -> Method {
        self.method
    }

    /// The SHA-256 of the bytes that were downloaded.
    pub(crate) fn source_hash(&self) -> &str {
        &self.source_hash
    }

    /// The SHA-256 of the text.
    pub(crate) fn content_hash(&self) -> &str {
        &self.content_hash
    }

    /// The same for pages of the same URL, bytes and text, and otherwise different.
    pub(crate) fn snapshot_id(&self) -> &str {
        &self.snapshot_id
    }

    pub(crate) fn fetched_at(&self) -> String {
        dates::timestamp(self.fetched_at)
    }

    /// The links of the whole document, menus included, each once.
    pub(crate) fn links(&self) -> &[Link] {
        &self.links
    }

    pub(crate) fn images(&self) -> &[Image] {
        &self.images
    }

    pub(crate) fn pdf(&self) -> Option<&Pdf> {
        self.pdf.as_ref()
    }
}

impl Method {
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Html => "html",
            Self::Text => "text",
            Self::Pdf => "pdf",
            Self::Browser => "browser",
            Self::Provider => "provider",
            Self::SearchResult => "search_result",
        }
    }
}

fn snapshot_id(url: &str, source_hash: &str, content_hash: &str) -> String {
    format!("doc_{}", &sha256_hex([source_hash, content_hash, url].concat().as_bytes())[..32])
}

pub(crate) fn sha256_hex(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}
