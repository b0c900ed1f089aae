//! A run's events, for a host that would rather take them than be called.

use std::fmt;
use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll};

use futures_core::Stream;
use tokio::sync::mpsc::UnboundedReceiver;

use super::{BoxFuture, Event, Run, RunError};

/// The events of a run, as a `Stream` that ends when the run does. See
/// [`Ask::into_stream`](super::Ask::into_stream).
///
/// The run goes on only while this is polled, and dropping it stops the request and the tools.
#[must_use = "nothing happens until this is polled"]
pub struct EventStream {
    events: UnboundedReceiver<Event>,
    running: BoxFuture<'static, Result<Run, RunError>>,
    outcome: Option<Box<Result<Run, RunError>>>,
}

impl EventStream {
    pub(super) fn new(
        events: UnboundedReceiver<Event>,
        running: BoxFuture<'static, Result<Run, RunError>>,
    ) -> Self {
        Self { events, running, outcome: None }
    }

    /// The next event, or none once the run has ended.
    pub async fn next(&mut self) -> Option<Event> {
        poll_fn(|task| Pin::new(&mut *self).poll_next(task)).await
    }

    /// Lets the run end, passing over any further events, and gives it.
    ///
    /// # Errors
    /// As awaiting an [`Ask`](super::Ask).
    pub async fn finish(mut self) -> Result<Run, RunError> {
        self.events.close();
        match self.outcome {
            Some(outcome) => *outcome,
            None => self.running.await,
        }
    }
}

impl Stream for EventStream {
    type Item = Event;

    fn poll_next(mut self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<Option<Event>> {
        // The run waits while its events do, so that they cannot pile up.
        if self.events.is_empty()
            && self.outcome.is_none()
            && let Poll::Ready(outcome) = self.running.as_mut().poll(task)
        {
            self.outcome = Some(Box::new(outcome));
        }
        match self.outcome {
            Some(_) => Poll::Ready(self.events.try_recv().ok()),
            None => self.events.poll_recv(task),
        }
    }
}

impl fmt::Debug for EventStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EventStream").finish_non_exhaustive()
    }
}
