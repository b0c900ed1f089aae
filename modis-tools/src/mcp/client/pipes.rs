//! The protocol on a child's stdin and stdout.

use std::collections::VecDeque;
use std::io;
use std::time::Duration;

use rmcp::RoleClient;
use rmcp::model::{
    ClientJsonRpcMessage, ClientRequest, JsonRpcMessage, RequestId, ServerJsonRpcMessage,
};
use rmcp::transport::Transport;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};

use super::mend::{Mender, our_error};
use crate::mcp::MAX_MESSAGE_BYTES;
use crate::mcp::lines::{Inbox, Input, Line, Outbox, Output};

pub(super) const IGNORED_DISCOVERY: &str = "it did not answer `server/discover`";

pub(super) struct Pipes {
    inbox: Inbox,
    outbox: Outbox,
    mender: Mender,
    ready: VecDeque<Value>,
    /// How long discovery is waited for. Older servers may ignore what they do not know.
    patience: Option<Duration>,
    discovery: Option<(RequestId, Instant)>,
}

impl Pipes {
    pub(super) fn new(
        streams: (Input, Output),
        mender: Mender,
        patience: Option<Duration>,
    ) -> Self {
        let (inbox, outbox) = (Inbox::new(streams.0, MAX_MESSAGE_BYTES), Outbox::new(streams.1));
        Self { inbox, outbox, mender, ready: VecDeque::new(), patience, discovery: None }
    }
}

impl Transport<RoleClient> for Pipes {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        if let (JsonRpcMessage::Request(sent), Some(patience)) = (&message, self.patience)
            && matches!(sent.request, ClientRequest::DiscoverRequest(_))
        {
            self.discovery = Some((sent.id.clone(), Instant::now() + patience));
        }
        self.outbox.send(&message)
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        loop {
            if let Some(message) = self.ready.pop_front() {
                self.discovery.take_if(|_| message.get("method").is_none());
                match serde_json::from_value(message) {
                    Ok(message) => return Some(message),
                    Err(_) => continue,
                }
            }
            let line = match &self.discovery {
                None => self.inbox.next().await?,
                Some((id, deadline)) => match timeout_at(*deadline, self.inbox.next()).await {
                    Ok(line) => line?,
                    // As a refusal, it leads to the handshake without starting the program again.
                    Err(_) => {
                        self.mender.abandon(Some(id));
                        self.ready.push_back(our_error(json!(id), IGNORED_DISCOVERY));
                        continue;
                    }
                },
            };
            self.ready.extend(match line {
                Line::Whole(line) => self.mender.read(line, None),
                Line::TooLong(ends) => self.mender.too_large(ends, None),
            });
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.outbox.close().await
    }
}
