//! Sends commands to Chromium through its pipes, and hands its events to [`Activity`].
//!
//! Each message is JSON and ends with a NUL. No other process can join in, as one could on a port.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};

use regex::{Captures, Regex};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;

use super::activity::Activity;
use super::fault;
use super::messages::{Message, Order};
use crate::ToolError;
use crate::io::lock;

/// Far more than the largest screenshot or document. A longer message counts as a crash.
const MAX_MESSAGE_BYTES: u64 = 256 << 20;

/// A command's result, or what Chromium says is wrong with it.
type Reply = oneshot::Sender<Result<Value, String>>;

/// Dropping it closes the pipes.
pub(super) struct DevTools {
    /// `None` once the browser or one of its tabs has crashed.
    exchange: Arc<Mutex<Option<Exchange>>>,
    _reading_and_writing: JoinSet<()>,
}

/// Dropping it fails every command that is waiting.
struct Exchange {
    unwritten: mpsc::UnboundedSender<Vec<u8>>,
    last_id: u64,
    /// The commands that have no response yet, each with its session.
    waiting: HashMap<u64, (Option<String>, Reply)>,
}

impl DevTools {
    pub(super) fn new(
        input: ChildStdin,
        output: ChildStdout,
        activity: Arc<Mutex<Activity>>,
    ) -> Self {
        let ((unwritten, queue), mut tasks) = (mpsc::unbounded_channel(), JoinSet::new());
        let exchange = Exchange { unwritten, last_id: 0, waiting: HashMap::new() };
        let exchange = Arc::new(Mutex::new(Some(exchange)));
        // Apart, since Chromium may not read while it waits to write.
        tasks.spawn(write(input, queue));
        tasks.spawn(read(output, exchange.clone(), activity));
        Self { exchange, _reading_and_writing: tasks }
    }

    /// Whether neither the browser nor one of its tabs has crashed.
    pub(super) fn is_alive(&self) -> bool {
        lock(&self.exchange).is_some()
    }

    pub(super) async fn send(
        &self,
        session: Option<&str>,
        method: &'static str,
        params: Value,
    ) -> Result<Value, ToolError> {
        let (reply, response) = oneshot::channel();
        let order = Order::new(session, method, params);
        lock(&self.exchange).as_mut().ok_or_else(crashed)?.submit(order, reply);
        let response = response.await.map_err(|_| crashed())?;
        response.map_err(|why| fault("browser", format!("Chromium says: {why}")))
    }
}

pub(super) fn crashed() -> ToolError {
    fault(
        "browser_crashed",
        "The browser crashed. Fetching a page starts a new one, without cookies.",
    )
}

impl Exchange {
    fn submit(&mut self, order: Order, reply: Reply) {
        self.last_id += 1;
        // If nothing writes any more, the reader finds that the browser has gone.
        _ = self.unwritten.send(order.encoded(self.last_id));
        self.waiting.retain(|_, (_, reply)| !reply.is_closed());
        self.waiting.insert(self.last_id, (order.session, reply));
    }

    fn take(&mut self, message: Message, activity: &mut Activity) {
        if let Some(id) = message.id {
            let outcome = message.error.map_or(Ok(message.result), |error| Err(error.message));
            _ = self.waiting.remove(&id).map(|(_, reply)| reply.send(outcome));
            return;
        }
        if let Some(order) = activity.observe(&message) {
            self.submit(order, oneshot::channel().0);
        }
        // A tab that has closed never answers.
        if message.method == "Target.detachedFromTarget" {
            let closed = message.params["sessionId"].as_str();
            for (_, (_, reply)) in self.waiting.extract_if(|_, (its, _)| its.as_deref() == closed) {
                _ = reply.send(Err("The tab has closed.".to_owned()));
            }
        }
    }
}

async fn write(mut input: ChildStdin, mut queue: mpsc::UnboundedReceiver<Vec<u8>>) {
    while let Some(message) = queue.recv().await
        && input.write_all(&message).await.is_ok()
        && input.flush().await.is_ok()
    {}
}

/// Runs until the browser or a tab crashes.
async fn read(
    output: ChildStdout,
    exchange: Arc<Mutex<Option<Exchange>>>,
    activity: Arc<Mutex<Activity>>,
) {
    let mut output = BufReader::with_capacity(64 << 10, output);
    while !lock(&activity).has_crashed {
        let mut bytes = Vec::new();
        let read = (&mut output).take(MAX_MESSAGE_BYTES).read_until(0, &mut bytes).await;
        if read.is_err() || bytes.pop() != Some(0) {
            break;
        }
        let mended = |_| serde_json::from_str(&well_formed(&String::from_utf8_lossy(&bytes)));
        if let Ok(message) = serde_json::from_slice(&bytes).or_else(mended)
            && let Some(exchange) = lock(&exchange).as_mut()
        {
            exchange.take(message, &mut lock(&activity));
        }
    }
    *lock(&exchange) = None;
}

/// JavaScript's strings can hold half of a surrogate pair, and Rust's cannot.
fn well_formed(json: &str) -> String {
    static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?i)\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)";
        Regex::new(pattern).expect("the pattern is valid")
    });
    let mend = |found: &Captures| {
        if found.get(1).is_some() { "\u{fffd}".to_owned() } else { found[0].to_owned() }
    };
    ESCAPES.replace_all(json, mend).into_owned()
}
