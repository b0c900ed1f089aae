//! Imports an OpenAPI 3 or Swagger 2.0 document as one tool for each operation.
//!
//! `source` reads the text and the files it refers to, by their `syntax`, into a `document`, which
//! `swagger` upgrades. `catalog` lists, names and filters its operations, and `import` makes a tool
//! of each: `servers` gives its URL, `security` its credentials, and `parameters` and `request_body`
//! its arguments, the latter with `media` and `uploads`. `convert` rewrites their schemas, and
//! `components` bundles what those refer to.

mod catalog;
mod components;
mod convert;
mod document;
mod import;
mod media;
mod parameters;
mod request_body;
mod security;
mod servers;
mod source;
mod swagger;
mod syntax;
mod uploads;

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use serde_json::Value;
use url::Url;

use self::document::Document;
pub use self::import::{ImportedApi, SkippedOperation};
use super::{HttpConfigError, HttpOptions};

/// What errors call a document that has no path or URL.
const UNNAMED: &str = "the OpenAPI document";

/// An OpenAPI 3.0, 3.1 or Swagger 2.0 document, and how to turn its operations into tools.
///
/// ```no_run
/// use modis_tools::ToolRegistry;
/// use modis_tools::http::OpenApi;
///
/// let api = OpenApi::from_file("petstore.yaml")?
///     .with_credential("api_key", "${PETSTORE_KEY}")
///     .allow_operation("tag:pet")
///     .import()?;
/// api.skipped().iter().for_each(|operation| eprintln!("{operation}"));
///
/// let mut registry = ToolRegistry::new();
/// registry.include(api)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # How a document is read
///
/// - YAML is read as version 1.2, and a repeated key's last value counts.
/// - A parameter gets a name that every provider takes: `page[size]` becomes `page_size`, `Sent<`
///   becomes `Sent_lt`, and a second `id` becomes `id_query`. A path may write one as `:id`.
/// - Parameters that the host supplies, and headers such as `Host`, are not offered. A `token` for
///   authentication becomes optional if the host sends `Authorization`.
/// - A header takes ASCII only. A cookie is percent-encoded only where it must be.
/// - Of a body's media types JSON is preferred, then a merge patch, a JSON Patch, a form,
///   multipart, text and bytes. A second form that takes files is the argument `upload`.
/// - A form's field follows its `encoding`. Otherwise an object is JSON, unless the operation's
///   samples write `name[key]=` or `name[]=`. A file's type comes from its bytes, the document or
///   its extension.
/// - A `readOnly` property is left out, but a nested object's required one may be sent. A body
///   also takes the fields of its examples.
/// - `oneOf` is read as `anyOf`, and `nullable` and 3.0's exclusive bounds are translated. `not`,
///   conditionals, unknown types and malformed bounds are left to the server.
#[derive(Clone)]
#[must_use = "`import` makes the tools"]
pub struct OpenApi {
    document: Document,
    /// Where the document was fetched from, which relative servers start at.
    url: Option<Url>,
    base_url: Option<String>,
    server_variables: BTreeMap<String, String>,
    credentials: BTreeMap<String, String>,
    allowed: Vec<String>,
    denied: Vec<String>,
    max_schema_bytes: usize,
    options: HttpOptions,
}

