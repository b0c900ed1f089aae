//! Why a run, or one request to a model, failed.

use std::error::Error;
use std::fmt;

use super::{AgentError, BoxError, Run};
use crate::DialectError;

/// A run that could not go on, with everything that it had done by then.
pub struct RunError {
    cause: Box<Failure>,
    run: Run,
}

/// The ways in which a run fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RunErrorKind {
    /// It could not start: the prompt is empty, a file or a message cannot be sent, the tool choice
    /// names no tool, an agent cannot be put together, the session is not the run's, or the
    /// conversation is in another dialect than the model's.
    Setup,
    /// The model gave no reply, even after retries. [`RunError::model_error`] says more.
    Model,
    /// The tools cannot be sent in the model's dialect, or its reply is not in that dialect.
    Dialect,
    /// The host's [checkpoint](super::Ask::on_checkpoint) returned an error, or the tools'
    /// [stored state](crate::Session::stored_state) cannot be saved.
    Checkpoint,
}

impl RunError {
    pub(super) fn new(cause: Failure, run: Run) -> Self {
        Self { cause: Box::new(cause), run }
    }

    /// The kind of failure.
    pub fn kind(&self) -> RunErrorKind {
        match &*self.cause {
            Failure::Model(_) => RunErrorKind::Model,
            Failure::Dialect(_) => RunErrorKind::Dialect,
            Failure::Checkpoint(_) => RunErrorKind::Checkpoint,
            Failure::Agent(_) | Failure::Setup(_) => RunErrorKind::Setup,
        }
    }

    /// Why the model gave no reply, if that is what failed.
    pub fn model_error(&self) -> Option<&ModelError> {
        match &*self.cause {
            Failure::Model(error) => Some(error),
            _ => None,
        }
    }

    /// The run up to the failure.
    pub fn run(&self) -> &Run {
        &self.run
    }

    /// The run up to the failure. [Resuming](super::Client::resume) it repeats no finished call.
    pub fn into_run(self) -> Run {
        self.run
    }
}

impl fmt::Display for RunError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.cause.fmt(f)
    }
}

/// Leaves out the run, since `main` prints an error this way.
impl fmt::Debug for RunError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RunError").field("cause", &self.cause).finish_non_exhaustive()
    }
}

impl Error for RunError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        self.cause.source()
    }
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error(transparent)]
    Dialect(#[from] DialectError),
    #[error("the run could not be stored: {0}")]
    Checkpoint(BoxError),
    #[error(transparent)]
    Agent(#[from] AgentError),
    #[error("{0}")]
    Setup(String),
}

/// A model gave no reply.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct ModelError {
    kind: ModelErrorKind,
    pub(super) message: String,
    status: Option<u16>,
    /// From the most exact to the most general.
    pub(super) codes: Vec<String>,
}

/// The ways in which a model gives no reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ModelErrorKind {
    /// No request can be made: a key is missing, or a URL, header or field is invalid.
    Configuration,
    /// The server cannot be reached, or the connection broke.
    Connection,
    /// The reply took too long, or its stream stalled.
    Timeout,
    /// The server answered with an error, by its status or inside a reply.
    Provider,
    /// The reply cannot be read, is too large, or was still no answer when asked for again.
    InvalidReply,
}

impl ModelError {
    /// An error of this kind.
    #[cold]
    pub fn new(kind: ModelErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), status: None, codes: Vec::new() }
    }

    /// Adds the HTTP status.
    #[must_use]
    pub fn with_status(self, status: u16) -> Self {
        Self { status: Some(status), ..self }
    }

    /// Adds a name that the provider has for the error, more general than any so far.
    #[must_use]
    pub fn with_code(mut self, code: impl Into<String>) -> Self {
        self.codes.push(code.into());
        self
    }

    /// The provider's most exact name for the error, such as `context_length_exceeded`: Anthropic's
    /// `error_code`, or else the error's `code`, `type` or `status`.
    pub fn code(&self) -> Option<&str> {
        self.codes.first().map(String::as_str)
    }

    /// The provider's most general name for it, such as `invalid_request_error`.
    pub fn category(&self) -> Option<&str> {
        self.codes.last().map(String::as_str)
    }

    /// The kind of failure.
    pub fn kind(&self) -> ModelErrorKind {
        self.kind
    }

    /// The HTTP status, if that is how the server refused.
    pub fn status(&self) -> Option<u16> {
        self.status
    }
}
