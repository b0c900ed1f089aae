//! JSON-RPC over HTTP: a request's limits and envelope, and its response.

use std::sync::Arc;

use a2a::{A2AError, JsonRpcId, JsonRpcRequest, JsonRpcResponse, error_code};
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Extension, Json, Router};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::Semaphore;

use super::methods::{Reply, call};
use super::{RPC_PATH, stream};
use crate::a2a::work::{Replica, UNAVAILABLE, unavailable};
use crate::a2a::{is_our_version, parse_json};
use crate::agent::is_deeper_than;
use crate::server::Caller;
use crate::server::body::{self, Refusal, Share};

const MAX_BODY_BYTES: usize = 4 << 20;
/// Leaves room for what a store wraps around a message, within what serde_json reads back.
const MAX_DEPTH: usize = 64;
/// Counts streams, and calls that wait for their task.
const MAX_OPEN_REQUESTS: usize = 4096;

#[derive(Clone)]
struct RpcState {
    replica: Arc<Replica>,
    requests: Arc<Semaphore>,
}

/// The protocol's own response would make a `Value` of its result first.
#[derive(Serialize)]
pub(super) struct Success<T> {
    jsonrpc: &'static str,
    id: JsonRpcId,
    result: T,
}

impl<T> Success<T> {
    pub(super) fn new(id: JsonRpcId, result: T) -> Self {
        Self { jsonrpc: "2.0", id, result }
    }
}

pub(super) fn router(replica: Arc<Replica>) -> Router {
    let endpoint = RpcState { replica, requests: Arc::new(Semaphore::new(MAX_OPEN_REQUESTS)) };
    Router::new().route(RPC_PATH, post(handle)).with_state(endpoint)
}

async fn handle(
    State(RpcState { replica, requests }): State<RpcState>,
    Extension(caller): Extension<Caller>,
    request: Request,
) -> Response {
    let Ok(permit) = requests.try_acquire_owned() else {
        return failure(JsonRpcId::Null, unavailable("the agent has too many open requests"));
    };
    let version = version_of(&request);
    let (envelope, _share) = match read_json(request.into_body()).await {
        Ok(read) => read,
        Err(error) => return failure(JsonRpcId::Null, error),
    };
    let id = JsonRpcId::deserialize(&envelope["id"]).unwrap_or(JsonRpcId::Null);
    let request = open(envelope, version.as_deref());
    let reply = match request {
        Ok(request) => call(&replica, caller.name().unwrap_or_default(), request).await,
        Err(error) => Err(error),
    };
    match reply {
        Ok(Reply::Whole(result)) => Json(Success::new(id, result)).into_response(),
        Ok(Reply::Stream(events)) => stream::respond(id, events, permit),
        Err(error) => failure(id, error),
    }
}

/// The specification allows a query parameter in place of the header.
fn version_of(request: &Request) -> Option<String> {
    let in_header = request.headers().get(a2a::SVC_PARAM_VERSION).and_then(|it| it.to_str().ok());
    in_header.map(String::from).or_else(|| {
        let mut pairs = url::form_urlencoded::parse(request.uri().query()?.as_bytes());
        Some(
            pairs.find(|(key, _)| key.eq_ignore_ascii_case(a2a::SVC_PARAM_VERSION))?.1.into_owned(),
        )
    })
}

async fn read_json(body: Body) -> Result<(Value, Share), A2AError> {
    let (bytes, share) =
        body::read(body, MAX_BODY_BYTES).await.map_err(|refusal| match refusal {
            Refusal::Busy => unavailable(&refusal.to_string()),
            _ => A2AError::invalid_request(refusal.to_string()),
        })?;
    match parse_json(&bytes) {
        Ok(envelope) => Ok((envelope, share)),
        Err(error) => Err(A2AError::parse_error(format!("the request is not JSON: {error}"))),
    }
}

fn open(mut envelope: Value, version: Option<&str>) -> Result<JsonRpcRequest, A2AError> {
    if is_deeper_than(MAX_DEPTH, &envelope) {
        return Err(A2AError::invalid_request(format!(
            "the request is nested over {MAX_DEPTH} levels deep"
        )));
    }
    if envelope["jsonrpc"] != "2.0" {
        return Err(A2AError::invalid_request(r#"a request is one object with "jsonrpc": "2.0""#));
    }
    // Moved rather than copied, since they are nearly all of it.
    let params = envelope.get_mut("params").map(Value::take).filter(|params| !params.is_null());
    let request = serde_path_to_error::deserialize(&envelope)
        .map_err(|error| A2AError::invalid_request(format!("the request is malformed: {error}")))?;
    match version.is_some_and(is_our_version) {
        true => Ok(JsonRpcRequest { params, ..request }),
        false => Err(A2AError::new(
            error_code::VERSION_NOT_SUPPORTED,
            "this agent speaks A2A 1.0 only: send the header `A2A-Version: 1.0`",
        )),
    }
}

/// Errors go with HTTP 200, but for those on which a load balancer should try another replica.
fn failure(id: JsonRpcId, error: A2AError) -> Response {
    let body = Json(JsonRpcResponse::error(id, error.to_jsonrpc_error()));
    match error.code {
        UNAVAILABLE => {
            (StatusCode::SERVICE_UNAVAILABLE, [(header::RETRY_AFTER, "1")], body).into_response()
        }
        _ => body.into_response(),
    }
}
