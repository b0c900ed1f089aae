//! The protocol on the streams.

use std::io;

use rmcp::model::{
    CallToolRequest, CallToolRequestMethod, CallToolRequestParams, ClientJsonRpcMessage,
    ClientRequest, JsonRpcVersion2_0, RequestId, ServerJsonRpcMessage,
};
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleServer};
use serde::Deserialize;
use tokio_util::sync::CancellationToken;

use crate::mcp::lines::{Inbox, Input, Line, Outbox, Outline, Output};
use crate::mcp::serve::MAX_REQUEST_BYTES;

pub(in crate::mcp::serve) struct Streams {
    inbox: Inbox,
    outbox: Outbox,
    /// Cancelled once the host has closed stdin.
    pub(in crate::mcp::serve) ended: CancellationToken,
}

/// The usual message, read in one pass. rmcp would buffer it, and try each kind of request on that.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Call {
    #[serde(rename = "jsonrpc")]
    _version: JsonRpcVersion2_0,
    #[serde(rename = "method")]
    _method: CallToolRequestMethod,
    id: RequestId,
    params: CallToolRequestParams,
}

impl Streams {
    pub(super) fn new(input: Input, output: Output) -> Self {
        let (inbox, outbox) = (Inbox::new(input, MAX_REQUEST_BYTES), Outbox::new(output));
        Self { inbox, outbox, ended: CancellationToken::new() }
    }
}

fn parse(line: &[u8]) -> serde_json::Result<ClientJsonRpcMessage> {
    let Ok(Call { id, mut params, .. }) = serde_json::from_slice(line) else {
        return serde_json::from_slice(line);
    };
    let meta = params.meta.take();
    let mut request = CallToolRequest::new(params);
    if let Some(meta) = meta {
        request.extensions.insert(meta);
    }
    Ok(ClientJsonRpcMessage::request(ClientRequest::CallToolRequest(request), id))
}

impl Transport<RoleServer> for Streams {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.outbox.send(&message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        while let Some(line) = self.inbox.next().await {
            let (line, is_json, error) = match line {
                Line::Whole(line) if let Err(refusal) = crate::server::body::check(line) => {
                    (line, false, ErrorData::invalid_request(refusal.to_string(), None))
                }
                Line::Whole(line) => match parse(line) {
                    Ok(message) => return Some(message),
                    Err(error) if error.is_data() => {
                        (line, true, ErrorData::invalid_request("Invalid request", None))
                    }
                    Err(error) => (line, false, ErrorData::parse_error(error.to_string(), None)),
                },
                Line::TooLong(ends) => {
                    let reason = format!("A message may have at most {MAX_REQUEST_BYTES} bytes.");
                    (ends, false, ErrorData::invalid_request(reason, None))
                }
            };
            let Outline { id, has_method } = Outline::of(line);
            let id = id.and_then(|id| serde_json::from_value(id).ok());
            match (id.is_some(), has_method) {
                // It answers a question of ours, which must not wait on.
                (true, false) if !is_json => return Some(ClientJsonRpcMessage::error(error, id)),
                // A notification, or no message at all.
                (false, _) if has_method || !is_json => {}
                _ => drop(tokio::spawn(self.outbox.send(&ServerJsonRpcMessage::error(error, id)))),
            }
        }
        self.ended.cancel();
        None
    }

    async fn close(&mut self) -> io::Result<()> {
        self.outbox.close().await
    }
}
