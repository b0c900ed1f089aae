//! Why a search or a fetch failed.

use reqwest::StatusCode;

#[cfg(any(feature = "browser", feature = "research"))]
use crate::ToolError;
use crate::call::data::Label;
use crate::io::net::{self, BodyError};

/// What kind of failure a search or a fetch had.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
    /// Poppler or Chromium is not installed.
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
///
/// In a tool of your own, `?` passes on its kind and status too:
///
/// ```
/// use modis_tools::web::Fetcher;
/// use modis_tools::{ToolCall, ToolError, ToolRegistry, tool};
///
/// /// Get a page's title.
/// #[tool(read_only)]
/// async fn title(
///     /// The page's URL.
///     url: &str,
/// ) -> Result<String, ToolError> {
///     let page = Fetcher::new().read(url).await?;
///     Ok(page.title().to_owned())
/// }
///
/// let mut registry = ToolRegistry::new();
/// registry.register(TitleTool)?;
/// let call = ToolCall::new("call_1", "title", r#"{"url": "two words"}"#);
/// let result = registry.execute_tool_call_blocking(&call);
/// assert_eq!(result.error().unwrap().kind().as_str(), "invalid_url");
/// # Ok::<(), modis_tools::RegistryError>(())
/// ```
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct WebError {
    kind: WebErrorKind,
    message: String,
    #[source]
    label: Label,
}

impl WebError {
    /// An error with a message for the model.
    pub fn new(kind: WebErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), label: Label { kind: kind.as_str(), status: None } }
    }

    /// Records the HTTP status with which a server refused.
    #[must_use]
    pub fn with_status(self, status: u16) -> Self {
        Self { label: Label { status: Some(status), ..self.label }, ..self }
    }

    /// The kind of failure.
    pub fn kind(&self) -> WebErrorKind {
        self.kind
    }

    /// The HTTP status, if a server's answer was the failure.
    pub fn status(&self) -> Option<u16> {
        self.label.status
    }

    /// A page's server answered with `status`, which is no success.
    pub(super) fn from_status(status: u16, url: &str) -> Self {
        let kind = if status == 429 { WebErrorKind::RateLimited } else { WebErrorKind::PageHttp };
        let reason = StatusCode::from_u16(status).ok().and_then(|status| status.canonical_reason());
        let message = format!("HTTP {status} {} from {url}", reason.unwrap_or("error"));
        kind.because(message).with_status(status)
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

/// A failure that only reaches a tool's caller, of a kind that [`WebErrorKind`] need not have.
#[cfg(any(feature = "browser", feature = "research"))]
pub(crate) fn fault(kind: &'static str, message: impl Into<String>) -> ToolError {
    ToolError::new(crate::ErrorKind::custom(kind), message)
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
