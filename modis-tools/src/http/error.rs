//! What can be wrong with an HTTP tool's set-up, and with a call's arguments.

use std::fmt::Display;

use crate::{ErrorKind, ToolError};

/// An HTTP tool or an OpenAPI import cannot be set up. The message names the setting, the variable
/// or the document at fault, and quotes no secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct HttpConfigError {
    message: String,
}

impl HttpConfigError {
    pub(super) fn new(reason: impl Display) -> Self {
        Self { message: reason.to_string() }
    }

    /// `location` is the document's path, or the origin of its URL.
    pub(super) fn document(location: impl Display, reason: String) -> Self {
        Self { message: format!("{location}: {reason}") }
    }
}

/// Refuses an argument that fits the schema, but cannot be put in a request.
pub(super) fn refuse(argument: &str, reason: &str) -> ToolError {
    ToolError::new(ErrorKind::InvalidArguments, format!("`{argument}` {reason}."))
}
