//! The files that arguments name: links, `data:` URLs, and paths under the host's root.

use std::io;
use std::path::{Path, PathBuf};

use url::Url;

use super::disk::blocking;
use super::exchange::{Exchange, Request};
use super::{MediaError, MediaErrorKind, mime};
use crate::ContentPart;
use crate::io::confined::Folder;
use crate::io::net::is_web;
use crate::io::read;

pub(super) struct Upload {
    pub(super) file_name: String,
    pub(super) mime_type: String,
    pub(super) bytes: Vec<u8>,
}

/// Whether this names a file on some server, which a service can fetch for itself.
pub(super) fn is_link(source: &str) -> bool {
    source.contains("://")
        && Url::parse(source).is_ok_and(|url| url.has_host() && url.scheme() != "file")
}

/// Reads the inputs of one call.
pub(super) struct Inputs<'a> {
    exchange: Exchange<'a>,
    bytes_left: usize,
}

impl<'a> Inputs<'a> {
    pub(super) fn new(exchange: Exchange<'a>) -> Self {
        Self { exchange, bytes_left: exchange.settings.max_input_bytes }
    }

    /// A link as it is, and any other file as a `data:` URL.
    pub(super) async fn url(&mut self, name: &str, source: &str) -> Result<String, MediaError> {
        if is_link(source) {
            return Ok(source.into());
        }
        let Upload { mime_type, bytes, .. } = self.upload(name, source).await?;
        Ok(ContentPart::from_bytes(mime_type, bytes).url().into_owned())
    }

    /// The file that the argument `name` gives as `source`.
    pub(super) async fn upload(&mut self, name: &str, source: &str) -> Result<Upload, MediaError> {
        let (file_name, claimed_type, bytes) = if source.starts_with("data:") {
            let part = ContentPart::from_url("", source);
            let invalid = || MediaError::argument(name, "is a `data:` URL without valid base64");
            (String::new(), mime::of_header(part.mime_type()), part.bytes().ok_or_else(invalid)?)
        } else if is_link(source) {
            self.fetch(name, source).await?
        } else {
            let path = Url::parse(source).ok().filter(|url| url.scheme() == "file");
            let path = path.and_then(|url| url.to_file_path().ok()).unwrap_or(source.into());
            let file_name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            (file_name, None, self.read(name, path).await?)
        };
        let limit = self.exchange.settings.max_input_bytes;
        self.bytes_left = self.bytes_left.checked_sub(bytes.len()).ok_or_else(|| {
            MediaError::argument(name, format!("takes the inputs over {limit} bytes, the limit"))
        })?;
        if bytes.is_empty() {
            return Err(MediaError::argument(name, "names an empty file"));
        }
        // Also keeps a model from sending a service the keys or sources that lie under the root.
        let named_type = mime::of_name(&file_name);
        let mime_type = mime::of_bytes(&bytes).or(named_type).map(String::from).or(claimed_type);
        let mime_type = mime_type
            .ok_or_else(|| MediaError::argument(name, "is not an image, a video or a sound"))?;
        // A video passes for either, since services take its frames or its sound.
        let (wanted, wrong) =
            if name == "image" { ("an image", "audio/") } else { ("a recording", "image/") };
        if mime_type.starts_with(wrong) {
            return Err(MediaError::argument(name, format!("must be {wanted}, not {mime_type}")));
        }
        // Services tell an upload's format by its extension.
        let file_name = match named_type {
            Some(named_type) if named_type == mime_type => file_name,
            _ => format!("{name}.{}", mime::extension(&mime_type)),
        };
        Ok(Upload { file_name, mime_type, bytes })
    }

    /// The file's name, the type that its server claims, and its bytes.
    async fn fetch(
        &self,
        name: &str,
        link: &str,
    ) -> Result<(String, Option<String>, Vec<u8>), MediaError> {
        let origins = &self.exchange.settings.input_origins;
        let is_allowed = |url: &Url| {
            let mut allowed = origins.iter().filter_map(|origin| Url::parse(origin).ok());
            is_web(url) && allowed.any(|allowed| allowed.origin() == url.origin())
        };
        let url = Url::parse(link).ok().filter(is_allowed).ok_or_else(|| {
            denied(
                name,
                "must be a file: the service takes no links, and this one may not be fetched",
            )
        })?;
        let file_name = url.path().rsplit('/').next().unwrap_or_default().to_owned();
        let request = Request { is_untrusted: true, ..Request::new("GET", url) };
        let reply = self.exchange.send(request).await.and_then(|reply| self.exchange.accept(reply));
        let reply = reply
            .map_err(|error| MediaError::argument(name, format!("cannot be fetched: {error}")))?;
        Ok((file_name, reply.header("content-type").and_then(mime::of_header), reply.body))
    }

    async fn read(&self, name: &str, path: PathBuf) -> Result<Vec<u8>, MediaError> {
        let Some(root) = self.exchange.settings.root.clone() else {
            return Err(denied(name, "must be a URL: the host allows no local files"));
        };
        let most = self.bytes_left.saturating_add(1);
        match blocking(move || read_under(&root, &path, most)).await {
            Ok(Some(bytes)) => Ok(bytes),
            Ok(None) => Err(denied(name, "names a file outside the root")),
            Err(error) => Err(MediaError::argument(name, format!("cannot be read: {error}"))),
        }
    }
}

/// Up to `most` bytes of the regular file at `path`, or nothing if that leads outside `root`.
fn read_under(root: &Path, path: &Path, most: usize) -> io::Result<Option<Vec<u8>>> {
    let root = Folder::open(root)?;
    let Some(located) = root.locate(path) else { return Ok(None) };
    Ok(Some(read::up_to(root.open_file(&located)?, most)?.0))
}

fn denied(name: &str, reason: &str) -> MediaError {
    MediaError::new(MediaErrorKind::Denied, MediaError::argument(name, reason).to_string())
}
