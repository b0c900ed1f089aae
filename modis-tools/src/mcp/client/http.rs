//! A server over HTTP: each request with its token, and streamable HTTP on top of that.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use reqwest::header::{
    ACCEPT, AUTHORIZATION, CONTENT_TYPE, HeaderName, HeaderValue, WWW_AUTHENTICATE,
};
use reqwest::{Client, Method, RequestBuilder, Response, StatusCode};
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, ErrorCode, ErrorData, JsonRpcMessage};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::common::client_side_sse::{BoxedSseResponse, ExponentialBackoff};
use rmcp::transport::streamable_http_client::{
    StreamableHttpClient, StreamableHttpClientTransportConfig, StreamableHttpError,
    StreamableHttpPostResponse,
};
use url::Url;

use super::mend::{self, Mender, OUR_CODE};
use super::trouble::{Fault, words};
use super::{events, repair};
use crate::io::net::{self, BodyError};
use crate::mcp::auth::{Auth, Challenge, Hindrance};
use crate::mcp::{MAX_MESSAGE_BYTES, ServerConfig};

/// How many requests to one server are sent at once. The others wait.
const MAX_REQUESTS: usize = 64;
/// The token that another process has stored may itself need refreshing.
const MAX_RENEWALS: usize = 2;
const MAX_ERROR_BYTES: usize = 1 << 20;
const SESSION: &str = "mcp-session-id";
/// The error that names a page to visit first.
const URL_REQUIRED: i32 = -32042;

type Headers = HashMap<HeaderName, HeaderValue>;
type Failure = StreamableHttpError<Fault>;

/// Where a server is, and what every request to it carries.
#[derive(Clone)]
pub(super) struct Courier {
    pub(super) url: Url,
    client: Client,
    headers: Headers,
    auth: Option<Arc<Auth>>,
    mender: Mender,
}

impl Courier {
    pub(super) fn new(
        url: &str,
        config: &ServerConfig,
        auth: Option<Arc<Auth>>,
        mender: Mender,
    ) -> Result<Self, String> {
        let url = Url::parse(url).map_err(|error| format!("`url` is invalid: {error}"))?;
        let headers = config.headers.iter().map(|(name, value)| net::secret_header(name, value));
        let mut headers: Headers = headers.collect::<Result<_, _>>()?;
        // Configs often spell out these two, which the transports set themselves.
        headers.retain(|name, _| ![ACCEPT, CONTENT_TYPE].contains(name));
        Ok(Self { url, client: net::client()?, headers, auth, mender })
    }

    pub(super) fn streamable(self) -> StreamableHttpClientTransport<Self> {
        // Without an end to the retries, a call to a server that has gone would wait out its time.
        let mut retries = ExponentialBackoff::default();
        (retries.max_times, retries.base_duration) = (Some(3), Duration::from_millis(250));

        let mut settings = StreamableHttpClientTransportConfig::with_uri(self.url.as_str())
            .max_concurrent_requests(MAX_REQUESTS);
        settings.retry_config = Arc::new(retries);
        // A new session needs a new listing too, so it comes with a new link.
        settings.reinit_on_expired_session = false;
        StreamableHttpClientTransport::with_client(self, settings)
    }

    pub(super) fn request(
        &self,
        method: Method,
        session: Option<&str>,
        more: Headers,
    ) -> RequestBuilder {
        let request = self.client.request(method, self.url.clone());
        let request = request.header(ACCEPT, "application/json, text/event-stream");
        let request = request.headers(self.headers.clone().into_iter().collect());
        let request = request.headers(more.into_iter().collect());
        session.into_iter().fold(request, |request, id| request.header(SESSION, id))
    }

    /// Sends a request, and again if its token is refused and there is a better one.
    pub(super) async fn send(&self, request: RequestBuilder) -> Result<Response, Fault> {
        let request = request.build().map_err(|error| Fault::Unreached(net::describe(error)))?;
        let mut token = match &self.auth {
            Some(auth) => auth.token().await,
            None => None,
        };
        let mut renewals = 0..MAX_RENEWALS;
        loop {
            let mut attempt = request.try_clone().expect("the body is no stream");
            if let Some(token) = &token {
                let header = net::secret_header("authorization", &format!("Bearer {token}"));
                attempt.headers_mut().insert(AUTHORIZATION, header.map_err(Hindrance::from)?.1);
            }
            let response = self.client.execute(attempt).await.map_err(|error| {
                let fault = if error.is_connect() { Fault::Unreached } else { Fault::Broken };
                fault(net::describe(error))
            })?;
            // Some servers say no more than 401 to a session that they have lost.
            let may_be_session = request.headers().contains_key(SESSION)
                && token.is_none()
                && !response.headers().contains_key(WWW_AUTHENTICATE);
            let challenge = Challenge::of(&response).filter(|_| !may_be_session);
            let (Some(challenge), Some(auth)) = (challenge, &self.auth) else {
                return Ok(response);
            };
            token = Some(auth.answer(challenge, token, renewals.next().is_some()).await?);
        }
    }

