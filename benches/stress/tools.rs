//! A tool for each way that a call can go. Each takes a number, `n`, that is its call's alone, and
//! says it back, so that a result that reaches the wrong call shows.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use modis_tools::{Request, ToolContext, ToolError, ToolRegistry, tool, tool_group};
use tokio::sync::Notify;

/// A conversation's state.
#[derive(Default)]
pub(crate) struct Ledger {
    /// The sum of the numbers of the calls that have had their effect.
    pub(crate) sum: AtomicU64,
    /// Told when a tool has begun to wait for its end.
    pub(crate) waiting: Notify,
}

struct Tools;

#[tool_group]
impl Tools {
    /// Answer at once.
    #[tool(read_only)]
    async fn echo(n: u64) -> String {
        format!("<{n}>")
    }

    /// Answer after others have had their turn.
    #[tool(read_only)]
    async fn echo_later(n: u64) -> String {
        for _ in 0..=n % 3 {
            tokio::task::yield_now().await;
        }
        format!("<{n}>")
    }

    /// Answer from a thread.
    #[tool(read_only)]
    fn echo_plain(n: u64) -> String {
        format!("<{n}>")
    }

    /// Add to the ledger.
    #[tool]
    async fn record(context: &ToolContext, n: u64) -> String {
        let sum = context.state::<Ledger>().sum.fetch_add(n, SeqCst) + n;
        format!("<{n}> makes {sum}")
    }

    /// Add to the ledger, if a person agrees.
    #[tool]
    async fn confirm(context: &ToolContext, n: u64) -> Result<String, ToolError> {
        context.ask(Request::approval(format!("Record <{n}>?")))?;
        Ok(Self::record(context, n).await)
    }

    /// Fail.
    #[tool(read_only)]
    async fn fail(n: u64) -> Result<(), String> {
        Err(format!("<{n}>"))
    }

    /// Fail on a thread.
    #[tool]
    fn fail_plain(n: u64) -> Result<(), String> {
        Err(format!("<{n}>"))
    }

    /// Panic, at the first poll or a later one.
    #[tool(read_only)]
    async fn explode(n: u64) {
        if n.is_multiple_of(2) {
            tokio::task::yield_now().await;
        }
        panic_quietly(n);
    }

    /// Panic on a thread.
    #[tool]
    fn explode_plain(n: u64) {
        panic_quietly(n);
    }

    /// Run out of time.
    #[tool(read_only, timeout = "1ms")]
    async fn overrun(context: &ToolContext, n: u64) {
        never_finish(context, n).await;
    }

    /// Run out of time on a thread.
    #[tool(read_only, timeout = "1ms")]
    fn overrun_plain(context: &ToolContext, n: u64) -> String {
        block_until_cancelled(context, n)
    }

    /// Wait to be cancelled or dropped.
    #[tool]
    async fn wait(context: &ToolContext, n: u64) {
        context.state::<Ledger>().waiting.notify_one();
        never_finish(context, n).await;
    }

    /// Wait on a thread to be cancelled or dropped.
    #[tool]
    fn wait_plain(context: &ToolContext, n: u64) -> String {
        // The first look at its cancellation comes before anyone can cancel it.
        context.is_cancelled();
        context.state::<Ledger>().waiting.notify_one();
        block_until_cancelled(context, n)
    }
}

/// Unwinds as `panic!` does, without the hook, which stays free to print a broken promise.
fn panic_quietly(n: u64) {
    std::panic::resume_unwind(Box::new(format!("<{n}>")));
}

/// Half of the calls watch their cancellation, and the others must be dropped.
async fn never_finish(context: &ToolContext, n: u64) {
    if n.is_multiple_of(2) { context.cancelled().await } else { std::future::pending().await }
}

fn block_until_cancelled(context: &ToolContext, n: u64) -> String {
    while !context.is_cancelled() {
        std::thread::sleep(Duration::from_millis(1));
    }
    format!("<{n}>")
}

pub(crate) fn registry() -> ToolRegistry {
    let mut registry = ToolRegistry::new();
    registry.include(Tools).unwrap();
    registry
}
