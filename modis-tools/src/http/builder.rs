//! One endpoint, described by hand.

use std::fmt;
use std::sync::Arc;

use reqwest::Method;
use serde_json::{Map, Value, json};

use super::body::{Body, FORM, Format, JSON};
use super::endpoint::{Endpoint, Fixed};
use super::parameter::{Parameter, Place, Style};
use super::template::UrlTemplate;
use super::transport::Transport;
use super::{HttpConfigError, HttpOptions};
use crate::io::names::suggestion;
use crate::{AnyTool, ToolDefinition};

/// The argument that a raw body is made of.
const RAW_ARGUMENT: &str = "body";

/// Starts a tool that sends one kind of request.
///
/// Each `{placeholder}` in the path or query of `url` takes the argument of that name,
/// percent-encoded. The other arguments join the query of a `GET` or `HEAD`, and form the body of
/// anything else. In a query, a list repeats the name, an object is JSON, and null is left out.
/// `${NAME}` in `url` is expanded as in [`HttpOptions::with_header`].
pub fn http_tool(
    name: impl Into<String>,
    description: impl Into<String>,
    method: impl Into<String>,
    url: impl Into<String>,
) -> HttpToolBuilder {
    HttpToolBuilder {
        name: name.into(),
        description: description.into(),
        method: method.into().trim().to_ascii_uppercase(),
        url: url.into(),
        schema: None,
        query: Vec::new(),
        body: BodyFormat::default(),
        options: HttpOptions::default(),
    }
}

/// How an [`http_tool`] writes its body. A `Content-Type` header replaces the type named here.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum BodyFormat {
    /// An object of the arguments, as `application/json`.
    #[default]
    Json,
    /// The arguments as `application/x-www-form-urlencoded`.
    Form,
    /// The argument `body` as `text/plain`. Any others join the query.
    Raw,
}

/// The settings of an [`http_tool`].
#[derive(Clone)]
#[must_use = "`build` makes the tool"]
pub struct HttpToolBuilder {
    name: String,
    description: String,
    method: String,
    url: String,
    schema: Option<Value>,
    query: Vec<String>,
    body: BodyFormat,
    options: HttpOptions,
}

impl HttpToolBuilder {
    /// Sets the JSON Schema of the arguments.
    ///
    /// By default the placeholders are required strings, and the names given to
    /// [`with_query`](Self::with_query) optional ones. The JSON or form body of a `POST`, `PUT` or
    /// `PATCH` then takes any fields.
    pub fn with_schema(self, schema: Value) -> Self {
        Self { schema: Some(schema), ..self }
    }

    /// Names arguments that join the query, whatever the method.
    pub fn with_query(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.query.extend(names.into_iter().map(Into::into));
        self
    }

    /// Sets how the body is written. The default is JSON.
    pub fn with_body_format(self, body: BodyFormat) -> Self {
        Self { body, ..self }
    }

    /// Sets the headers, limits and result mode.
    pub fn with_options(self, options: HttpOptions) -> Self {
        Self { options, ..self }
    }

    /// Makes the tool.
    ///
    /// # Errors
    /// The name, method, URL, schema or a header is invalid, a variable is not set, or the schema
    /// has no place for a placeholder or a query name.
    pub fn build(self) -> Result<AnyTool, HttpConfigError> {
        let method = Method::try_from(self.method.as_str())
            .map_err(|_| self.wrong(format!("{:?} is not an HTTP method", self.method)))?;
        let mut transport = Transport::new(&self.options)?;
        let url = UrlTemplate::parse(&transport.expand_url(&self.url)?)
            .map_err(|reason| self.wrong(format!("the URL {reason}")))?;
        let (parameters, body) = (self.parameters(&url), self.body(&method));

        let schema = self.schema.clone();
        let schema = schema.unwrap_or_else(|| default_schema(&parameters, body.as_ref()));
        let definition = ToolDefinition::new(&self.name, &self.description, schema)
            .map_err(HttpConfigError::new)?;
        let in_url = parameters.iter().map(|parameter| parameter.argument.as_str());
        let raw = body.iter().filter_map(|body| body.argument.as_deref());
        in_url.chain(raw).try_for_each(|name| self.check_listed(name, &definition))?;

        let (fixed, transport) = (Fixed::default(), Arc::new(transport));
        let endpoint =
            Endpoint { method, url, parameters, body, fixed, shown_headers: Vec::new(), transport };
        Ok(endpoint.into_tool(definition))
    }

    fn parameters(&self, url: &UrlTemplate) -> Vec<Parameter> {
        let placeholders = url.placeholders();
        let in_path = placeholders.iter().map(|name| (*name, Place::Path));
        let in_query = self.query.iter().map(|name| (name.as_str(), Place::Query));
        let parameter = |(name, place): (&str, _)| Parameter {
            argument: name.into(),
            name: name.into(),
            place,
            style: Style::Plain,
        };
        let in_query = in_query.filter(|(name, _)| !placeholders.contains(name));
        in_path.chain(in_query).map(parameter).collect()
    }

    fn body(&self, method: &Method) -> Option<Body> {
        let (format, media_type, argument) = match self.body {
            _ if [Method::GET, Method::HEAD].contains(method) => return None,
            BodyFormat::Json => (Format::Json, JSON, None),
            BodyFormat::Form => (Format::Form(Default::default()), FORM, None),
            BodyFormat::Raw => {
                (Format::Text, "text/plain; charset=utf-8", Some(RAW_ARGUMENT.into()))
            }
        };
        let required = [Method::POST, Method::PUT, Method::PATCH].contains(method);
        Some(Body { format, media_type: media_type.into(), argument, required, upload: None })
    }

    /// Catches a misspelled name, which no call could ever give a value.
    fn check_listed(&self, name: &str, definition: &ToolDefinition) -> Result<(), HttpConfigError> {
        let forms = definition.rules().root_forms();
        let listed = forms.iter().flat_map(|form| &form.properties).map(|p| p.name.as_str());
        if listed.clone().next().is_none() || listed.clone().any(|known| known == name) {
            return Ok(());
        }
        Err(self.wrong(format!("the schema has no property `{name}`.{}", suggestion(name, listed))))
    }

    fn wrong(&self, reason: String) -> HttpConfigError {
        HttpConfigError::new(format!("tool `{}`: {reason}", self.name))
    }
}

fn default_schema(parameters: &[Parameter], body: Option<&Body>) -> Value {
    let raw = body.and_then(|body| body.argument.as_ref());
    let in_path = parameters.iter().filter(|parameter| parameter.place == Place::Path);
    let required: Vec<_> = in_path.map(|parameter| &parameter.argument).chain(raw).collect();
    let names = parameters.iter().map(|parameter| &parameter.argument).chain(raw);
    let properties: Map<_, _> =
        names.map(|name| (name.clone(), json!({"type": "string"}))).collect();
    let takes_others = body.is_some_and(|body| body.required) && raw.is_none();
    json!({
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": takes_others,
    })
}

/// Leaves out the URL, which may hold a key.
impl fmt::Debug for HttpToolBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HttpToolBuilder")
            .field("name", &self.name)
            .field("method", &self.method)
            .finish_non_exhaustive()
    }
}
