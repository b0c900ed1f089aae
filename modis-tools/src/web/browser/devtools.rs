//! Sends chromiumoxide's typed commands over its connection, and hands events to [`Activity`].
//!
//! Its `Browser` and `Page` are not used: they leave a command waiting when the tab crashes or the
//! reply is not Unicode, and they wait for a page's whole load within a fixed time.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};

use chromiumoxide::error::CdpError;
use chromiumoxide::types::{CallId, Error, Message, Response};
use chromiumoxide::{Command, Connection};
use futures_util::StreamExt;
use regex::{Captures, Regex};
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;

use super::activity::Activity;
use super::fault;
use super::messages::{Event, Order};
use crate::ToolError;
use crate::io::lock;

type Reply = oneshot::Sender<Response>;
/// The commands that have no response yet, each with its session.
type Waiting = HashMap<CallId, (Option<String>, Reply)>;

/// Dropping it closes the connection.
pub(super) struct DevTools {
    orders: mpsc::UnboundedSender<(Order, Reply)>,
    _exchange: JoinSet<()>,
}

impl DevTools {
    pub(super) async fn connect(
        endpoint: &str,
        activity: Arc<Mutex<Activity>>,
    ) -> Result<Self, ToolError> {
        let connection = Connection::connect(endpoint).await;
        let connection = connection
            .map_err(|error| fault("browser", format!("Cannot connect to Chromium: {error}")))?;
        let ((orders, inbox), mut tasks) = (mpsc::unbounded_channel(), JoinSet::new());
        tasks.spawn(exchange(connection, inbox, activity));
        Ok(Self { orders, _exchange: tasks })
    }

    /// Whether neither the browser nor one of its tabs has crashed.
    pub(super) fn is_alive(&self) -> bool {
        !self.orders.is_closed()
    }

    pub(super) async fn send<C: Command>(
        &self,
        session: Option<&str>,
        command: C,
    ) -> Result<C::Response, ToolError> {
        let (reply, response) = oneshot::channel();
        self.orders.send((Order::new(session, command), reply)).map_err(|_| crashed())?;
        let Response { result, error, .. } = response.await.map_err(|_| crashed())?;
        if let Some(error) = error {
            return Err(fault("browser", format!("Chromium says: {}", error.message)));
        }
        Ok(C::response_from_value(result.unwrap_or_default())?)
    }
}

pub(super) fn crashed() -> ToolError {
    fault(
        "browser_crashed",
        "The browser crashed. Fetching a page starts a new one, without cookies.",
    )
}

/// Runs until the browser or a tab crashes. Ending fails every command that is waiting.
async fn exchange(
    mut connection: Connection<Event>,
    mut inbox: mpsc::UnboundedReceiver<(Order, Reply)>,
    activity: Arc<Mutex<Activity>>,
) {
    let mut waiting = Waiting::new();
    while !lock(&activity).has_crashed {
        let message = tokio::select! {
            Some((order, reply)) = inbox.recv() => {
                waiting.retain(|_, (_, reply)| !reply.is_closed());
                let session = order.session.clone();
                waiting.extend(submit(&mut connection, order).map(|id| (id, (session, reply))));
                continue;
            }
            message = connection.next() => match message {
                Some(Ok(message)) => Some(message),
                Some(Err(CdpError::InvalidMessage(text, _))) => serde_json::from_str(&well_formed(&text)).ok(),
                _ => break,
            },
        };
        match message {
            Some(Message::Response(response)) => {
                if let Some((_, reply)) = waiting.remove(&response.id) {
                    let _ = reply.send(response);
                }
            }
            Some(Message::Event(event)) => {
                if let Some(order) = lock(&activity).observe(&event) {
                    submit(&mut connection, order);
                }
                // A tab that has closed never answers.
                if event.method == "Target.detachedFromTarget" {
                    fail_commands(&mut waiting, event.params["sessionId"].as_str());
                }
            }
            None => {}
        }
    }
    // Whoever hears of the crash through a failed command must find the connection closed.
    inbox.close();
}

fn fail_commands(waiting: &mut Waiting, closed: Option<&str>) {
    for (id, (_, reply)) in waiting.extract_if(|_, (session, _)| session.as_deref() == closed) {
        let error = Error { code: 0, message: "The tab has closed.".into() };
        let _ = reply.send(Response { id, result: None, error: Some(error) });
    }
}

fn submit(connection: &mut Connection<Event>, order: Order) -> Option<CallId> {
    connection.submit_command(order.method, order.session.map(Into::into), order.params).ok()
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
