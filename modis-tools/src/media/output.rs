//! Makes a result of a job's last reply: finds its files, then downloads and saves them.

use std::path::PathBuf;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use serde_json::Value;
use url::Url;

use super::disk::{blocking, save};
use super::engine::Settings;
use super::error::bad_reply;
use super::exchange::{Exchange, Request};
use super::input::is_link;
use super::style::Operation;
use super::verbs::Kind;
use super::{MediaError, MediaErrorKind, MediaFile, MediaResult, TransportResponse, dotted, mime};
use crate::ContentPart;
use crate::io::net::is_web;

const MAX_FILES: usize = 100;
/// Anything longer is a file's content in the wrong place, and must not reach a model as text.
const MAX_URL_BYTES: usize = 8 << 10;

pub(super) struct Output<'a> {
    pub(super) exchange: Exchange<'a>,
    pub(super) operation: &'a Operation,
    /// The wait before a failed download is first repeated.
    pub(super) pause: Duration,
}

enum Found {
    Link(String),
    Bytes { claimed_type: Option<String>, bytes: Vec<u8> },
}

impl Found {
    fn size(&self) -> usize {
        match self {
            Self::Link(_) => 0,
            Self::Bytes { bytes, .. } => bytes.len(),
        }
    }
}

impl Output<'_> {
    pub(super) async fn read(
        self,
        reply: TransportResponse,
        status: &str,
    ) -> Result<MediaResult, MediaError> {
        let mut result = MediaResult::new(status);
        if self.operation.kind == Kind::Text {
            result.text = Some(self.exchange.service.secrets.hide(&self.text(&reply)?));
            return Ok(result);
        }
        let files = if self.operation.is_binary {
            self.binary(reply)?
        } else {
            self.files(&reply, &mut result.warnings)?
        };
        let Settings { max_result_bytes: max_bytes, downloads, .. } = *self.exchange.settings;
        let size: usize = files.iter().map(Found::size).sum();
        let mut room =
            max_bytes.checked_sub(size).ok_or_else(|| MediaError::too_large(max_bytes))?;
        for mut file in files {
            if downloads && let Found::Link(link) = &file {
                match self.download(link, room).await {
                    Ok(downloaded) => (room, file) = (room - downloaded.size(), downloaded),
                    Err(error) => result.warnings.push(format!("not downloaded: {error}")),
                }
            }
            let file = self.keep(file, &mut result.warnings).await;
            result.files.push(file);
        }
        Ok(result)
    }

    fn text(&self, reply: &TransportResponse) -> Result<String, MediaError> {
        // A provider option can ask for plain text or subtitles in place of JSON.
        let is_plain = reply.header("content-type").is_some_and(|content_type| {
            content_type.starts_with("text/plain") || content_type.starts_with("text/vtt")
        });
        let whole = || Ok(String::from_utf8_lossy(&reply.body).into_owned());
        match (self.exchange.json(reply), &self.operation.result_path) {
            (Err(error), _) if error.kind() == MediaErrorKind::Api => Err(error),
            (Ok(json), Some(path)) => {
                dotted::scalar(&json, path).ok_or_else(|| self.no_result(reply))
            }
            (Err(error), _) if !is_plain && !self.operation.is_binary => Err(error),
            _ => whole(),
        }
    }

    fn binary(&self, reply: TransportResponse) -> Result<Vec<Found>, MediaError> {
        let content_type = reply.header("content-type").unwrap_or_default();
        let is_text = content_type.starts_with("text/")
            || content_type.contains("json")
            || is_message(&reply.body);
        if reply.body.is_empty() || (is_text && mime::of_bytes(&reply.body).is_none()) {
            return Err(match self.exchange.json(&reply) {
                Err(error) if error.kind() == MediaErrorKind::Api => error,
                _ => {
                    let fault = format!("the reply is no {}", self.operation.kind.noun());
                    self.exchange.unexpected(&fault, &reply)
                }
            });
        }
        Ok(vec![Found::Bytes { claimed_type: mime::of_header(content_type), bytes: reply.body }])
    }

    /// One unreadable file does not cost the others.
    fn files(
        &self,
        reply: &TransportResponse,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<Found>, MediaError> {
        let json = self.exchange.json(reply)?;
        let at = |path: &Option<String>| {
            path.as_ref().map(|path| dotted::strings(&json, path)).unwrap_or_default()
        };
        let encoded = at(&self.operation.base64_path);
        // A service that gives both gives the same files twice.
        let found: Vec<_> = match encoded.is_empty() {
            true => at(&self.operation.result_path).into_iter().map(link).collect(),
            false => encoded.into_iter().map(decoded).collect(),
        };
        if found.len() > MAX_FILES {
            return Err(bad_reply(format!("over {MAX_FILES} files")));
        }
        let faults: Vec<_> = found
            .iter()
            .filter_map(|file| file.as_ref().err())
            .map(MediaError::to_string)
            .collect();
        warnings.extend(faults.iter().map(|fault| format!("left out: {fault}")));
        let files: Vec<_> = found.into_iter().flatten().collect();
        match faults.first() {
            _ if !files.is_empty() => Ok(files),
            Some(fault) => Err(self.exchange.unexpected(fault, reply)),
            None => Err(self.no_result(reply)),
        }
    }

    fn no_result(&self, reply: &TransportResponse) -> MediaError {
        let paths = [&self.operation.result_path, &self.operation.base64_path];
        let paths: Vec<_> = paths.into_iter().flatten().map(String::as_str).collect();
        self.exchange.unexpected(&format!("no result at {}", paths.join(" or ")), reply)
    }

    async fn download(&self, link: &str, room: usize) -> Result<Found, MediaError> {
        let url = self.exchange.service.base_url.join(link).ok().filter(is_web);
        let url = url.ok_or_else(|| bad_reply("it is not a web URL"))?;
        let named_type = mime::of_name(url.path()).map(String::from);
        let reply = self.exchange.send_with_retries(Request::new("GET", url), self.pause).await?;
        match self.binary(reply)?.pop() {
            Some(Found::Bytes { claimed_type, bytes }) if bytes.len() <= room => {
                Ok(Found::Bytes { claimed_type: claimed_type.or(named_type), bytes })
            }
            _ => Err(MediaError::too_large(self.exchange.settings.max_result_bytes)),
        }
    }

    /// A link that works away from the service, and holds no secret.
    fn public_link(&self, link: String, warnings: &mut Vec<String>) -> String {
        let service = self.exchange.service;
        let link = match service.base_url.join(&link) {
            Ok(mut whole) if !is_link(&link) => {
                // These fail only for a URL that cannot hold credentials.
                let _ = (whole.set_username(""), whole.set_password(None));
                whole.into()
            }
            _ => link,
        };
        let shown = service.secrets.hide(&link);
        if shown != link {
            warnings.push("not downloaded, and its URL needs the key that is hidden in it".into());
        }
        shown
    }

    /// Bytes that cannot be saved stay in memory: they have been paid for.
    async fn keep(&self, file: Found, warnings: &mut Vec<String>) -> MediaFile {
        let kind = self.operation.kind;
        let (claimed_type, bytes) = match file {
            Found::Bytes { claimed_type, bytes } => (claimed_type, bytes),
            Found::Link(link) => {
                let path = link.split(['?', '#']).next().unwrap_or_default();
                let mime_type = mime::of_name(path).unwrap_or(mime::usual(kind));
                let link = self.public_link(link, warnings);
                return MediaFile { part: ContentPart::from_url(mime_type, link), path: None };
            }
        };
        let mime_type = mime::of_bytes(&bytes).or(claimed_type.as_deref());
        let mime_type = mime_type.unwrap_or(mime::usual(kind));
        if let Some(folder) = self.exchange.settings.output_dir.clone() {
            let (content, extension) = (bytes.clone(), mime::extension(mime_type));
            match blocking(move || save(&folder, kind.noun(), &extension, &content)).await {
                Ok(path) => return saved(mime_type, path),
                Err(error) => warnings.push(format!("not saved: {error}")),
            }
        }
        MediaFile { part: ContentPart::from_bytes(mime_type, bytes), path: None }
    }
}

