//! Why a search or a fetch failed.

use serde_json::json;

use crate::net::{self, BodyError};
use crate::{ErrorKind, ToolError};

/// What kind of failure a search or a fetch had.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WebErrorKind {
    /// Not an http or https URL, or not a host.
    InvalidUrl,
    /// The address is not public, and the host has not allowed it.
    UnsafeUrl,
    /// The name is unknown, or the connection failed.
    Network,
    /// The time limit passed.
    Timeout,
    /// A size limit was passed.
    TooLarge,
    /// The redirects did not end.
    TooManyRedirects,
    /// The page's server answered with an error status.
    PageHttp,
    /// The content is not HTML, text or PDF.
    UnsupportedContent,
    /// The content is damaged, or the provider could not extract it.
    Unreadable,
    /// Poppler is not installed.
    MissingProgram,
    /// A search option, a pattern or a position is not valid.
    InvalidQuery,
    /// The provider's key is missing or was refused.
    Unauthorized,
    /// The provider's account has run out.
    NoCredit,
    /// The server wants fewer requests.
    RateLimited,
    /// The provider took the request for a robot's.
    Blocked,
    /// The engines behind a metasearch service failed.
    EnginesFailed,
    /// The provider failed in another way.
    Provider,
    /// No page is open.
    NoPage,
    /// An id names nothing in this conversation.
    UnknownReference,
}

impl WebErrorKind {
    /// The `type` of a tool's error, such as `"unsafe_url"`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::InvalidUrl => "invalid_url",
            Self::UnsafeUrl => "unsafe_url",
            Self::Network => "network",
            Self::Timeout => "timeout",
            Self::TooLarge => "too_large",
            Self::TooManyRedirects => "too_many_redirects",
            Self::PageHttp => "page_http",
            Self::UnsupportedContent => "unsupported_content",
            Self::Unreadable => "unreadable",
            Self::MissingProgram => "missing_program",
            Self::InvalidQuery => "invalid_arguments",
            Self::Unauthorized => "unauthorized",
            Self::NoCredit => "no_credit",
            Self::RateLimited => "rate_limited",
            Self::Blocked => "blocked",
            Self::EnginesFailed => "engines_failed",
            Self::Provider => "provider",
            Self::NoPage => "no_page",
            Self::UnknownReference => "unknown_reference",
        }
    }

    pub(super) fn because(self, message: impl Into<String>) -> WebError {
        WebError::new(self, message)
    }
}

/// A failed search or fetch. Its message names the cause and holds no key.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct WebError {
    kind: WebErrorKind,
    message: String,
    status: Option<u16>,
}

impl WebError {
    /// An error with a message for the model.
    pub fn new(kind: WebErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), status: None }
    }

    /// The kind of failure.
    pub fn kind(&self) -> WebErrorKind {
        self.kind
    }

    /// The HTTP status, if a server's answer was the failure.
    pub fn status(&self) -> Option<u16> {
        self.status
    }

    /// The error for a tool to return. Unlike `?`, this keeps the kind.
    pub fn into_tool_error(self) -> ToolError {
        let (kind, status) = (ErrorKind::custom(self.kind.as_str()), self.status);
        let error = ToolError::from(self).with_kind(kind);
        match status {
            Some(status) => {
                error.with_details(json!({ "status": status })).with_metadata("status", status)
            }
            None => error,
        }
    }

    pub(super) fn with_status(mut self, status: u16) -> Self {
        self.status = Some(status);
        self
    }

    /// A request to `peer` that got no response.
    pub(super) fn from_request(peer: &str, error: reqwest::Error) -> Self {
        WebErrorKind::Network.because(format!("Cannot reach {peer}: {}", net::describe(error)))
    }

    /// A response from `peer` that could not be read to its end.
    pub(super) fn from_body(peer: &str, error: BodyError) -> Self {
        let kind = match error {
            BodyError::TooLarge(_) => WebErrorKind::TooLarge,
            BodyError::TimedOut => WebErrorKind::Timeout,
            BodyError::Broken(_) => WebErrorKind::Network,
        };
        kind.because(format!("Cannot read from {peer}: {error}"))
    }
}

/// Gives `work`, which waits on `peer`, a time limit.
pub(super) async fn within<T>(
    limit: std::time::Duration,
    peer: &str,
    work: impl Future<Output = Result<T, WebError>>,
) -> Result<T, WebError> {
    tokio::time::timeout(limit, work).await.unwrap_or_else(|_| {
        Err(WebErrorKind::Timeout
            .because(format!("{peer} did not answer in full within {limit:?}.")))
    })
}
