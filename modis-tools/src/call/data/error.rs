//! Failures: [`ToolError`] for tools to return, [`CallError`] for hosts to receive.

use std::borrow::Cow;
use std::error::Error;
use std::fmt;
use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::redact::without_credentials;
use crate::io::text::message_with_causes;

/// The most causes of an error that are searched for its kind.
const MAX_CAUSES: usize = 16;

/// What kind of failure a call had: the `type` of a MoDIS error.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// `validation`: what was sent is not a call.
    Validation,
    /// `unknown_tool`: no tool has that name.
    UnknownTool,
    /// `invalid_arguments`: the arguments do not fit.
    InvalidArguments,
    /// `policy_denied`: a hook or a policy forbade the call.
    PolicyDenied,
    /// `declined`: a request was declined, cancelled or left to expire.
    Declined,
    /// `suspended`: the call waits for an answer.
    Suspended,
    /// `not_started`: the tool never ran.
    NotStarted,
    /// `timeout`: the call ran out of time, and may have had effects.
    Timeout,
    /// `cancelled`: the call was stopped midway, and may have had effects.
    Cancelled,
    /// `panic`: the tool panicked, and may have had effects.
    Panic,
    /// `internal`: the tool returned an error.
    Internal,
    /// A tool's own kind. Make one with [`ErrorKind::custom`].
    #[non_exhaustive]
    Custom(Cow<'static, str>),
}

const NAMES: &[(ErrorKind, &str)] = &[
    (ErrorKind::Validation, "validation"),
    (ErrorKind::UnknownTool, "unknown_tool"),
    (ErrorKind::InvalidArguments, "invalid_arguments"),
    (ErrorKind::PolicyDenied, "policy_denied"),
    (ErrorKind::Declined, "declined"),
    (ErrorKind::Suspended, "suspended"),
    (ErrorKind::NotStarted, "not_started"),
    (ErrorKind::Timeout, "timeout"),
    (ErrorKind::Cancelled, "cancelled"),
    (ErrorKind::Panic, "panic"),
    (ErrorKind::Internal, "internal"),
];

impl ErrorKind {
    /// The kind with this name on the wire, such as `"not_found"`.
    pub fn custom(name: impl Into<Cow<'static, str>>) -> Self {
        let name = name.into();
        let known = NAMES.iter().find(|(_, known)| *known == name);
        known.map_or(Self::Custom(name), |(kind, _)| kind.clone())
    }

    /// The name on the wire.
    pub fn as_str(&self) -> &str {
        match self {
            Self::Custom(name) => name,
            _ => NAMES.iter().find(|(kind, _)| kind == self).map_or("internal", |(_, name)| name),
        }
    }
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// Why a call failed. Its [`source`](Error::source) is the error that the tool returned.
#[derive(Clone, Debug)]
pub struct CallError {
    kind: ErrorKind,
    message: String,
    details: Option<Box<Value>>,
    source: Option<Arc<dyn Error + Send + Sync>>,
}

impl CallError {
    /// The kind of failure.
    pub fn kind(&self) -> &ErrorKind {
        &self.kind
    }

    /// What the model is told.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Data about the failure, for the host.
    pub fn details(&self) -> Option<&Value> {
        self.details.as_deref()
    }
}

impl fmt::Display for CallError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl Error for CallError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        self.source.as_deref().map(|source| source as _)
    }
}

/// What a tool fails with. `?` makes one from any error or string.
///
/// Like `anyhow::Error` it is not itself an [`Error`], which is what allows that conversion.
#[derive(Clone, Debug)]
pub struct ToolError(Box<(CallError, Map<String, Value>)>);

impl ToolError {
    /// An error of a given kind, with a message for the model. Credentials in its URLs are left out.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let message = without_credentials(message.into());
        let error = CallError { kind, message, details: None, source: None };
        Self(Box::new((error, Map::new())))
    }

    /// Changes the kind, keeping the message and the source.
    #[must_use]
    pub fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.0.kind = kind;
        self
    }

    /// Adds data for the host, which the model is not shown.
    #[must_use]
    pub fn with_details(mut self, details: Value) -> Self {
        self.0.0.details = Some(Box::new(details));
        self
    }

    /// Adds an entry to the result's metadata.
    #[must_use]
    pub fn with_metadata(mut self, key: impl Into<String>, value: impl Into<Value>) -> Self {
        self.0.1.insert(key.into(), value.into());
        self
    }

    /// The kind of failure.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.0.kind
    }

    pub(crate) fn never_started(cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::NotStarted, format!("It never started, because {cause}."))
    }

    /// The words and the kind of an error.
    #[cold]
    pub(crate) fn describing(error: &(dyn Error + 'static)) -> Self {
        let message = message_with_causes(error);
        let causes = std::iter::successors(error.source(), |cause| (*cause).source());
        let label = causes.take(MAX_CAUSES).find_map(|cause| cause.downcast_ref());
        let Some(&Label { kind, status }) = label else {
            return Self::new(ErrorKind::Internal, message);
        };
        let message = message.strip_suffix(&format!(": {kind}")).unwrap_or(&message);
        let error = Self::new(ErrorKind::custom(kind), message);
        let Some(status) = status else { return error };
        error.with_details(json!({ "status": status })).with_metadata("status", status)
    }

    pub(crate) fn into_parts(self) -> (CallError, Map<String, Value>) {
        *self.0
    }
}

impl<E: Into<Box<dyn Error + Send + Sync>>> From<E> for ToolError {
    #[cold]
    fn from(error: E) -> Self {
        let source = error.into();
        let mut error = Self::describing(&*source);
        error.0.0.source = Some(source.into());
        error
    }
}

/// The source of a library error that has a kind of its own. As a source, it survives `?` and `anyhow`.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{kind}")]
pub(crate) struct Label {
    pub(crate) kind: &'static str,
    /// The HTTP status, if a server's answer was the failure.
    pub(crate) status: Option<u16>,
}

impl fmt::Display for ToolError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.0.fmt(f)
    }
}
