//! The one extractor: `html` becomes Markdown, a `pdf` its text, and other text stays as it is.

pub(super) mod html;
mod pdf;

pub(crate) use self::html::Style;
#[cfg(feature = "research")]
pub(crate) use self::pdf::file::Pdf;
use super::{Download, Method, Page, WebError, WebErrorKind, canonical, parse_url};

/// The most text that one page may give, in bytes.
const MAX_TEXT_BYTES: usize = 32_000_000;
/// A larger page has something to say besides where else to go.
const MAX_FORWARDING_BYTES: usize = 4096;

impl Page {
    /// Extracts the main content of `html`, whose links are relative to `url`. This blocks, for
    /// some milliseconds on a usual page.
    ///
    /// A headline above `<main>`, tabs behind the first and the labels of icons are kept. Line
    /// numbers in code, frames and a `<select>`'s options are not. Punctuation is not escaped, so a
    /// search for the page's own words finds them.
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
        html::page(html, html.as_bytes(), &parse_url(url)?, Method::Html)
    }
}

pub(crate) async fn extract(download: Download) -> Result<Page, WebError> {
    if download.media_type() == "application/pdf" {
        return pdf::page(download).await;
    }
    in_background(move || {
        let (text, Download { url, body, .. }) = (download.text()?, &download);
        if download.is_html() {
            return html::page(&text, body, url, Method::Html);
        }
        Ok(Page::new(file_name(url), url.as_str(), text)
            .with_method(Method::Text)
            .with_source(body))
    })
    .await
}

/// A document's text, for a reader who will not cite it.
pub(crate) struct Reading {
    pub(crate) text: String,
    /// Whether paragraphs were left out as no part of the main content.
    pub(crate) omits_prose: bool,
}

/// The main content of `download`, or the `whole` of it in the page's own order.
pub(crate) async fn read(
    download: Download,
    style: Style,
    whole: bool,
) -> Result<Reading, WebError> {
    if download.is_html() {
        return in_background(move || html::read(&download.text()?, &download.url, style, whole))
            .await;
    }
    Ok(Reading { text: extract(download).await?.markdown().to_owned(), omits_prose: false })
}

/// Where a page that is only a `<meta http-equiv=refresh>` sends its reader.
pub(super) fn forwards_to(download: &Download) -> Option<String> {
    if download.body.len() > MAX_FORWARDING_BYTES || !download.is_html() {
        return None;
    }
    let target = html::refresh_target(&download.text().ok()?, &download.url)?;
    (canonical(target.as_str()) != canonical(download.url.as_str())).then(|| target.into())
}

/// Runs `work` on the blocking pool, since a large page would stall the runtime.
pub(super) async fn in_background<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, WebError> + Send + 'static,
) -> Result<T, WebError> {
    let failed = |error| WebErrorKind::Unreadable.because(format!("Cannot read the page: {error}"));
    tokio::task::spawn_blocking(work).await.map_err(failed)?
}

fn file_name(url: &url::Url) -> &str {
    url.path().rsplit('/').next().unwrap_or("")
}

fn too_much_text() -> WebError {
    WebErrorKind::TooLarge.because(format!("The page has over {MAX_TEXT_BYTES} bytes of text."))
}
