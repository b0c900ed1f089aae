//! A request between its sending and its response.

use std::sync::Arc;

use rmcp::ServiceError;
use rmcp::model::{
    ClientRequest, CustomRequest, ElicitRequestParams, ElicitResult, GetMeta, ServerResult,
};
use rmcp::service::{PeerRequestOptions, RequestHandle, RoleClient};
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};

use super::link::Link;
use super::mend::unwrapped;
use super::routing::{Event, Line};
use super::trouble::{Kind, Trouble};
use crate::io::net::Secrets;
use crate::mcp::PROGRESS_BACKLOG;
use crate::mcp::trace::{self, Inject};
use crate::{Progress, Session, ToolContext};

/// Dropping it before the response tells the server to stop.
pub(super) struct OpenRequest {
    pub(super) link: Arc<Link>,
    pub(super) method: &'static str,
    request: Option<RequestHandle<RoleClient>>,
    events: Option<mpsc::Receiver<Event>>,
    is_quiet: bool,
}

pub(super) enum Arrival {
    Response(Result<Value, Trouble>),
    Question(Box<ElicitRequestParams>, oneshot::Sender<ElicitResult>),
}

impl OpenRequest {
    /// The conversation that it is made for hears of its progress and its questions.
    pub(super) async fn send(
        link: Arc<Link>,
        method: &'static str,
        params: Value,
        session: Option<&Session>,
        trace: Option<&Inject>,
    ) -> Self {
        let (mut request, mut events) = (CustomRequest::new(method, Some(params)), None);
        if let Some(session) = session {
            let (line, heard) = mpsc::channel(PROGRESS_BACKLOG);
            request.extensions.insert(Line { events: line, session: session.clone() });
            events = Some(heard);
        }
        let mut request = ClientRequest::CustomRequest(request);
        trace::write(request.get_meta_mut(), trace);
        let sent = link.peer.send_cancellable_request(request, PeerRequestOptions::default());
        let request = sent.await.ok();
        Self { link, method, request, events, is_quiet: false }
    }

    /// Sends a request that is made for no conversation, and waits for its result.
    pub(super) async fn ask(
        link: &Arc<Link>,
        method: &'static str,
        params: Value,
    ) -> Result<Value, Trouble> {
        Self::send(link.clone(), method, params, None, None).await.response().await
    }

    /// Asks for a list's first page, in such a way that giving up on it casts no doubt on the server.
    pub(super) async fn ask_quietly(
        link: &Arc<Link>,
        method: &'static str,
    ) -> Result<Value, Trouble> {
        let mut request = Self::send(link.clone(), method, json!({}), None, None).await;
        request.is_quiet = true;
        request.response().await
    }

    /// Waits for the response or a question, and reports progress meanwhile.
    pub(super) async fn next(&mut self, context: &ToolContext, secrets: &Secrets) -> Arrival {
        if let (Some(request), Some(events)) = (&mut self.request, &mut self.events) {
            let response = loop {
                tokio::select! {
                    biased;
                    Some(event) = events.recv() => match event {
                        Event::Progress(progress) => context.progress(hidden(progress, secrets)),
                        Event::Question(question, reply) => return Arrival::Question(question, reply),
                    },
                    response = &mut request.rx => break response.ok(),
                }
            };
            // On another thread, a last report may have come between the two looks above.
            while let Ok(Event::Progress(progress)) = events.try_recv() {
                context.progress(hidden(progress, secrets));
            }
            return Arrival::Response(self.read(response).await);
        }
        Arrival::Response(self.response().await)
    }

    async fn response(&mut self) -> Result<Value, Trouble> {
        let Some(request) = &mut self.request else {
            return Err(Kind::Unsent.because("the connection had ended"));
        };
        let response = (&mut request.rx).await.ok();
        self.read(response).await
    }

    async fn read(
        &mut self,
        response: Option<Result<ServerResult, ServiceError>>,
    ) -> Result<Value, Trouble> {
        self.request = None;
        match response.unwrap_or(Err(ServiceError::TransportClosed)) {
            Ok(result) => Ok(unwrapped(result)),
            Err(error) => Err(self.link.diagnose(&error).await),
        }
    }
}

fn hidden(progress: Progress, secrets: &Secrets) -> Progress {
    let message = progress.message().map(|message| secrets.hide(message));
    message.into_iter().fold(progress, Progress::with_message)
}

impl Drop for OpenRequest {
    fn drop(&mut self) {
        if let Some(request) = self.request.take() {
            let reason = Some("The caller gave up.".to_owned());
            let telling = async move { _ = request.cancel(reason).await };
            match self.is_quiet {
                true => drop(crate::io::runtime::handle().spawn(telling)),
                false => self.link.give_up(telling),
            }
        }
    }
}
