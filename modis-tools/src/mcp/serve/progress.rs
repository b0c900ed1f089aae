//! Sends a call's progress, which the protocol wants rising and ahead of the result.

use rmcp::model::{ProgressNotificationParam, ProgressToken};
use rmcp::{Peer, RoleServer};
use tokio::sync::{mpsc, oneshot};

use crate::io::runtime::until;
use crate::mcp::PROGRESS_BACKLOG;
use crate::{Progress, Session, ToolResult};

pub(super) struct Reporter {
    token: ProgressToken,
    done: f64,
}

impl Reporter {
    pub(super) fn new(token: ProgressToken) -> Self {
        Self { token, done: f64::NEG_INFINITY }
    }

    /// Awaits a call that runs in `session`, and every report that it makes. A slow client holds
    /// up the reports, and not the call.
    pub(super) async fn relay(
        &mut self,
        session: &Session,
        running: impl Future<Output = ToolResult>,
        client: &Peer<RoleServer>,
    ) -> ToolResult {
        let (sender, mut reports) = mpsc::channel(PROGRESS_BACKLOG);
        session.on_progress(move |_, progress| _ = sender.try_send(progress.clone()));
        let (finished, mut has_finished) = oneshot::channel::<()>();
        let running = async move {
            let _finished = finished;
            running.await
        };
        let sending = Box::pin(async {
            while let Ok(Some(progress)) = until(reports.recv(), &mut has_finished).await {
                self.send(progress, client).await;
            }
            while let Ok(progress) = reports.try_recv() {
                self.send(progress, client).await;
            }
        });
        tokio::join!(running, sending).0
    }

    async fn send(&mut self, progress: Progress, client: &Peer<RoleServer>) {
        if !progress.done().is_finite() || progress.done() <= self.done {
            return;
        }
        self.done = progress.done();
        let mut report = ProgressNotificationParam::new(self.token.clone(), self.done);
        report.total = progress.total().filter(|total| total.is_finite());
        report.message = progress.message().map(str::to_owned);
        _ = client.notify_progress(report).await;
    }
}
