//! Gets what a server sends during a call to that call.
//!
//! rmcp hands each incoming message to a task of its own, so progress could overtake itself or
//! trail the result. The [`RoutingTransport`] wraps the transport, where messages are still in order.

use std::sync::Arc;

use rmcp::model::{
    ClientCapabilities, ClientConfig, ClientJsonRpcMessage, ClientNotification, ClientRequest,
    ElicitRequestParams, ElicitResult, ElicitationAction, GetExtensions, GetMeta, Implementation,
    JsonRpcMessage, ProgressNotificationParam, ProgressToken, ProtocolVersion, RequestId,
    ServerJsonRpcMessage, ServerNotification, ServerRequest,
};
use rmcp::service::{InboundStreamOrigin, NotificationContext, RequestContext};
use rmcp::transport::Transport;
use rmcp::{ClientHandler, ErrorData, RoleClient};
use serde_json::json;
use tokio::sync::{Notify, mpsc, oneshot};

use super::mend::Mender;
use crate::{Progress, Session};

/// What a call hears before its result.
pub(super) enum Event {
    Progress(Progress),
    Question(Box<ElicitRequestParams>, oneshot::Sender<ElicitResult>),
}

/// Where a call listens. It travels to the transport in the request's extensions.
#[derive(Clone)]
pub(super) struct Line {
    pub(super) events: mpsc::Sender<Event>,
    pub(super) session: Session,
}

pub(super) struct RoutingTransport<T> {
    transport: T,
    mender: Mender,
    /// Oldest first.
    calls: Vec<OpenCall>,
}

struct OpenCall {
    id: RequestId,
    tool: String,
    token: Option<ProgressToken>,
    line: Line,
    /// The server's request that this call has not answered yet.
    question: Option<RequestId>,
}

impl<T> RoutingTransport<T> {
    pub(super) fn new(transport: T, mender: Mender) -> Self {
        Self { transport, mender, calls: Vec::new() }
    }

    fn note_outgoing(&mut self, message: &ClientJsonRpcMessage) {
        match message {
            JsonRpcMessage::Request(sent) => {
                if let ClientRequest::CustomRequest(call) = &sent.request
                    && let Some(line) = call.extensions.get::<Line>().cloned()
                {
                    let name = call.params.as_ref().and_then(|params| params["name"].as_str());
                    let (id, tool) = (sent.id.clone(), name.unwrap_or(&call.method).to_owned());
                    let token = sent.request.get_meta().get_progress_token();
                    self.calls.retain(|call| !call.line.events.is_closed());
                    self.calls.push(OpenCall { id, tool, token, line, question: None });
                }
            }
            JsonRpcMessage::Notification(sent) => {
                if let ClientNotification::CancelledNotification(cancelled) = &sent.notification {
                    self.hang_up(cancelled.params.request_id.as_ref());
                }
            }
            JsonRpcMessage::Response(reply) => self.note_answer(Some(&reply.id)),
            JsonRpcMessage::Error(reply) => self.note_answer(reply.id.as_ref()),
        }
    }

    fn note_incoming(&mut self, message: &mut ServerJsonRpcMessage) {
        match message {
            JsonRpcMessage::Request(asked) => {
                if matches!(asked.request, ServerRequest::ElicitRequest(_))
                    && let Some(at) = self.asker(asked.request.extensions().get())
                {
                    self.calls[at].question = Some(asked.id.clone());
                    asked.request.extensions_mut().insert(self.calls[at].line.clone());
                }
            }
            JsonRpcMessage::Notification(told) => {
                if let ServerNotification::ProgressNotification(report) = &told.notification {
                    self.pass_on(&report.params);
                }
            }
            JsonRpcMessage::Response(reply) => self.hang_up(Some(&reply.id)),
            JsonRpcMessage::Error(reply) => self.hang_up(reply.id.as_ref()),
        }
    }

    fn hang_up(&mut self, id: Option<&RequestId>) {
        self.mender.abandon(id);
        self.calls.retain(|call| Some(&call.id) != id);
    }

    fn note_answer(&mut self, id: Option<&RequestId>) {
        for call in &mut self.calls {
            call.question.take_if(|question| Some(&*question) == id);
        }
    }

    fn pass_on(&self, report: &ProgressNotificationParam) {
        let is_its = |call: &&OpenCall| call.token.as_ref() == Some(&report.progress_token);
        let progress =
            report.total.into_iter().fold(Progress::new(report.progress), Progress::with_total);
        let progress = report.message.iter().fold(progress, Progress::with_message);
        if let Some(call) = self.calls.iter().find(is_its) {
            _ = call.line.events.try_send(Event::Progress(progress));
        }
    }

    /// The call that a question belongs to. Over HTTP its stream tells; on stdio nothing does.
    ///
    /// Servers ask early and in order, so the guess is the first open call of the tool that was
    /// called last. There is no guess between conversations: one could see another's question.
    fn asker(&self, origin: Option<&InboundStreamOrigin>) -> Option<usize> {
        if let Some(InboundStreamOrigin::OutboundRequest(id)) = origin {
            return self.calls.iter().position(|call| call.id == *id);
        }
        let free = || self.calls.iter().enumerate().filter(|(_, call)| call.question.is_none());
        let (_, newest) = free().next_back()?;
        let is_certain = free().all(|(_, call)| call.line.session.is_same_as(&newest.line.session));
        free().find(|(_, call)| is_certain && call.tool == newest.tool).map(|(at, _)| at)
    }
}

impl<T: Transport<RoleClient>> Transport<RoleClient> for RoutingTransport<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        self.mender.note_sent(&message);
        self.note_outgoing(&message);
        let id = match &message {
            JsonRpcMessage::Request(request) => Some(request.id.clone()),
            _ => None,
        };
        let (sending, mender) = (self.transport.send(message), self.mender.clone());
        async move { sending.await.inspect_err(|_| mender.abandon(id.as_ref())) }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        let mut message = self.transport.receive().await?;
        self.note_incoming(&mut message);
        Some(message)
    }

    fn close(&mut self) -> impl Future<Output = Result<(), T::Error>> + Send {
        self.transport.close()
    }
}

/// Our side of the protocol: what we say that we can do, and the server's requests.
pub(super) struct Listener {
    pub(super) changed: Arc<Notify>,
}

impl ClientHandler for Listener {
    fn get_info(&self) -> ClientConfig {
        let mut capabilities = ClientCapabilities::builder().enable_tasks().build();
        capabilities.elicitation = serde_json::from_value(json!({"form": {}, "url": {}})).ok();
        let us = Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION"));
        let mut info = ClientConfig::new(capabilities, us);
        info.protocol_version = ProtocolVersion::LATEST_WITH_INITIALIZE;
        info
    }

    async fn create_elicitation(
        &self,
        question: ElicitRequestParams,
        context: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        let Some(line) = context.extensions.get::<Line>() else {
            let reason = "The client cannot tell which of its calls this question belongs to.";
            return Err(ErrorData::invalid_request(reason, None));
        };
        let (reply, replied) = oneshot::channel();
        _ = line.events.send(Event::Question(Box::new(question), reply)).await;
        let answer = context.ct.run_until_cancelled(replied).await.and_then(Result::ok);
        Ok(answer.unwrap_or_else(|| ElicitResult::new(ElicitationAction::Cancel)))
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.changed.notify_one();
    }

    async fn on_resource_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.changed.notify_one();
    }
}
