//! Sees a running call to its end, whatever that is: a return, a panic, a timeout or a cancellation.

use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::{Pin, pin};
use std::task::{Context, Poll};
use std::time::Duration;

use crate::call::tool::CallFuture;
use crate::io::runtime::on_heap;
use crate::io::runtime::{sleep, until};
use crate::{ErrorKind, Session, ToolContext, ToolError, ToolOutput};

/// How long an interrupted tool that watches for cancellation has to clean up.
pub(super) const GRACE: Duration = Duration::from_secs(3);

/// Runs `work`, turning its panic into an error.
#[inline(always)]
pub(super) fn contain<T>(work: impl FnOnce() -> T) -> Result<T, ToolError> {
    catch_unwind(AssertUnwindSafe(work)).map_err(panic_error)
}

#[cold]
fn panic_error(payload: Box<dyn std::any::Any + Send>) -> ToolError {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
    ToolError::new(ErrorKind::Panic, format!("It panicked: {text}"))
}

/// Awaits `future`, turning its panic into an error.
pub(super) async fn contained<F: Future>(future: F) -> Result<F::Output, ToolError> {
    let mut future = pin!(future);
    poll_fn(|task| match contain(|| future.as_mut().poll(task)) {
        Ok(poll) => poll.map(Ok),
        Err(panic) => Poll::Ready(Err(panic)),
    })
    .await
}

/// A tool's future, polled with its panics contained.
pub(super) struct Running<'a>(pub(super) CallFuture<'a>);

impl Future for Running<'_> {
    type Output = Result<ToolOutput, ToolError>;

    #[inline(always)]
    fn poll(mut self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<Self::Output> {
        contain(|| self.0.as_mut().poll(task)).unwrap_or_else(|panic| Poll::Ready(Err(panic)))
    }
}

/// Polls a call once, and writes down how that went. Returning that would copy it at each layer.
pub(super) struct FirstPoll<'a, 'b>(
    pub(super) &'a mut Running<'b>,
    pub(super) &'a mut Poll<Result<ToolOutput, ToolError>>,
);

impl Future for FirstPoll<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn poll(mut self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<()> {
        let Self(running, first) = &mut *self;
        if let Err(panic) = contain(|| **first = running.0.as_mut().poll(task)) {
            **first = Poll::Ready(Err(panic));
        }
        Poll::Ready(())
    }
}

/// Sees `work` to its end within `limit`.
pub(super) async fn watch(
    work: CallFuture<'_>,
    context: &ToolContext,
    limit: Duration,
) -> Result<ToolOutput, ToolError> {
    let (mut running, mut first) = (Running(work), Poll::Pending);
    FirstPoll(&mut running, &mut first).await;
    finish(first, running, context, context.session(), limit).await
}

/// Takes a call on from its first poll.
pub(super) async fn finish(
    first: Poll<Result<ToolOutput, ToolError>>,
    running: Running<'_>,
    context: &ToolContext,
    session: &Session,
    limit: Duration,
) -> Result<ToolOutput, ToolError> {
    match first {
        Poll::Ready(outcome) if context.is_watching() && session.is_cancelled() => {
            Err(interruption(Some(outcome), None))
        }
        Poll::Ready(outcome) => outcome,
        Poll::Pending => on_heap(|| supervise(running, context, session, limit)).await,
    }
}

/// Waits for a call that did not finish at once. Only such a call needs a timer.
async fn supervise(
    mut running: Running<'_>,
    context: &ToolContext,
    session: &Session,
    limit: Duration,
) -> Result<ToolOutput, ToolError> {
    /// If the host drops the call, its threads and tasks should still hear of it.
    struct InterruptOnDrop<'a>(Option<&'a ToolContext>);
    impl Drop for InterruptOnDrop<'_> {
        fn drop(&mut self) {
            self.0.map(ToolContext::interrupt);
        }
    }
    let mut guard = InterruptOnDrop(Some(context));
    let (returned, timed_out) =
        match until(&mut running, until(session.cancelled(), sleep(limit))).await {
            // A tool that watches for cancellation can see it first, and return early.
            Ok(outcome) if session.is_cancelled() && context.interrupt() => (Some(outcome), false),
            Ok(outcome) => {
                guard.0 = None;
                return outcome;
            }
            Err(stop) if context.interrupt() => {
                (until(&mut running, sleep(GRACE)).await.ok(), stop.is_err())
            }
            Err(stop) => (None, stop.is_err()),
        };
    // The call has failed already; a panic in a destructor adds nothing to that.
    let _ = contain(|| drop(running));
    Err(interruption(returned, timed_out.then_some(limit)))
}

/// The failure of a call that was cancelled or passed its time limit, with what it still returned.
#[cold]
pub(super) fn interruption(
    returned: Option<Result<ToolOutput, ToolError>>,
    passed_limit: Option<Duration>,
) -> ToolError {
    let (kind, mut message) = match passed_limit {
        Some(limit) => (ErrorKind::Timeout, format!("It timed out after {limit:?}")),
        None => (ErrorKind::Cancelled, "It was cancelled".to_owned()),
    };
    message += " and may have had effects.";
    match returned {
        Some(Ok(output)) if !output.content().is_empty() => {
            message += &format!(" Output so far:\n{}", output.content())
        }
        Some(Err(error)) if *error.kind() != ErrorKind::Cancelled => {
            message += &format!(" It said: {error}")
        }
        _ => {}
    }
    ToolError::new(kind, message)
}
