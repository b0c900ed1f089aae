//! Images, audio and files in a tool's output.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use base64::Engine;

/// An image, a sound or a file, as bytes or at a URL. Cheap to clone.
///
/// It is not `Serialize`, so its data cannot end up in a result's text.
#[derive(Clone, PartialEq, Eq)]
pub struct ContentPart {
    mime_type: String,
    source: Source,
    name: Option<String>,
}

#[derive(Clone, PartialEq, Eq)]
enum Source {
    Base64(Arc<str>),
    Url(String),
}

/// What a [`ContentPart`] is, going by its MIME type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PartKind {
    /// `image/*`.
    Image,
    /// `audio/*`.
    Audio,
    /// Anything else.
    File,
}

impl ContentPart {
    /// A part that holds these bytes.
    pub fn from_bytes(mime_type: impl Into<String>, bytes: impl AsRef<[u8]>) -> Self {
        Self::from_base64(mime_type, base64::engine::general_purpose::STANDARD.encode(bytes))
    }

    /// A part whose bytes are already in standard base64.
    pub fn from_base64(mime_type: impl Into<String>, data: impl AsRef<str>) -> Self {
        let source = Source::Base64(data.as_ref().into());
        Self { mime_type: mime_type.into(), source, name: None }
    }

    /// A part that stays at its URL. A base64 `data:` URL is taken as the bytes and type it holds.
    pub fn from_url(mime_type: impl Into<String>, url: impl Into<String>) -> Self {
        let url = url.into();
        match url.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,")) {
            Some((own_type, data)) => Self::from_base64(own_type, data),
            None => Self { mime_type: mime_type.into(), source: Source::Url(url), name: None },
        }
    }

    /// Gives the part a file name.
    #[must_use]
    pub fn with_name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Whether it is an image, a sound or another file.
    pub fn kind(&self) -> PartKind {
        match self.mime_type.split('/').next().map(str::to_ascii_lowercase).as_deref() {
            Some("image") => PartKind::Image,
            Some("audio") => PartKind::Audio,
            _ => PartKind::File,
        }
    }

    /// Its MIME type, such as `image/png`.
    pub fn mime_type(&self) -> &str {
        &self.mime_type
    }

    /// Its file name.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// Its bytes in base64, unless it stays at a URL.
    pub fn base64(&self) -> Option<&str> {
        match &self.source {
            Source::Base64(data) => Some(data),
            Source::Url(_) => None,
        }
    }

    /// Its bytes, unless it stays at a URL or its base64 is invalid.
    pub fn bytes(&self) -> Option<Vec<u8>> {
        base64::engine::general_purpose::STANDARD.decode(self.base64()?).ok()
    }

    /// Its URL: a `data:` one if it holds its bytes.
    pub fn url(&self) -> Cow<'_, str> {
        match &self.source {
            Source::Base64(data) => format!("data:{};base64,{data}", self.mime_type).into(),
            Source::Url(url) => url.into(),
        }
    }
}

impl fmt::Debug for ContentPart {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.source {
            Source::Base64(data) => {
                write!(f, "ContentPart({}, {} bytes of base64)", self.mime_type, data.len())
            }
            Source::Url(url) => write!(f, "ContentPart({}, {url})", self.mime_type),
        }
    }
}
