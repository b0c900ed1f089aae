//! The tool itself: turns a call's arguments into a request, and sends it.

use std::sync::Arc;

use percent_encoding::percent_decode_str;
use reqwest::header::{CONTENT_LENGTH, COOKIE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, Request};
use serde_json::{Map, Value};
use url::Url;

use super::body::Body;
use super::error::refuse;
use super::parameter::{Pairs, Parameter, Place, Style, encode, join};
use super::response;
use super::template::UrlTemplate;
use super::transport::Transport;
use crate::io::net;
use crate::{AnyTool, DynamicTool, ErrorKind, ToolDefinition, ToolError, ToolOutput};

pub(super) struct Endpoint {
    pub(super) method: Method,
    pub(super) url: UrlTemplate,
    pub(super) parameters: Vec<Parameter>,
    /// Unless this takes them, the arguments that are no parameters join the query.
    pub(super) body: Option<Body>,
    pub(super) fixed: Fixed,
    /// The headers of a reply that the model is shown, besides `Link` and `Location`.
    pub(super) shown_headers: Vec<String>,
    pub(super) transport: Arc<Transport>,
}

/// What every request of one endpoint holds, whatever its arguments.
#[derive(Clone, Default)]
pub(super) struct Fixed {
    pub(super) headers: HeaderMap,
    pub(super) query: Pairs,
    pub(super) cookies: Pairs,
}

type Values = Map<String, Value>;

impl Endpoint {
    /// A tool with the hints that the method implies.
    pub(super) fn into_tool(self, definition: ToolDefinition) -> AnyTool {
        let definition = definition
            .with_read_only(self.method.is_safe())
            .with_idempotent(self.method.is_idempotent())
            .with_destructive([Method::DELETE, Method::PUT, Method::PATCH].contains(&self.method))
            .with_timeout(self.transport.options.timeout);
        let endpoint = Arc::new(self);
        let call = move |arguments, _| endpoint.clone().call(arguments);
        AnyTool::new(DynamicTool::from_definition(definition, call))
    }

    async fn call(self: Arc<Self>, arguments: Value) -> Result<ToolOutput, ToolError> {
        let request = self.request(serde_json::from_value(arguments)?)?;
        let reply = self.transport.client.execute(request).await;
        let reply = reply.map_err(|error| self.failure(error))?;
        response::read(reply, &self.shown_headers, &self.transport).await
    }

    /// Whether the URL or a credential already gives this entry of the query.
    pub(super) fn fixes_query(&self, name: &str) -> bool {
        self.url.has_query(name) || self.fixed.query.iter().any(|(own, _)| *own == encode(name))
    }

    fn request(&self, mut arguments: Values) -> Result<Request, ToolError> {
        let (mut url, headers) = (self.url(&arguments)?, self.headers(&arguments)?);
        let mut query = self.query(&arguments);
        arguments.retain(|name, _| !self.parameters.iter().any(|known| known.argument == *name));
        let body = self.body.as_ref().map(|body| body.chosen(&mut arguments)).transpose()?;
        if body.is_none_or(|body| body.argument.is_some()) {
            let whole_body = body.and_then(|body| body.argument.as_ref());
            let others = arguments.iter().filter(|(name, _)| Some(*name) != whole_body);
            query.extend(others.flat_map(|(name, value)| Style::Plain.pairs(name, value)));
        }
        self.add_query(&mut url, &query)?;

        let mut request = self.transport.client.request(self.method.clone(), url);
        if let Some(body) = body {
            request = body.attach(request, arguments)?;
        }
        let mut request = request.headers(headers).build().map_err(|error| self.failure(error))?;
        let is_empty = request.body().is_none_or(|body| body.as_bytes() == Some(&[]));
        if is_empty && [Method::POST, Method::PUT, Method::PATCH].contains(&self.method) {
            // Some servers answer 411 to these without a length.
            request.headers_mut().insert(CONTENT_LENGTH, 0.into());
        }
        Ok(request)
    }

    /// The parameters of one place that have a value.
    fn given<'a>(
        &'a self,
        place: Place,
        arguments: &'a Values,
    ) -> impl Iterator<Item = (&'a Parameter, &'a Value)> {
        let here = self.parameters.iter().filter(move |parameter| parameter.place == place);
        here.filter_map(|parameter| Some((parameter, arguments.get(&parameter.argument)?)))
            .filter(|(_, value)| !value.is_null())
    }

    fn query(&self, arguments: &Values) -> Pairs {
        let given = self.given(Place::Query, arguments);
        given.flat_map(|(parameter, value)| parameter.style.pairs(&parameter.name, value)).collect()
    }

    fn url(&self, arguments: &Values) -> Result<Url, ToolError> {
        self.url.fill(|name| {
            let mut given = self.given(Place::Path, arguments);
            let (parameter, value) = given.find(|(parameter, _)| parameter.name == name)?;
            Some(parameter.style.in_path(name, value))
        })
    }

    /// Adds the arguments' entries to the host's. Many servers take the last of two entries with
    /// one name, so an argument may not repeat a name of the host's.
    fn add_query(&self, url: &mut Url, pairs: &Pairs) -> Result<(), ToolError> {
        let mut names = pairs.iter().map(|(name, _)| percent_decode_str(name).decode_utf8_lossy());
        if let Some(name) = names.find(|name| self.fixes_query(name)) {
            return Err(refuse(&name, "is set by the host"));
        }
        let added = [join(&self.fixed.query, "&"), join(pairs, "&")];
        let parts = url.query().into_iter().chain(added.iter().map(String::as_str));
        let query = parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("&");
        url.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
        Ok(())
    }

    fn headers(&self, arguments: &Values) -> Result<HeaderMap, ToolError> {
        let mut headers = self.fixed.headers.clone();
        headers.extend(self.transport.headers.clone());
        for (parameter, value) in self.given(Place::Header, arguments) {
            let value = header_value(parameter, value)?;
            headers.insert(HeaderName::try_from(&parameter.name)?, value);
        }
        let mut cookies = self.fixed.cookies.clone();
        for (parameter, value) in self.given(Place::Cookie, arguments) {
            if !value.as_array().is_some_and(Vec::is_empty) {
                cookies.push((encode(&parameter.name), parameter.style.in_cookie(value)));
            }
        }
        if !cookies.is_empty() {
            let hosts = headers.get(COOKIE).map(|line| [line.as_bytes(), b"; "].concat());
            let line = [hosts.unwrap_or_default(), join(&cookies, "; ").into_bytes()].concat();
            let mut line = HeaderValue::try_from(line)?;
            line.set_sensitive(true);
            headers.insert(COOKIE, line);
        }
        Ok(headers)
    }

    fn failure(&self, error: reqwest::Error) -> ToolError {
        let outcome = match error.is_connect() || error.is_builder() {
            true => "The request was not sent",
            false => "The request failed, and may have had effects",
        };
        let cause = self.transport.secrets.hide(&net::describe(error));
        ToolError::new(ErrorKind::custom("network_error"), format!("{outcome}: {cause}"))
    }
}

/// Servers disagree on what a header's bytes beyond ASCII mean, so none are sent.
fn header_value(parameter: &Parameter, value: &Value) -> Result<HeaderValue, ToolError> {
    let unfit =
        |what| refuse(&parameter.argument, &format!("goes in a header, so it cannot hold {what}"));
    let text = parameter.style.in_header(value);
    if !text.is_ascii() {
        return Err(unfit("characters outside ASCII"));
    }
    HeaderValue::try_from(text).map_err(|_| unfit("control characters"))
}
