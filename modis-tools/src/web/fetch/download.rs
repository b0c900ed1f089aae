//! A response's bytes, and what they really are.

use encoding_rs::Encoding;
use url::Url;

use crate::io::encoding::{self, NotText};
use crate::web::{WebError, WebErrorKind};

/// How far into a page its `<meta charset>` is looked for.
const HEAD_BYTES: usize = 8192;

/// A successful response.
#[derive(Debug)]
pub(crate) struct Download {
    /// Where the redirects ended.
    pub(crate) url: Url,
    pub(crate) status: u16,
    /// The header, as it was sent.
    pub(crate) content_type: Option<String>,
    pub(crate) body: Vec<u8>,
}

impl Download {
    /// The MIME type. Servers mislabel PDFs and pictures, so their content counts first.
    pub(crate) fn media_type(&self) -> String {
        if let Some(found) = self.media_type_of_content() {
            return found.to_owned();
        }
        let header = self.content_type.as_deref().unwrap_or("");
        let declared = header.split([';', ',']).next().unwrap_or("").trim().to_ascii_lowercase();
        match declared.as_str() {
            "application/xhtml+xml" => "text/html".to_owned(),
            // A page that asks to sign in often keeps the type of the PDF that it stands for.
            "" | "application/octet-stream" | "application/pdf" if self.starts_like_html() => {
                "text/html".to_owned()
            }
            "" => "application/octet-stream".to_owned(),
            _ => declared,
        }
    }

    fn media_type_of_content(&self) -> Option<&'static str> {
        // A script that serves a PDF often prints a blank line or its own byte order mark first.
        let rest = self.body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.body);
        let rest = Some(rest.trim_ascii_start()).filter(|rest| rest.starts_with(b"%PDF-"));
        let content = rest.unwrap_or(&self.body);
        encoding::media_type(&content[..content.len().min(64)])
    }

    pub(crate) fn is_html(&self) -> bool {
        self.media_type() == "text/html"
    }

    fn head(&self) -> String {
        String::from_utf8_lossy(&self.body[..self.body.len().min(HEAD_BYTES)]).to_ascii_lowercase()
    }

    fn starts_like_html(&self) -> bool {
        let head = self.head();
        let head = head.trim_start_matches('\u{feff}').trim_start();
        ["<!doctype html", "<html", "<head", "<body"].iter().any(|tag| head.starts_with(tag))
    }

    /// The body as text, in the encoding that its byte order mark, its header, a `<meta>` or an XML
    /// declaration states.
    pub(crate) fn text(&self) -> Result<String, WebError> {
        let (url, kind, size) = (&self.url, self.media_type(), self.body.len());
        let is_media = self.media_type_of_content().is_some();
        let message = match encoding::decode_stated(&self.body, self.stated_encoding()) {
            Ok(text) if !is_media => return Ok(text.into_owned()),
            Err(why @ NotText::Invalid(_)) if !is_media => {
                format!("{url} ({kind}, {size} bytes) is {why}, and states no other charset.")
            }
            _ => format!("{url} is not a page, text or a PDF: it is {kind}, {size} bytes."),
        };
        Err(WebErrorKind::UnsupportedContent.because(message))
    }

    fn stated_encoding(&self) -> Option<&'static Encoding> {
        self.content_type.as_deref().and_then(encoding::charset).or_else(|| {
            let head = self.head();
            let mut tags = head.split("<meta").skip(1).filter_map(|rest| rest.split('>').next());
            let in_meta = self.is_html().then(|| tags.find_map(encoding::charset));
            // A declaration that can be read as ASCII is not in UTF-16, whatever it says.
            in_meta.flatten().or_else(|| xml_encoding(&head)).map(Encoding::output_encoding)
        })
    }
}

fn xml_encoding(head: &str) -> Option<&'static Encoding> {
    let (declaration, _) = head.strip_prefix("<?xml")?.split_once("?>")?;
    encoding::named(declaration.split_once("encoding")?.1.split(['"', '\'']).nth(1)?)
}
