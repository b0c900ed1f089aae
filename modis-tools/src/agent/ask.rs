//! A run that is about to start.

use std::fmt;
use std::pin::pin;
use std::sync::Arc;

use tracing::Instrument;

use super::budget::Account;
use super::driver::{Caller, Checkpoint, Driver, LastSaved};
use super::event::Listener;
use super::model::IsSeen;
use super::{
    AgentError, BoxError, BoxFuture, Client, Event, EventStream, Run, RunError, telemetry,
};
use crate::io::lock;
use crate::{ContentPart, Session, ToolRegistry};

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
    is_seen: Option<IsSeen>,
    checkpoint: Option<Checkpoint>,
    /// The account of the run that delegated this one.
    parent: Option<Arc<Account>>,
}

impl Ask {
    pub(super) fn new(setup: Result<(Client, ToolRegistry), AgentError>, run: Run) -> Self {
        Self {
            setup,
            run,
            session: None,
            listener: None,
            is_seen: None,
            checkpoint: None,
            parent: None,
        }
    }

    /// Adds an image or a file to the prompt, as [`Run::with_file`] does.
    pub fn with_file(self, file: ContentPart) -> Self {
        Self { run: self.run.with_file(file), ..self }
    }

    /// Runs the tools in this session. Cancelling it stops the request and the tools, and gives a
    /// run with [`Status::Cancelled`](super::Status::Cancelled).
    ///
    /// By default a conversation has a [fork](Session::fork) of the registry's session to itself.
    /// A resumed run keeps its own [stored state](Session::stored_state) if another run has used the
    /// session since.
    pub fn with_session(self, session: &Session) -> Self {
        Self { session: Some(session.clone()), ..self }
    }

    /// Sets the function that hears of text, calls, progress and results as they come, and has the
    /// model's replies streamed. It should return quickly, and takes the place of the session's
    /// progress listener.
    pub fn on_event(self, listener: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self { listener: Some(Arc::new(listener)), ..self }
    }

    /// Gives the events as a stream, whose [`finish`](EventStream::finish) gives the run. A listener
    /// still hears of them too.
    pub fn into_stream(mut self) -> EventStream {
        let (sender, events) = tokio::sync::mpsc::unbounded_channel();
        let listener = self.listener.take();
        let ask = self.on_event(move |event| {
            listener.iter().for_each(|listener| listener(event.clone()));
            _ = sender.send(event);
        });
        EventStream::new(events, ask.into_future())
    }

    /// Sets the function that says whether anybody has seen text of the reply that is under way,
    /// which may be a sub-agent's.
    ///
    /// A stream that breaks is tried again only if nobody has, and by default the listener counts as
    /// somebody. Otherwise the reply's text starts over after [`Event::Retrying`].
    pub fn with_text_seen(self, is_seen: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { is_seen: Some(Arc::new(is_seen)), ..self }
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
        self.on_borrowed_checkpoint(move |run| {
            let stored = store(run.clone());
            Box::pin(async move { stored.await.map_err(Into::into) })
        })
    }

    /// The same, without a copy of the conversation at each step.
    pub(crate) fn on_borrowed_checkpoint(
        self,
        store: impl Fn(&Run) -> BoxFuture<'_, Result<(), BoxError>> + Send + Sync + 'static,
    ) -> Self {
        Self { checkpoint: Some(Box::new(store)), ..self }
    }

    pub(super) fn under(self, Caller { account, listener, is_seen }: Caller) -> Self {
        Self { parent: Some(account), listener, is_seen, ..self }
    }

    async fn drive(self) -> Result<Run, RunError> {
        let Self { setup, mut run, session, listener, is_seen, checkpoint, parent } = self;
        let (client, registry) = match setup {
            Ok(setup) => setup,
            Err(error) => return Err(RunError::new(error.into(), run)),
        };
        let (session, last_saved) = match session {
            Some(given) => share(&given, &run),
            None => (run.own_session(&registry), None),
        };
        if let Some(listener) = listener.clone() {
            session.on_progress(move |call, progress| {
                listener(Event::Progress { call: call.clone(), progress: progress.clone() });
            });
        }
        let account = Account::open(client.budget, run.usage(), parent);
        let span = telemetry::open(&client);
        let caller = Caller { account, listener, is_seen };
        let driver = Driver { client, registry, session, last_saved, caller, checkpoint };
        let driven = pin!(driver.drive(&mut run)).instrument(span.clone()).await;
        let outcome = match driven {
            Ok(()) => Ok(run),
            Err(cause) => Err(RunError::new(cause, run)),
        };
        telemetry::close(&span, &outcome, driver.registry.traces_content());
        outcome
    }
}

/// A run's part of the host's session. A run that goes on keeps its own stored state, if that of the
/// session has since become another run's.
fn share(given: &Session, run: &Run) -> (Session, Option<Arc<LastSaved>>) {
    let last_saved = given.state::<LastSaved>();
    let is_anothers = lock(&last_saved.0).as_ref().is_some_and(|saved| saved != run.saved_state());
    if is_anothers && !run.messages().is_empty() {
        (given.child_without_stored_state(), None)
    } else {
        (given.child(), Some(last_saved))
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
