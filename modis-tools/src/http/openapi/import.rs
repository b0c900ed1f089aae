//! Makes a tool of each operation, and reports those that it cannot.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use reqwest::header::{ACCEPT, AUTHORIZATION, HeaderValue};
use serde_json::{Map, Value};

use super::catalog::{self, Operation};
use super::components::{Bundle, Components};
use super::document::{Document, entries, list, text};
use super::security::Credentials;
use super::{OpenApi, parameters, request_body, servers};
use crate::call::schema;
use crate::http::HttpConfigError;
use crate::http::body::JSON;
use crate::http::endpoint::Endpoint;
use crate::http::template::UrlTemplate;
use crate::http::transport::Transport;
use crate::io::net::essence;
use crate::{AnyTool, ToolDefinition, ToolGroup};

/// How many declarations of headers are read, over all the responses of an operation.
const MAX_DECLARED_HEADERS: usize = 256;

/// The tools of an [`OpenApi`] document, for [`ToolRegistry::include`](crate::ToolRegistry::include).
#[derive(Clone, Debug)]
pub struct ImportedApi {
    tools: Vec<AnyTool>,
    skipped: Vec<SkippedOperation>,
    abridged: Vec<String>,
}

impl ImportedApi {
    /// The tools, in the order of their paths.
    pub fn tools(&self) -> &[AnyTool] {
        &self.tools
    }

    /// The operations that could not become tools.
    pub fn skipped(&self) -> &[SkippedOperation] {
        &self.skipped
    }

    /// The names of the tools whose schemas only outline some components.
    /// See [`OpenApi::with_max_schema_bytes`].
    pub fn abridged(&self) -> &[String] {
        &self.abridged
    }
}

impl ToolGroup for ImportedApi {
    fn into_tools(self) -> Vec<AnyTool> {
        self.tools
    }
}

/// An operation that could not become a tool. Displays as its route and the reason.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SkippedOperation {
    pub(super) route: String,
    pub(super) reason: String,
}

impl SkippedOperation {
    /// Its method and path, such as `GET /pets/{id}`. The path alone if none of that could be read.
    pub fn route(&self) -> &str {
        &self.route
    }

    /// What is wrong with it.
    pub fn reason(&self) -> &str {
        &self.reason
    }
}

impl fmt::Display for SkippedOperation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.route, self.reason)
    }
}

pub(super) fn run(api: &OpenApi) -> Result<ImportedApi, HttpConfigError> {
    let (mut operations, skipped) = catalog::operations(&api.document);
    catalog::filter(&mut operations, &api.allowed, &api.denied)?;
    let mut importer = Importer::new(api)?;
    if importer.base_url.is_none() {
        servers::check(api, &operations)?;
    }
    let mut imported = ImportedApi { tools: Vec::new(), skipped, abridged: Vec::new() };
    for operation in operations {
        match importer.tool(&operation) {
            Ok((tool, is_abridged)) => {
                imported.tools.push(tool);
                imported.abridged.extend(is_abridged.then_some(operation.name));
            }
            Err(reason) => {
                imported.skipped.push(SkippedOperation { route: operation.route(), reason })
            }
        }
    }
    Ok(imported)
}

/// What the operations of one import share.
struct Importer<'a> {
    api: &'a OpenApi,
    base_url: Option<String>,
    credentials: Credentials,
    transport: Arc<Transport>,
    components: Components<'a>,
}

impl<'a> Importer<'a> {
    fn new(api: &'a OpenApi) -> Result<Self, HttpConfigError> {
        let mut transport = Transport::new(&api.options)?;
        let base_url = api.base_url.as_ref().map(|url| transport.expand_url(url)).transpose()?;
        if let Some(Err(reason)) = base_url.as_deref().map(UrlTemplate::parse) {
            return Err(HttpConfigError::new(format!("the base URL {reason}")));
        }
        let credentials = Credentials::new(api, &mut transport)?;
        let (transport, components) = (Arc::new(transport), Components::new(&api.document));
        Ok(Self { api, base_url, credentials, transport, components })
    }