    pub(super) async fn listen(&self, request: RequestBuilder) -> Result<BoxedSseResponse, Fault> {
        match self.send(request).await? {
            response if is_stream(&response) => {
                Ok(events::read(response, self.mender.clone(), None))
            }
            response => Err(refusal(response).await.0),
        }
    }

    async fn post(
        &self,
        message: &ClientJsonRpcMessage,
        session: Option<&str>,
        headers: Headers,
    ) -> Result<StreamableHttpPostResponse, Fault> {
        let response =
            self.send(self.request(Method::POST, session, headers).json(message)).await?;
        let status = response.status();
        let JsonRpcMessage::Request(sent) = message else {
            return match status.is_success() {
                true => Ok(StreamableHttpPostResponse::Accepted),
                false => Err(refusal(response).await.0),
            };
        };
        let opened = response.headers().get(SESSION).and_then(|id| id.to_str().ok());
        let (opened, origin) = (opened.map(str::to_owned), mend::number(&sent.id));
        if [StatusCode::ACCEPTED, StatusCode::NO_CONTENT].contains(&status) {
            return Ok(StreamableHttpPostResponse::Accepted);
        }
        if is_stream(&response) {
            let events = events::read(response, self.mender.clone(), origin);
            return Ok(StreamableHttpPostResponse::Sse(events, opened));
        }
        if !status.is_success() {
            let is_discovery = matches!(sent.request, ClientRequest::DiscoverRequest(_));
            let (fault, error) = refusal(response).await;
            // In a session, the status says whether the request ran.
            let error = error.filter(|error| {
                session.is_none()
                    || [ErrorCode::METHOD_NOT_FOUND.0, URL_REQUIRED].contains(&error.code.0)
            });
            let error = match (status.as_u16(), error) {
                (401 | 403 | 429, _) => return Err(fault),
                (_, Some(error)) => error,
                (400..500, None) if is_discovery => {
                    ErrorData::new(ErrorCode(OUR_CODE), fault.to_string(), None)
                }
                _ => return Err(fault),
            };
            let reply = JsonRpcMessage::error(error, Some(sent.id.clone()));
            return Ok(StreamableHttpPostResponse::Json(reply, None));
        }
        let (mut messages, body) = match net::read_body(response, MAX_MESSAGE_BYTES).await {
            Ok(body) => (self.mender.read(&body, origin), body),
            Err(BodyError::TooLarge(_)) => (self.mender.too_large(b"", origin), Vec::new()),
            Err(error) => return Err(Fault::Broken(error.to_string())),
        };
        messages.retain(|message| message.get("method").is_none());
        match messages.pop().and_then(|reply| serde_json::from_value(reply).ok()) {
            Some(reply) => Ok(StreamableHttpPostResponse::Json(reply, opened)),
            None => Err(Fault::Status(status, String::from_utf8_lossy(&body).into())),
        }
    }
}

fn is_stream(response: &Response) -> bool {
    let kind = response.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
    response.status().is_success() && kind.is_some_and(|it| net::essence(it) == "text/event-stream")
}

/// A response as a fault, and the protocol's error if its body is one.
pub(super) async fn refusal(response: Response) -> (Fault, Option<ErrorData>) {
    let status = response.status();
    let body = net::read_body(response, MAX_ERROR_BYTES).await.unwrap_or_default();
    let reply = repair::parse(&body).ok().filter(|reply| reply.get("jsonrpc").is_some());
    let error = reply.map(|mut reply| reply["error"].take()).filter(|error| !error.is_null());
    let error = error.and_then(|error| serde_json::from_value(mend::well_formed(error)).ok());
    let said =
        error.as_ref().map_or_else(|| String::from_utf8_lossy(&body).trim().to_owned(), words);
    (Fault::Status(status, said), error)
}

impl StreamableHttpClient for Courier {
    type Error = Fault;

    async fn post_message(
        &self,
        _: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<StreamableHttpPostResponse, Failure> {
        Box::pin(self.post(&message, session.as_deref(), headers)).await.map_err(Failure::Client)
    }

    async fn delete_session(
        &self,
        _: Arc<str>,
        session: Arc<str>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<(), Failure> {
        let request = self.request(Method::DELETE, Some(&session), headers);
        self.send(request).await.map(drop).map_err(Failure::Client)
    }

    async fn get_stream(
        &self,
        _: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<BoxedSseResponse, Failure> {
        let request = self.request(Method::GET, session.as_deref(), headers);
        let request = last_event.iter().fold(request, |all, id| all.header("last-event-id", id));
        self.listen(request).await.map_err(|fault| match fault {
            // This is the error after which rmcp stops trying.
            Fault::Status(status, _) if !status.is_server_error() => {
                Failure::ServerDoesNotSupportSse
            }
            fault => Failure::Client(fault),
        })
    }
}
