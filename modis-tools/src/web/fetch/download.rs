//! A response's bytes, and what they really are.

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use url::Url;

use crate::io::encoding::{self, NotText};
use crate::web::{WebError, WebErrorKind};

/// How far into a page its `<meta charset>` is looked for.
const HEAD_BYTES: usize = 8192;
const MAX_STRAY_NULS: usize = 8;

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
        if let Some(found) = encoding::media_type(&self.body[..self.body.len().min(64)]) {
            return found.to_owned();
        }
        let header = self.content_type.as_deref().unwrap_or("");
        let declared = header.split([';', ',']).next().unwrap_or("").trim().to_ascii_lowercase();
        match declared.as_str() {
            "application/xhtml+xml" => "text/html".to_owned(),
            "" | "application/octet-stream" if self.starts_like_html() => "text/html".to_owned(),
            "" => "application/octet-stream".to_owned(),
            _ => declared,
        }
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

    /// The body as text, in its real encoding.
    pub(crate) fn text(&self) -> Result<String, WebError> {
        let is_media = encoding::media_type(&self.body[..self.body.len().min(64)]).is_some();
        self.decode().filter(|_| !is_media).ok_or_else(|| {
            let (url, kind, size) = (&self.url, self.media_type(), self.body.len());
            let message =
                format!("{url} is not a page, text or a PDF: it is {kind}, {size} bytes.");
            WebErrorKind::UnsupportedContent.because(message)
        })
    }

    fn decode(&self) -> Option<String> {
        // A NUL marks a binary file, unless it is a stray one in what the server calls text.
        let has_no_nul_or_strays = |bytes: &[u8]| {
            let nuls = bytes.iter().take(HEAD_BYTES).filter(|&&byte| byte == 0).count();
            nuls == 0 || (nuls <= MAX_STRAY_NULS && self.media_type().starts_with("text/"))
        };
        if let Some(declared) = self.declared_encoding() {
            // A byte order mark overrides the declaration here.
            let text = declared.decode(&self.body).0;
            return has_no_nul_or_strays(text.as_bytes()).then(|| text.into_owned());
        }
        match encoding::decode(&self.body) {
            Ok(text) => Some(text.into_owned()),
            Err(NotText::Binary) if has_no_nul_or_strays(&self.body) => {
                let cleaned: Vec<_> = self.body.iter().copied().filter(|&byte| byte != 0).collect();
                encoding::decode(&cleaned).ok().map(String::from)
            }
            Err(_) => None,
        }
    }

    /// The encoding that the header or a `<meta>` names, unless the bytes show it to be wrong.
    fn declared_encoding(&self) -> Option<&'static Encoding> {
        let header = self.content_type.as_deref().unwrap_or("").to_ascii_lowercase();
        // A `<meta>` that can be read as ASCII is not in UTF-16, whatever it says.
        let in_page = || {
            let head = self.is_html().then(|| self.head())?;
            let mut tags = head.split("<meta").skip(1).filter_map(|rest| rest.split('>').next());
            tags.find_map(charset).map(Encoding::output_encoding)
        };
        let is_utf8 = std::str::from_utf8(&self.body).is_ok();
        // Legacy text is hardly ever valid UTF-8, but servers often send a stale default.
        let fits = |declared: &&'static Encoding| match *declared == UTF_8 {
            true => is_utf8,
            false => !is_utf8 || !declared.is_ascii_compatible(),
        };
        match charset(&header).filter(fits) {
            // Latin-1 is what servers say by default, and any bytes fit it.
            Some(sent) if sent != WINDOWS_1252 => Some(sent),
            sent => in_page().filter(fits).or(sent),
        }
    }
}

fn charset(text: &str) -> Option<&'static Encoding> {
    let value = text.split_once("charset")?.1.trim_start_matches(['=', ' ', '"', '\'']);
    let label = value.split(['"', '\'', ';', ' ', '/', ',']).next()?;
    Encoding::for_label_no_replacement(label.as_bytes())
}
