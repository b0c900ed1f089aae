//! Why a style cannot be used, and why a call failed.

/// A style cannot be read, is malformed, or uses a variable that is not set.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct MediaStyleError {
    key: String,
    message: String,
}

impl MediaStyleError {
    /// `style` is the name or path that it was loaded by. It may be empty, and so may `key`.
    pub(super) fn new(style: &str, key: &str, reason: impl ToString) -> Self {
        let style = if style.is_empty() { String::new() } else { format!(" {style}") };
        let place = if key.is_empty() { String::new() } else { format!("`{key}`: ") };
        Self {
            key: key.into(),
            message: format!("media style{style}: {place}{}", reason.to_string()),
        }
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
    status: Option<u16>,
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
    /// The service answered with a [status](MediaError::http_status) outside 2xx.
    Http,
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
        Self { kind, message: message.into(), job_id: None, status: None }
    }

    pub(super) fn http(status: u16, reason: &str) -> Self {
        let error = Self::new(MediaErrorKind::Http, format!("HTTP {status}: {reason}"));
        Self { status: Some(status), ..error }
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

    /// The status of the service's reply, if the kind is [`Http`](MediaErrorKind::Http).
    pub fn http_status(&self) -> Option<u16> {
        self.status
    }

    /// The service's id for the job, if it gave one before the failure.
    pub fn job_id(&self) -> Option<&str> {
        self.job_id.as_deref()
    }

    /// Whether the same request may well succeed later.
    pub(super) fn is_passing(&self) -> bool {
        matches!(self.kind, MediaErrorKind::Network | MediaErrorKind::BadReply)
            || matches!(self.status, Some(408 | 425 | 429 | 500..))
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
        if !matches!(self.kind, Api | Http | JobFailed | Timeout) {
            self.message = format!("{verb}: {}", self.message);
        }
        self
    }
}

pub(super) fn bad_reply(message: impl Into<String>) -> MediaError {
    MediaError::new(MediaErrorKind::BadReply, message)
}

pub(super) fn network(message: impl Into<String>) -> MediaError {
    MediaError::new(MediaErrorKind::Network, message)
}
