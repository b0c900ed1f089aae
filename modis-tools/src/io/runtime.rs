//! The tokio runtime that timers and threads come from: the host's, or ours if it has none.

use std::future::poll_fn;
use std::panic::catch_unwind;
use std::pin::{Pin, pin};
use std::sync::{Arc, LazyLock};
use std::task::{Context, Poll, Wake};
use std::thread::{self, Thread};
use std::time::Duration;

use tokio::runtime::{Builder, Handle};
use tokio::time::Sleep;

/// One thread for the whole program, started on first use.
static BACKGROUND: LazyLock<Handle> = LazyLock::new(|| {
    let runtime =
        Builder::new_current_thread().enable_all().build().expect("a runtime can be built");
    let handle = runtime.handle().clone();
    thread::Builder::new()
        .name("modis-tools".into())
        .spawn(move || runtime.block_on(std::future::pending::<()>()))
        .expect("a thread can be started");
    handle
});

pub(crate) fn handle() -> Handle {
    Handle::try_current().unwrap_or_else(|_| BACKGROUND.clone())
}

/// Ours, for work that goes on between calls, when the host's may rest.
#[cfg(all(feature = "process", target_os = "linux"))]
pub(crate) fn background() -> &'static Handle {
    &BACKGROUND
}

pub(crate) fn sleep(duration: Duration) -> Sleep {
    // Tokio has no other way to tell that a runtime was built without timers.
    let hosts = Handle::try_current().map(|_| catch_unwind(|| tokio::time::sleep(duration)));
    hosts.ok().and_then(Result::ok).unwrap_or_else(|| {
        let _entered = BACKGROUND.enter();
        tokio::time::sleep(duration)
    })
}

/// Runs a future on this thread. Unlike tokio's `block_on`, it may be called from anywhere.
pub(crate) fn block_on<F: Future>(future: F) -> F::Output {
    struct Unpark(Thread);
    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }
    let _entered = BACKGROUND.enter();
    let waker = Arc::new(Unpark(thread::current())).into();
    // Inside a task, tokio's fairness budget would wait for a scheduler that this thread blocks.
    let mut future = pin!(tokio::task::coop::unconstrained(future));
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => thread::park(),
        }
    }
}

/// Puts a large future on the heap without its passing through the caller's frame. Agents nest, and
/// each level's frames stay on the stack.
#[inline(never)]
#[cold]
pub(crate) fn on_heap<F: Future>(make: impl FnOnce() -> F) -> Pin<Box<F>> {
    Box::pin(make())
}

/// The output of `future`, or that of `stop` if it comes first.
pub(crate) async fn until<F: Future, S: Future>(
    future: F,
    stop: S,
) -> Result<F::Output, S::Output> {
    let (mut future, mut stop) = (pin!(future), pin!(stop));
    poll_fn(|task| match future.as_mut().poll(task) {
        Poll::Ready(output) => Poll::Ready(Ok(output)),
        Poll::Pending => stop.as_mut().poll(task).map(Err),
    })
    .await
}