    /// An operation's tool, and whether its schema is abridged.
    fn tool(&mut self, operation: &Operation<'a>) -> Result<(AnyTool, bool), String> {
        let document = &self.api.document;
        if !document.follow(operation.spec)?.is_object() {
            return Err("the operation is not an object".into());
        }
        let mut endpoint = self.endpoint(operation)?;
        let mut bundle = Bundle::new(&mut self.components, self.api.max_schema_bytes);
        let (parameters, mut fields) =
            parameters::read(document, operation, &endpoint, &mut bundle)?;
        // A parameter cannot say null, whereas in a body that differs from saying nothing.
        let mut tidied =
            serde_json::json!({"properties": fields.properties, "required": fields.required});
        schema::tidy_input(&mut tidied);
        fields.properties =
            tidied["properties"].as_object_mut().map(std::mem::take).unwrap_or_default();

        endpoint.body = request_body::read(document, operation.spec, &mut fields, &mut bundle)?;
        let sent = [&endpoint.fixed.headers, &self.transport.headers];
        if sent.iter().any(|headers| headers.contains_key(AUTHORIZATION)) {
            fields.required.retain(|name| !is_login_token(name, &fields.properties));
        }
        endpoint.parameters = parameters;
        let mut schema = fields.into_schema();
        let definitions = bundle.definitions(&schema)?;
        if !definitions.is_empty() {
            schema["$defs"] = definitions.into();
        }
        Ok((endpoint.into_tool(define(operation, schema)?), bundle.is_abridged))
    }

    /// The endpoint as far as the host and the document fix it, without any arguments.
    fn endpoint(&self, operation: &Operation<'a>) -> Result<Endpoint, String> {
        let document = &self.api.document;
        let server =
            self.base_url.clone().map_or_else(|| servers::declared(self.api, operation), Ok)?;
        let security = operation.spec.get("security").unwrap_or(&document.root()["security"]);
        let mut fixed = self.credentials.meeting(security);
        if offers_json(document, operation) {
            fixed.headers.insert(ACCEPT, HeaderValue::from_static("application/json, */*;q=0.5"));
        }
        Ok(Endpoint {
            method: operation.method.clone(),
            url: servers::url(&server, &parameters::path(document, operation)?)?,
            parameters: Vec::new(),
            body: None,
            fixed,
            shown_headers: declared_headers(document, operation),
            transport: self.transport.clone(),
        })
    }
}

fn offers_json(document: &Document, operation: &Operation<'_>) -> bool {
    let produces = operation.spec.get("produces").unwrap_or(&document.root()["produces"]);
    entries(document.resolved(&operation.spec["responses"]))
        .filter(|(status, _)| status.starts_with('2'))
        .flat_map(|(_, response)| entries(&document.resolved(response)["content"]))
        .map(|(media_type, _)| media_type.as_str())
        .chain(list(produces).iter().filter_map(Value::as_str))
        .any(|media_type| essence(media_type) == JSON)
}

fn declared_headers(document: &Document, operation: &Operation<'_>) -> Vec<String> {
    let responses = entries(document.resolved(&operation.spec["responses"]));
    let headers = responses.map(|(_, response)| &document.resolved(response)["headers"]);
    let names = headers.flat_map(|headers| entries(document.resolved(headers)));
    let names: BTreeSet<_> = names.map(|(name, _)| name).take(MAX_DECLARED_HEADERS).collect();
    names.into_iter().cloned().collect()
}

/// Whether an argument asks for the very credential that the host sends, which a model has not got.
fn is_login_token(name: &str, arguments: &Map<String, Value>) -> bool {
    let is_for_login =
        |argument: &Value| text(&argument["description"]).to_lowercase().contains("authentication");
    matches!(name, "token" | "access_token") && arguments.get(name).is_some_and(is_for_login)
}

fn define(operation: &Operation<'_>, schema: Value) -> Result<ToolDefinition, String> {
    let definition = ToolDefinition::new(&operation.name, operation.description(), schema);
    Ok(definition.map_err(|error| error.to_string())?.with_imported(true))
}
