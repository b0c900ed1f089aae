//! HTTP+SSE, the transport of 2024-11-05.
//!
//! All that the server says comes on one event stream. Its first event names the endpoint to which
//! the client posts.

use std::sync::{Arc, OnceLock};

use futures_util::{StreamExt, stream};
use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::common::client_side_sse::BoxedSseResponse;
use rmcp::transport::streamable_http_client::StreamableHttpClient;

use super::MAX_MESSAGE_BYTES;
use super::http::{Failure, Target, explain};

/// Why the stream ended, if it broke.
pub(super) type Breakage = Arc<OnceLock<String>>;

pub(super) struct SseTransport {
    endpoint: Target,
    events: BoxedSseResponse,
    breakage: Breakage,
}

impl SseTransport {
    /// Opens the stream, and waits for it to name its endpoint.
    pub(super) async fn open(target: Target, breakage: Breakage) -> Result<Self, String> {
        let (url, headers) = (target.url.as_str().into(), target.headers.clone());
        let opening = target.client.get_stream_with_max_sse_event_size(
            url,
            None,
            None,
            None,
            headers,
            MAX_MESSAGE_BYTES,
        );
        let mut events = opening.await.map_err(|error| explain(&error))?;
        let named = loop {
            let event = events.next().await.ok_or("its event stream named no endpoint")?;
            let event = event.map_err(broken)?;
            if event.event.as_deref() == Some("endpoint") {
                break event.data.unwrap_or_default();
            }
        };
        // The host's headers go with every post.
        let url =
            target.url.join(named.trim()).ok().filter(|to| to.origin() == target.url.origin());
        let url = url.ok_or("its event stream names an endpoint outside its own origin")?;
        Ok(Self { endpoint: Target { url, ..target }, events, breakage })
    }
}

impl Transport<RoleClient> for SseTransport {
    type Error = Failure;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), Failure>> + Send + 'static {
        let Target { url, client, headers } = self.endpoint.clone();
        let request = client.post(url).headers(headers.into_iter().collect()).json(&message);
        async move {
            let status = request.send().await.map_err(Failure::Client)?.status();
            match status.is_success() {
                true => Ok(()),
                false => Err(Failure::UnexpectedServerResponse(format!("HTTP {status}").into())),
            }
        }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        loop {
            let event = self.events.next().await?;
            let event = event.map_err(|error| self.breakage.set(broken(error))).ok()?;
            // Servers also send pings and comments, to keep the connection open.
            if matches!(event.event.as_deref(), None | Some("message"))
                && let Ok(message) = serde_json::from_str(&event.data.unwrap_or_default())
            {
                return Some(message);
            }
        }
    }

    async fn close(&mut self) -> Result<(), Failure> {
        self.events = stream::empty().boxed();
        Ok(())
    }
}

fn broken(error: impl std::error::Error) -> String {
    format!("its event stream broke off: {error}")
}
