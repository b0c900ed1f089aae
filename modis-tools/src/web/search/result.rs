//! One thing that a search found.

use serde::Serialize;
use serde_json::{Map, Value};

/// One hit. It serialises as in MoDIS, in camel case and without what is unset.
///
/// A setter that is given blank text leaves its field unset, so a service's optional field can be
/// passed as `field.unwrap_or_default()`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[must_use]
pub struct SearchResult {
    pub(crate) title: String,
    pub(crate) url: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) content: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) publication_date: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) image_url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) thumbnail_url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) width: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) height: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) source_type: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) id: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) engines: Vec<String>,
    pub(crate) metadata: Map<String, Value>,
}

impl SearchResult {
    /// A hit with nothing else known of it. For a picture, `url` is the page that shows it.
    pub fn new(title: impl Into<String>, url: impl Into<String>) -> Self {
        Self { title: title.into(), url: url.into(), ..Self::default() }
    }

    /// Sets a snippet or summary.
    pub fn with_description(self, text: impl Into<String>) -> Self {
        Self { description: unless_blank(text.into()), ..self }
    }

    /// Sets the page's text, which `web.open` then shows rather than fetch the page.
    pub fn with_content(self, text: impl Into<String>) -> Self {
        Self { content: unless_blank(text.into()), ..self }
    }

    /// Sets when it was published. Filters by date understand `2026-03-05`, a timestamp,
    /// `Mar 5, 2026` and `3 days ago`.
    pub fn with_publication_date(self, date: impl Into<String>) -> Self {
        Self { publication_date: unless_blank(date.into()), ..self }
    }

    /// Sets the picture that was found, or one that illustrates the page.
    pub fn with_image_url(self, url: impl Into<String>) -> Self {
        Self { image_url: unless_blank(url.into()), ..self }
    }

    /// Sets a small copy of the picture.
    pub fn with_thumbnail_url(self, url: impl Into<String>) -> Self {
        Self { thumbnail_url: unless_blank(url.into()), ..self }
    }

    /// Sets the kind of source, such as `paper`.
    pub fn with_source_type(self, kind: impl Into<String>) -> Self {
        Self { source_type: unless_blank(kind.into()), ..self }
    }

    /// Sets the provider's own id for it, which `web.open` also accepts.
    pub fn with_id(self, id: impl Into<String>) -> Self {
        Self { id: unless_blank(id.into()), ..self }
    }

    /// Sets the picture's size in pixels.
    pub fn with_image_size(self, width: u32, height: u32) -> Self {
        Self { width: Some(width), height: Some(height), ..self }
    }

    /// Adds any other field, such as a score. `web.search` shows it to the model.
    pub fn with_metadata(mut self, key: impl Into<String>, value: impl Into<Value>) -> Self {
        self.metadata.insert(key.into(), value.into());
        self
    }

    /// The page's title.
    pub fn title(&self) -> &str {
        &self.title
    }

    /// The page's URL.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// A snippet or summary.
    pub fn description(&self) -> Option<&str> {
        self.description.as_deref()
    }

    /// The page's text.
    pub fn content(&self) -> Option<&str> {
        self.content.as_deref()
    }

    /// When it was published, as the provider writes that.
    pub fn publication_date(&self) -> Option<&str> {
        self.publication_date.as_deref()
    }

    /// The picture that was found, or one that illustrates the page.
    pub fn image_url(&self) -> Option<&str> {
        self.image_url.as_deref()
    }

    /// A small copy of the picture.
    pub fn thumbnail_url(&self) -> Option<&str> {
        self.thumbnail_url.as_deref()
    }

    /// The kind of source, such as `paper`.
    pub fn source_type(&self) -> Option<&str> {
        self.source_type.as_deref()
    }

    /// The provider's own id for it.
    pub fn id(&self) -> Option<&str> {
        self.id.as_deref()
    }

    /// The picture's width in pixels.
    pub fn image_width(&self) -> Option<u32> {
        self.width
    }

    /// The picture's height in pixels.
    pub fn image_height(&self) -> Option<u32> {
        self.height
    }

    /// The provider's other fields, such as scores.
    pub fn metadata(&self) -> &Map<String, Value> {
        &self.metadata
    }
}

pub(super) fn unless_blank(text: String) -> Option<String> {
    Some(text).filter(|text| !text.trim().is_empty())
}
