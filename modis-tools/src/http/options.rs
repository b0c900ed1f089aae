//! What the host decides about requests and replies.

use std::fmt;
use std::time::Duration;

use crate::io::net::Variables;

/// What the model is given of a successful reply.
///
/// In every mode, a reply that is labelled as JSON is also the result's structured content.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ResultMode {
    /// The body as it is.
    #[default]
    Text,
    /// The body as compact JSON and as structured content, whatever its label. Any other body stays text.
    Json,
    /// The status code, a line break, and the body.
    StatusAndText,
}

/// Headers, limits and the form of results, for any number of HTTP tools.
#[derive(Clone)]
#[must_use]
pub struct HttpOptions {
    pub(super) headers: Vec<(String, String)>,
    pub(super) variables: Variables,
    pub(super) timeout: Duration,
    pub(super) max_response_bytes: usize,
    pub(super) result_mode: ResultMode,
}

impl Default for HttpOptions {
    fn default() -> Self {
        Self {
            headers: Vec::new(),
            variables: Variables::default(),
            timeout: Duration::from_secs(30),
            max_response_bytes: 10 << 20,
            result_mode: ResultMode::default(),
        }
    }
}

impl HttpOptions {
    /// No headers, and the default limits.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sends a header with every request. No argument can replace it.
    ///
    /// `${NAME}` and `${NAME:-default}` in the value are expanded when the tool is built. What they
    /// stand for is hidden in results and errors, as is the value of a header named like a
    /// credential.
    pub fn with_header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Gives `${name}` a value. Any other variable comes from the environment.
    pub fn with_variable(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.variables.set(name.into(), value.into());
        self
    }

    /// Sets the time for a whole call, from connecting to the last byte; past it, the call is
    /// interrupted. The default is 30 seconds.
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Sets the most bytes of a reply's body; a larger one fails the call. The default is 10 MiB.
    pub fn with_max_response_bytes(self, max_response_bytes: usize) -> Self {
        Self { max_response_bytes, ..self }
    }

    /// Sets what the model is given of a reply. The default is [`ResultMode::Text`].
    pub fn with_result_mode(self, result_mode: ResultMode) -> Self {
        Self { result_mode, ..self }
    }
}

/// Leaves out the values of headers and variables.
impl fmt::Debug for HttpOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HttpOptions")
            .field("headers", &self.headers.iter().map(|(name, _)| name).collect::<Vec<_>>())
            .field("timeout", &self.timeout)
            .field("max_response_bytes", &self.max_response_bytes)
            .field("result_mode", &self.result_mode)
            .finish_non_exhaustive()
    }
}
