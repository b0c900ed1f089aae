//! The five providers. `endpoint` is their HTTP, `record` reads their JSON, and `operators`
//! writes queries for those that have a query language.

/// The setters that every provider has, for its field `endpoint`.
macro_rules! endpoint_setters {
    () => {
        /// Sends requests to `url` instead, such as a gateway's. The address guard does not apply.
        #[must_use]
        pub fn with_base_url(mut self, url: impl Into<String>) -> Self {
            self.endpoint.base_url = url.into();
            self
        }

        /// Sets the time for one request. The default is 45 seconds; a slower one fails.
        #[must_use]
        pub fn with_timeout(mut self, timeout: std::time::Duration) -> Self {
            self.endpoint.timeout = timeout;
            self
        }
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
