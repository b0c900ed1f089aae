//! A run that is about to start.

use std::fmt;
use std::sync::Arc;

use super::budget::Account;
use super::driver::{Checkpoint, Driver};
use super::event::Listener;
use super::{AgentError, BoxError, BoxFuture, Client, Event, Run, RunError};
use crate::{Session, ToolRegistry};

/// A run that starts when it is awaited. It borrows nothing, so it can be spawned:
/// `tokio::spawn(ask.into_future())`.
///
/// Dropping its future stops the request and the tools at once. To get the history back as well,
/// cancel its [session](Self::with_session) instead.
#[must_use = "nothing happens until this is awaited"]
pub struct Ask {
    setup: Result<(Client, ToolRegistry), AgentError>,
    run: Run,
    session: Option<Session>,
    listener: Option<Listener>,
    checkpoint: Option<Checkpoint>,
    /// The account of the run that delegated this one.
    parent: Option<Arc<Account>>,
}

impl Ask {
    pub(super) fn new(setup: Result<(Client, ToolRegistry), AgentError>, run: Run) -> Self {
        Self { setup, run, session: None, listener: None, checkpoint: None, parent: None }
    }

    /// Runs the tools in this session. Cancelling it stops the request and the tools, and gives a
    /// run with [`Status::Cancelled`](super::Status::Cancelled).
    ///
    /// By default a conversation has a [fork](Session::fork) of the registry's session to itself.
    pub fn with_session(self, session: &Session) -> Self {
        Self { session: Some(session.clone()), ..self }
    }

    /// Sets the function that hears of text, calls, progress and results as they come, and has the
    /// model's replies streamed. It should return quickly, and takes the place of the session's
    /// progress listener.
    pub fn on_event(self, listener: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self { listener: Some(Arc::new(listener)), ..self }
    }

    /// Sets the function that stores the run: after each reply of the model, before each call starts,
    /// after each call's result, and as it ends. So the last checkpoint is the run that comes back, in
    /// an error too. The run waits for it, and never calls it twice at once.
    ///
    /// If it fails, nothing more is started or stored. Calls in flight finish, and the run fails with
    /// [`RunErrorKind::Checkpoint`](super::RunErrorKind::Checkpoint).
    pub fn on_checkpoint<F, E>(self, store: impl Fn(Run) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<(), E>> + Send + 'static,
        E: Into<BoxError>,
    {
        let checkpoint: Checkpoint = Box::new(move |run| {
            let stored = store(run);
            Box::pin(async move { stored.await.map_err(Into::into) })
        });
        Self { checkpoint: Some(checkpoint), ..self }
    }

    pub(super) fn under(self, parent: Option<Arc<Account>>, listener: Option<Listener>) -> Self {
        Self { parent, listener, ..self }
    }

    async fn drive(self) -> Result<Run, RunError> {
        let Self { setup, mut run, session, listener, checkpoint, parent } = self;
        let (client, registry) = match setup {
            Ok(setup) => setup,
            Err(error) => return Err(RunError::new(error.into(), run)),
        };
        let session = session.map_or_else(|| run.own_session(&registry), |given| given.child());
        if let Some(listener) = listener.clone() {
            session.on_progress(move |call, progress| {
                listener(Event::Progress { call: call.clone(), progress: progress.clone() });
            });
        }
        let account = Account::open(client.budget, run.usage(), parent);
        let driver = Driver { client, registry, session, account, listener, checkpoint };
        match driver.drive(&mut run).await {
            Ok(()) => Ok(run),
            Err(cause) => Err(RunError::new(cause, run)),
        }
    }
}

impl IntoFuture for Ask {
    type Output = Result<Run, RunError>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.drive())
    }
}

impl fmt::Debug for Ask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ask").field("run", &self.run).finish_non_exhaustive()
    }
}
