//! Tools from HTTP endpoints: one at a time with [`http_tool`], or a whole API with [`OpenApi`].
//!
//! Both take [`HttpOptions`], and both make the same kind of tool.
//!
//! ```
//! use modis_tools::ToolRegistry;
//! use modis_tools::http::http_tool;
//!
//! let mut registry = ToolRegistry::new();
//! let url = "https://api.example.com/orders/{id}";
//! registry.register(http_tool("get_order", "Look up an order.", "GET", url).build()?)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Inside, `builder` and `openapi` each describe an `endpoint`. It turns arguments into a request
//! with `template` (the URL), `parameter` (OpenAPI's styles) and `body`, sends it over the
//! `transport` that the `options` make, and reads the `response` with its `headers`.
//! A faulty set-up is an `error`.

mod body;
mod builder;
mod endpoint;
mod error;
mod headers;
mod openapi;
mod options;
mod parameter;
mod response;
mod template;
mod transport;

pub use self::builder::{BodyFormat, HttpToolBuilder, http_tool};
pub use self::error::HttpConfigError;
pub use self::openapi::{ImportedApi, OpenApi, SkippedOperation};
pub use self::options::{HttpOptions, ResultMode};
