//! Why a request has no result, which says whether it may be sent again.

use reqwest::StatusCode;
use rmcp::ErrorData;
use rmcp::transport::DynamicTransportError;
use rmcp::transport::streamable_http_client::StreamableHttpError;
use serde_json::Value;

use super::mend::OUR_CODE;
use crate::mcp::auth::Hindrance;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Trouble {
    pub(super) kind: Kind,
    /// A clause about the server.
    pub(super) reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    /// It did not run, and will once a person has signed in.
    NeedsSignIn,
    /// It did not run, and there is no point in sending it again now.
    Unavailable,
    /// It did not run, since its connection or its session had ended.
    Unsent,
    /// It may have run.
    Lost,
    /// The server answered with this error.
    Refused(i32),
}

impl Kind {
    pub(super) fn because(self, reason: impl Into<String>) -> Trouble {
        Trouble { kind: self, reason: reason.into() }
    }
}

impl From<String> for Trouble {
    fn from(reason: String) -> Self {
        Kind::Unavailable.because(reason)
    }
}

impl From<&ErrorData> for Trouble {
    fn from(error: &ErrorData) -> Self {
        let reason = match error.code.0 {
            OUR_CODE => error.message.to_string(),
            code => format!("it answered with error {code}: {}", words(error)),
        };
        Kind::Refused(error.code.0).because(reason)
    }
}

/// An error's message with its data, which is often where the cause is.
pub(super) fn words(error: &ErrorData) -> String {
    match &error.data {
        None | Some(Value::Null) => error.message.to_string(),
        Some(Value::String(text)) if text.is_empty() => error.message.to_string(),
        Some(Value::String(text)) => format!("{} ({text})", error.message),
        Some(data) => format!("{} ({data})", error.message),
    }
}

/// Why a request over HTTP failed.
#[derive(Debug, thiserror::Error)]
pub(super) enum Fault {
    #[error("the request failed: {0}")]
    Unreached(String),
    #[error("the request failed: {0}")]
    Broken(String),
    /// With the words of the body.
    #[error("it answered HTTP {0}{colon}{1}", colon = if .1.is_empty() { "" } else { ": " })]
    Status(StatusCode, String),
    #[error(transparent)]
    Denied(#[from] Hindrance),
}

impl Fault {
    pub(super) fn within(error: &DynamicTransportError) -> Option<&Self> {
        match error.error.downcast_ref::<StreamableHttpError<Self>>() {
            Some(StreamableHttpError::Client(fault)) => Some(fault),
            _ => error.error.downcast_ref(),
        }
    }

    pub(super) fn trouble(&self) -> Trouble {
        let kind = match self {
            Self::Denied(Hindrance::SignedOut) => Kind::NeedsSignIn,
            Self::Denied(_) | Self::Status(StatusCode::TOO_MANY_REQUESTS, _) => Kind::Unavailable,
            Self::Unreached(_) => Kind::Unsent,
            Self::Status(status, _) if status.is_client_error() => Kind::Refused(0),
            Self::Status(..) | Self::Broken(_) => Kind::Lost,
        };
        kind.because(self.to_string())
    }
}