impl OpenApi {
    /// Reads a JSON or YAML file, and the files that it refers to in or below its directory.
    ///
    /// # Errors
    /// The file cannot be read, is over 64 MiB, or is not such a document.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, HttpConfigError> {
        let path = path.as_ref();
        Self::new(source::from_file(path), path.display())
    }

    /// Reads JSON or YAML text.
    ///
    /// # Errors
    /// The text is over 64 MiB, or is not such a document.
    pub fn from_text(text: &str) -> Result<Self, HttpConfigError> {
        Self::new(source::from_text(text), UNNAMED)
    }

    /// Takes a document that is already parsed.
    ///
    /// # Errors
    /// The value is not such a document.
    pub fn from_value(document: &Value) -> Result<Self, HttpConfigError> {
        Self::new(Document::new(document.clone()), UNNAMED)
    }

    /// Downloads a document. Relative servers then start at its URL.
    ///
    /// `options` give the headers and the timeout of this one request. The tools have their own,
    /// since a document and its API may belong to different parties.
    ///
    /// # Errors
    /// The request fails, or the reply is over 64 MiB or is not such a document.
    pub async fn fetch(url: &str, options: &HttpOptions) -> Result<Self, HttpConfigError> {
        let (document, url) = source::fetch(url, options).await?;
        let api = Self::new(document, url.origin().ascii_serialization())?;
        Ok(Self { url: Some(url), ..api })
    }

    fn new(
        document: Result<Document, String>,
        location: impl fmt::Display,
    ) -> Result<Self, HttpConfigError> {
        Ok(Self {
            document: document
                .and_then(Document::upgraded)
                .map_err(|reason| HttpConfigError::document(location, reason))?,
            url: None,
            base_url: None,
            server_variables: BTreeMap::new(),
            credentials: BTreeMap::new(),
            allowed: Vec::new(),
            denied: Vec::new(),
            max_schema_bytes: 32 << 10,
            options: HttpOptions::default(),
        })
    }

    /// Sends every request to this URL followed by the operation's path, in place of the document's
    /// servers and their paths. `${NAME}` is expanded.
    pub fn with_base_url(self, url: impl Into<String>) -> Self {
        Self { base_url: Some(url.into()), ..self }
    }

    /// Sets a `{variable}` of the document's server URLs, in place of its default.
    pub fn with_server_variable(
        mut self,
        name: impl Into<String>,
        value: impl Into<String>,
    ) -> Self {
        self.server_variables.insert(name.into(), value.into());
        self
    }

    /// Gives one of the document's security schemes its key, its token, or its `user:password`.
    /// It is sent with the operations that name that scheme, even as an alternative. `${NAME}` is
    /// expanded. For a document without schemes, use [`HttpOptions::with_header`].
    pub fn with_credential(mut self, scheme: impl Into<String>, secret: impl Into<String>) -> Self {
        self.credentials.insert(scheme.into(), secret.into());
        self
    }

    /// Imports only the operations that fit some such pattern. By default all are imported.
    ///
    /// A pattern is a tool's name, `tag:NAME` or `METHOD /path`, in which `*` stands for any text.
    /// One that fits no operation is an error. Filters do not change the tools' names.
    pub fn allow_operation(mut self, pattern: impl Into<String>) -> Self {
        self.allowed.push(pattern.into());
        self
    }

    /// Leaves out the operations that fit this pattern, even if they are
    /// [allowed](Self::allow_operation).
    pub fn deny_operation(mut self, pattern: impl Into<String>) -> Self {
        self.denied.push(pattern.into());
        self
    }

    /// Sets how many bytes of shared components one tool's schema takes in, the nearest first.
    /// Beyond that a component is only outlined, and left for the server to check. The default is
    /// 32 KiB.
    pub fn with_max_schema_bytes(self, max_schema_bytes: usize) -> Self {
        Self { max_schema_bytes, ..self }
    }

    /// Sets the tools' headers, limits and result mode.
    pub fn with_options(self, options: HttpOptions) -> Self {
        Self { options, ..self }
    }

    /// Makes the tools. An operation that cannot become one is [skipped](ImportedApi::skipped).
    ///
    /// # Errors
    /// A setting is invalid or names something that the document lacks, a variable is not set, or
    /// no operation has a server.
    pub fn import(&self) -> Result<ImportedApi, HttpConfigError> {
        import::run(self)
    }
}

/// Leaves out the credentials and URLs.
impl fmt::Debug for OpenApi {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OpenApi")
            .field("title", &self.document.root()["info"]["title"])
            .field("allowed", &self.allowed)
            .field("denied", &self.denied)
            .finish_non_exhaustive()
    }
}
