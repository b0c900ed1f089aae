//! Why a style cannot be used, and why a call failed.

use serde_json::Value;

use crate::net::Secrets;

/// An error page is seldom worth more of a model's context than this.
const MAX_MESSAGE_BYTES: usize = 2000;
/// A longer word that is no URL is taken for a file in base64.
const MAX_WORD_BYTES: usize = 200;

/// A style cannot be read, is malformed, or uses a variable that is not set.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("media style {style}: {}{reason}", key_prefix(.key))]
pub struct StyleError {
    style: String,
    key: String,
    reason: String,
}

fn key_prefix(key: &str) -> String {
    if key.is_empty() { String::new() } else { format!("`{key}`: ") }
}

impl StyleError {
    pub(super) fn new(style: &str, key: &str, reason: impl ToString) -> Self {
        Self { style: style.into(), key: key.into(), reason: reason.to_string() }
    }

    /// The style's file or name.
    pub fn style(&self) -> &str {
        &self.style
    }

    /// The key at fault, such as `verbs.image.idPath`, unless the whole file is.
    pub fn key(&self) -> Option<&str> {
        Some(self.key.as_str()).filter(|key| !key.is_empty())
    }
}

/// Why a [`MediaCall`](super::MediaCall) failed.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct MediaError {
    kind: MediaErrorKind,
    message: String,
    job_id: Option<String>,
}

/// What kind of failure a [`MediaError`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MediaErrorKind {
    /// No style declares the verb.
    Unsupported,
    /// An argument does not fit, or names a file that cannot be read. Nothing was started.
    InvalidArgument,
    /// An argument names a file or a URL that the host has not allowed. Nothing was started.
    Denied,
    /// The output folder cannot be made. Nothing was started.
    Output,
    /// No whole reply came. The service may still have acted on the request.
    Network,
    /// The service answered with this HTTP status.
    Http(u16),
    /// The reply holds an error, by the style's `errorEnvelope`.
    Api,
    /// The reply is not what the style describes.
    BadReply,
    /// The reply is over the size limit.
    TooLarge,
    /// The service says that the job failed.
    JobFailed,
    /// The job did not finish in time, and is left running.
    Timeout,
    /// The runtime shut down under the call.
    Interrupted,
}

impl MediaError {
    pub(super) fn new(kind: MediaErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), job_id: None }
    }

    pub(super) fn argument(name: &str, reason: impl AsRef<str>) -> Self {
        let message = format!("argument \"{name}\" {}", reason.as_ref());
        Self::new(MediaErrorKind::InvalidArgument, message)
    }

    pub(super) fn too_large(limit: usize) -> Self {
        Self::new(MediaErrorKind::TooLarge, format!("the result is over {limit} bytes, the limit"))
    }

    /// The kind of failure.
    pub fn kind(&self) -> MediaErrorKind {
        self.kind
    }

    /// The service's id for the job, if it gave one before the failure.
    pub fn job_id(&self) -> Option<&str> {
        self.job_id.as_deref()
    }

    /// Whether the same request may well succeed later.
    pub(super) fn is_passing(&self) -> bool {
        use MediaErrorKind::{BadReply, Http, Network};
        matches!(self.kind, Network | BadReply | Http(408 | 425 | 429 | 500..))
    }

    pub(super) fn noting(mut self, note: &str) -> Self {
        self.message += &format!(" ({note})");
        self
    }

    pub(super) fn of_job(self, id: &str) -> Self {
        let is_named = self.message.starts_with(&format!("job {id} "));
        let error = if is_named { self } else { self.noting(&format!("job {id}")) };
        Self { job_id: Some(id.into()), ..error }
    }

    /// Names the verb in a message that would not say what it is about.
    pub(super) fn of_verb(mut self, verb: &str) -> Self {
        use MediaErrorKind::{Api, Http, JobFailed, Timeout};
        if !matches!(self.kind, Api | Http(_) | JobFailed | Timeout) {
            self.message = format!("{verb}: {}", self.message);
        }
        self
    }
}

pub(super) fn bad_reply(message: impl Into<String>) -> MediaError {
    MediaError::new(MediaErrorKind::BadReply, message)
}

/// A reply as text, without any files that it holds.
pub(super) fn outline(body: &[u8]) -> String {
    match (serde_json::from_slice::<Value>(body), str::from_utf8(body)) {
        (Ok(mut json), _) => {
            drop_files(&mut json);
            json.to_string()
        }
        (_, Ok(text)) if text.trim().is_empty() => "[empty]".into(),
        (_, Ok(text)) if !text.contains('\0') && !is_encoded(text) => text.into(),
        _ => format!("[{} bytes of data]", body.len()),
    }
}

fn drop_files(json: &mut Value) {
    match json {
        Value::String(text) if is_encoded(text) => *text = format!("[{} bytes]", text.len()),
        Value::Array(items) => items.iter_mut().for_each(drop_files),
        Value::Object(members) => members.values_mut().for_each(drop_files),
        _ => {}
    }
}

fn is_encoded(text: &str) -> bool {
    text.len() > MAX_WORD_BYTES && text.is_ascii() && !text.contains(' ') && !text.contains("://")
}

/// A service's words, made fit for a message. Secrets go first, so that no cut can split one.
pub(super) fn quote(text: &str, secrets: &Secrets) -> String {
    let text = secrets.hide(text.trim());
    match text.floor_char_boundary(MAX_MESSAGE_BYTES) {
        end if end == text.len() => text,
        end => format!("{} [{} more bytes]", &text[..end], text.len() - end),
    }
}
