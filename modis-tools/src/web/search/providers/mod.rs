//! The five providers. `endpoint` is their HTTP, `record` reads their JSON, and `operators`
//! writes queries for those that have a query language.

/// A setter of a provider's field `endpoint`.
macro_rules! endpoint_setter {
    (with_base_url) => {
        /// Sends requests to `url` instead, such as a gateway's. The address guard does not apply.
        pub fn with_base_url(mut self, url: impl Into<String>) -> Self {
            self.endpoint.base_url = url.into();
            self
        }
    };
    (with_timeout) => {
        /// Sets the time for one request. The default is 45 seconds; a slower one fails with
        /// [`WebErrorKind::Timeout`](crate::web::WebErrorKind::Timeout).
        pub fn with_timeout(mut self, timeout: std::time::Duration) -> Self {
            self.endpoint.timeout = timeout;
            self
        }
    };
}

/// What the providers that take a key share: its variable, and the setters.
macro_rules! keyed {
    ($variable:literal) => {
        #[doc = concat!("A provider with the key in `", $variable, "`.")]
        ///
        /// # Errors
        /// The variable is not set.
        pub fn from_env() -> Result<Self, WebError> {
            super::endpoint::key_from($variable).map(Self::new)
        }

        endpoint_setter!(with_base_url);
        endpoint_setter!(with_timeout);
    };
}

mod duckduckgo;
mod endpoint;
mod operators;
mod record;
mod searxng;
mod serper;
mod tavily;
mod valyu;

pub use self::duckduckgo::DuckDuckGo;
pub use self::searxng::Searxng;
pub use self::serper::Serper;
pub use self::tavily::Tavily;
pub use self::valyu::Valyu;
