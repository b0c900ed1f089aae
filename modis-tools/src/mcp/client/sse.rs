//! HTTP+SSE, the transport of 2024-11-05.
//!
//! All that the server says comes on one event stream. Its first event names the endpoint to which
//! the client posts.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use futures_util::{StreamExt, stream};
use reqwest::Method;
use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::common::client_side_sse::BoxedSseResponse;

use super::http::{Courier, refusal};
use super::trouble::{Fault, Trouble};

/// Why the stream ended, if it broke.
pub(super) type Breakage = Arc<OnceLock<String>>;

pub(super) struct SseTransport {
    endpoint: Courier,
    events: BoxedSseResponse,
    breakage: Breakage,
}

impl SseTransport {
    /// Opens the stream, and waits for it to name its endpoint.
    pub(super) async fn open(mut courier: Courier, breakage: Breakage) -> Result<Self, Trouble> {
        let opening = courier.listen(courier.request(Method::GET, None, HashMap::new()));
        let mut events = opening.await.map_err(|fault| fault.trouble())?;
        let named = loop {
            let event =
                events.next().await.ok_or("its event stream named no endpoint".to_owned())?;
            let event = event.map_err(broken)?;
            if event.event.as_deref() == Some("endpoint") {
                break event.data.unwrap_or_default();
            }
        };
        // The host's headers and its token go with every post.
        let url =
            courier.url.join(named.trim()).ok().filter(|to| to.origin() == courier.url.origin());
        courier.url =
            url.ok_or("its event stream names an endpoint outside its own origin".to_owned())?;
        Ok(Self { endpoint: courier, events, breakage })
    }
}

impl Transport<RoleClient> for SseTransport {
    type Error = Fault;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), Fault>> + Send + 'static {
        let endpoint = self.endpoint.clone();
        let request = endpoint.request(Method::POST, None, HashMap::new()).json(&message);
        async move {
            match endpoint.send(request).await? {
                response if response.status().is_success() => Ok(()),
                response => Err(refusal(response).await.0),
            }
        }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        loop {
            let event = self.events.next().await?;
            let event = event.map_err(|error| self.breakage.set(broken(error))).ok()?;
            if let Ok(message) = serde_json::from_str(&event.data.unwrap_or_default()) {
                return Some(message);
            }
        }
    }

    async fn close(&mut self) -> Result<(), Fault> {
        self.events = stream::empty().boxed();
        Ok(())
    }
}

fn broken(error: impl std::error::Error) -> String {
    format!("its event stream broke off: {error}")
}
