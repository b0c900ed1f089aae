//! One connection to a server, over any transport.

use std::sync::Arc;
use std::time::Duration;

use reqwest::StatusCode;
use rmcp::model::{ClientRequest, CustomRequest, ErrorData};
use rmcp::{Peer, RoleClient, ServiceError};
use tokio::sync::{Mutex, Notify, watch};
use tokio::time::timeout;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::attempt::{Attempt, Revision, Route, Service};
use super::child::ServerProcess;
use super::sse::Breakage;
use super::trouble::{Fault, Kind, Trouble};
use crate::io::runtime;
use crate::io::text::message_with_causes;

/// How long a connection has to close in good order.
const CLOSE_WAIT: Duration = Duration::from_secs(2);
/// The longest that a ping is waited for.
const MAX_PING_WAIT: Duration = Duration::from_secs(5);

pub(super) struct Link {
    pub(super) peer: Peer<RoleClient>,
    service: Mutex<Service>,
    process: Option<ServerProcess>,
    breakage: Breakage,
    /// Notified when the server says that its tools or its resources have changed.
    pub(super) changed: Arc<Notify>,
    ping_wait: Duration,
    /// Cancelled once it is of no use to further calls. Those that are open keep it until they end.
    pub(super) lost: CancellationToken,
    /// What is being done for calls that were given up holds a receiver.
    chores: watch::Sender<()>,
    ended: CancellationToken,
    _end_on_drop: DropGuard,
}

impl Link {
    pub(super) async fn open(route: &Route, revision: Revision) -> Result<Arc<Self>, Trouble> {
        let (mut attempt, limit) = (Attempt::new(route), route.config.time_limit());
        let opened = timeout(limit, Box::pin(attempt.run(revision))).await;
        let Attempt { changed, breakage, process, .. } = attempt;
        let Ok(service) = opened else {
            let said = process.as_ref().map(ServerProcess::last_words).unwrap_or_default();
            return Err(format!("it did not answer within {}{said}", spelled(limit)).into());
        };
        let (service, ended) = (service?, CancellationToken::new());
        Ok(Arc::new(Self {
            peer: service.peer().clone(),
            service: Mutex::new(service),
            process,
            breakage,
            changed,
            ping_wait: (limit / 2).min(MAX_PING_WAIT),
            lost: CancellationToken::new(),
            chores: watch::Sender::default(),
            _end_on_drop: ended.clone().drop_guard(),
            ended,
        }))
    }

    pub(super) fn is_open(&self) -> bool {
        !self.peer.is_transport_closed() && !self.lost.is_cancelled()
    }

    /// Whether it speaks a revision before 2026-07-28.
    pub(super) fn is_older(&self) -> bool {
        self.peer.peer_info().is_none_or(|info| info.protocol_version.has_initialize())
    }

    pub(super) fn run_while_open(&self, task: impl Future<Output = ()> + Send + 'static) {
        tokio::spawn(self.ended.clone().run_until_cancelled_owned(task));
    }

    /// Tells the server that a call was given up. A program that then answers no ping has hung.
    pub(super) fn give_up(self: &Arc<Self>, telling: impl Future<Output = ()> + Send + 'static) {
        let (link, chore) = (self.clone(), self.chores.subscribe());
        runtime::handle().spawn(async move {
            let answers = timeout(link.ping_wait, async {
                telling.await;
                link.process.is_none() || link.is_known().await
            });
            if !answers.await.unwrap_or(link.process.is_none()) {
                link.lost.cancel();
            }
            drop((link, chore));
        });
    }

    /// Completes once it is known what became of the calls that were given up.
    pub(super) async fn settled(&self) {
        if self.process.is_some() {
            _ = timeout(self.ping_wait * 2, self.chores.closed()).await;
        }
    }

    pub(super) async fn close(&self) {
        _ = timeout(CLOSE_WAIT, self.chores.closed()).await;
        self.ended.cancel();
        _ = self.service.lock().await.close_with_timeout(CLOSE_WAIT).await;
        if let Some(process) = &self.process {
            process.stop().await;
        }
    }

    /// Pings, to learn whether the server is there and still knows our session.
    async fn is_known(&self) -> bool {
        let method = if self.is_older() { "ping" } else { "server/discover" };
        let ping = ClientRequest::CustomRequest(CustomRequest::new(method, None));
        match self.peer.send_request(ping).await {
            Ok(_) => true,
            Err(ServiceError::McpError(error)) => {
                self.process.is_some() || !is_about_session(&error)
            }
            Err(_) => false,
        }
    }

    /// Why a request failed. If the connection or the session has gone, the link is lost.
    pub(super) async fn diagnose(&self, error: &ServiceError) -> Trouble {
        let has_session = self.is_older() && self.process.is_none();
        let (mut trouble, status) = match (error, &self.process) {
            (ServiceError::McpError(error), _) if has_session && is_about_session(error) => {
                (Trouble::from(error), None)
            }
            (ServiceError::McpError(error), _) => return error.into(),
            (ServiceError::TransportSend(_), Some(process)) => {
                (Kind::Unsent.because(process.ending().await), None)
            }
            (_, Some(process)) => (Kind::Lost.because(process.ending().await), None),
            (ServiceError::TransportSend(error), None) => match Fault::within(error) {
                Some(fault @ Fault::Status(status, _)) => (fault.trouble(), Some(*status)),
                Some(fault) => (fault.trouble(), None),
                None => (Kind::Lost.because(message_with_causes(&*error.error)), None),
            },
            (_, None) => {
                let reason = self.breakage.get().map_or("the connection broke off", String::as_str);
                (Kind::Lost.because(reason), None)
            }
        };
        // Servers say in many ways that they have lost a session, but then they all refuse a ping.
        let is_gone = match trouble.kind {
            Kind::NeedsSignIn | Kind::Unavailable => false,
            Kind::Unsent => true,
            Kind::Lost if !has_session => status.is_none(),
            _ if !has_session => false,
            _ if status == Some(StatusCode::NOT_FOUND) => true,
            _ => timeout(self.ping_wait, self.is_known()).await == Ok(false),
        };
        if is_gone {
            self.lost.cancel();
            if let Kind::Refused(_) = trouble.kind {
                trouble.kind = if status.is_some() { Kind::Unsent } else { Kind::Lost };
            }
        }
        trouble
    }
}

fn is_about_session(error: &ErrorData) -> bool {
    let message = error.message.to_lowercase();
    message.contains("session") || message.contains("initializ")
}

/// A time limit for an error. Some programs' configs count seconds, so a tiny one names the unit.
pub(super) fn spelled(limit: Duration) -> String {
    let hint = if limit < Duration::from_secs(1) { " (`timeout` is in milliseconds)" } else { "" };
    format!("{limit:?}{hint}")
}
