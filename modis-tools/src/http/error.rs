//! What can be wrong with an HTTP tool's set-up.

use crate::net::UnsetVariable;
use crate::{DefinitionError, ErrorKind, ToolError};

/// An HTTP tool or an OpenAPI import cannot be set up. No message quotes a secret.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum HttpError {
    /// A `${NAME}` has no value.
    #[error("the variable `{0}` is not set")]
    UnsetVariable(String),
    /// A URL, method, header, credential or filter is wrong.
    #[error("{0}")]
    Setting(String),
    /// The tool's name or schema is wrong.
    #[error(transparent)]
    Definition(#[from] DefinitionError),
    /// The OpenAPI document cannot be had, or is not OpenAPI 3.
    #[error("{location}: {reason}")]
    #[non_exhaustive]
    Document {
        /// Its path, or the origin of its URL.
        location: String,
        /// What is wrong with it.
        reason: String,
    },
}

impl HttpError {
    pub(super) fn unset(variable: UnsetVariable) -> Self {
        Self::UnsetVariable(variable.0)
    }

    pub(super) fn document(location: impl ToString, reason: String) -> Self {
        Self::Document { location: location.to_string(), reason }
    }
}

/// Refuses an argument that fits the schema, but cannot be put in a request.
pub(super) fn refuse(argument: &str, reason: &str) -> ToolError {
    ToolError::new(ErrorKind::InvalidArguments, format!("`{argument}` {reason}."))
}