fn link(text: &str) -> Result<Found, MediaError> {
    if text.starts_with("data:") {
        decoded(text)
    } else if text.len() > MAX_URL_BYTES {
        Err(bad_reply("the result is too long for a URL; a style names base64 with `base64Path`"))
    } else if Url::parse(text).is_ok_and(|url| url.scheme() == "file") {
        // A host takes a `file:` URL for one that was saved here.
        Err(bad_reply("the result is a `file:` URL"))
    } else if is_link(text) || is_relative_link(text) {
        Ok(Found::Link(text.into()))
    } else {
        Err(bad_reply("the result is not a URL"))
    }
}

/// Any text is a relative URL by the standard, even a sentence that refuses the job.
fn is_relative_link(text: &str) -> bool {
    let is_path = text.contains('/') && !text.contains(char::is_whitespace);
    Url::parse(text).is_err() && (is_path || mime::of_name(text).is_some())
}

/// Whether this is JSON or a web page, whatever type the server gave it.
fn is_message(body: &[u8]) -> bool {
    let body = body.trim_ascii_start();
    let head = body[..body.len().min(16)].to_ascii_lowercase();
    head.starts_with(b"<!doctype html")
        || head.starts_with(b"<html")
        || (head.starts_with(b"{") && serde_json::from_slice::<Value>(body).is_ok())
}

/// Reads base64 in either alphabet, alone or as a `data:` URL.
fn decoded(text: &str) -> Result<Found, MediaError> {
    let labelled = text.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,"));
    let (label, data) = labelled.unwrap_or(("", text));
    let data: String = data.trim_end().trim_end_matches('=').split_ascii_whitespace().collect();
    let bytes = STANDARD_NO_PAD.decode(&data).or_else(|_| URL_SAFE_NO_PAD.decode(&data));
    let bytes = bytes.map_err(|_| bad_reply("the result is not valid base64"))?;
    Ok(Found::Bytes { claimed_type: mime::of_header(label), bytes })
}

fn saved(mime_type: &str, path: PathBuf) -> MediaFile {
    let url = Url::from_file_path(&path).map_or_else(|()| path.display().to_string(), String::from);
    let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    MediaFile { part: ContentPart::from_url(mime_type, url).with_name(name), path: Some(path) }
}
