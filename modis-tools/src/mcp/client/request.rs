//! A `tools/call` request between its sending and its response.

use std::sync::Arc;

use rmcp::ServiceError;
use rmcp::model::{
    CallToolRequest, CallToolRequestParams, ClientRequest, ElicitRequestParams, ElicitResult,
    ServerResult,
};
use rmcp::service::{PeerRequestOptions, RequestHandle, RoleClient};
use tokio::sync::{mpsc, oneshot};

use super::link::Link;
use super::routing::{Event, Line};
use crate::io::net::Secrets;
use crate::io::runtime;
use crate::mcp::PROGRESS_BACKLOG;
use crate::{Progress, ToolContext};

/// Dropping it before the response tells the server to stop.
pub(super) struct OpenRequest {
    pub(super) link: Arc<Link>,
    request: Option<RequestHandle<RoleClient>>,
    events: mpsc::Receiver<Event>,
}

/// A request whose server waits for the answer to a question.
pub(super) struct Parked {
    pub(super) request: OpenRequest,
    pub(super) reply: oneshot::Sender<ElicitResult>,
}

pub(super) enum Arrival {
    Response(Box<Result<ServerResult, ServiceError>>),
    Question(Box<ElicitRequestParams>, oneshot::Sender<ElicitResult>),
}

impl OpenRequest {
    pub(super) async fn send(
        link: Arc<Link>,
        params: CallToolRequestParams,
        context: &ToolContext,
    ) -> Self {
        let (sender, events) = mpsc::channel(PROGRESS_BACKLOG);
        let mut request = CallToolRequest::new(params);
        request.extensions.insert(Line { events: sender, session: context.session().clone() });
        let (request, options) =
            (ClientRequest::CallToolRequest(request), PeerRequestOptions::default());
        let request = link.peer().send_cancellable_request(request, options).await.ok();
        Self { link, request, events }
    }

    /// Waits for the response or a question, and reports progress meanwhile.
    pub(super) async fn next(&mut self, context: &ToolContext, secrets: &Secrets) -> Arrival {
        let response = loop {
            let Some(request) = &mut self.request else { break None };
            tokio::select! {
                biased;
                Some(event) = self.events.recv() => match event {
                    Event::Progress(progress) => context.progress(hidden(progress, secrets)),
                    Event::Question(question, reply) => return Arrival::Question(question, reply),
                },
                response = &mut request.rx => break response.ok(),
            }
        };
        self.request = None;
        // On another thread, a last report may have come between the two looks above.
        while let Ok(Event::Progress(progress)) = self.events.try_recv() {
            context.progress(hidden(progress, secrets));
        }
        Arrival::Response(Box::new(response.unwrap_or(Err(ServiceError::TransportClosed))))
    }
}

fn hidden(progress: Progress, secrets: &Secrets) -> Progress {
    let message = progress.message().map(|message| secrets.hide(message));
    message.into_iter().fold(progress, Progress::with_message)
}

impl Drop for OpenRequest {
    fn drop(&mut self) {
        if let Some(request) = self.request.take() {
            runtime::handle().spawn(request.cancel(Some("The caller gave up.".to_owned())));
        }
    }
}
