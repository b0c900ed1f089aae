//! The requests of one call: a message, a look at its task until that settles, and a cancellation.

use std::time::Duration;

use a2a::{Message, SendMessageResponse, Task, TaskState, TaskStatus, methods};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::time::sleep;
use url::Url;

use super::card::shown;
use super::link::{Fault, FaultKind, Link, REQUEST_TIMEOUT};
use crate::{Progress, ToolContext};

const FIRST_POLL: Duration = Duration::from_millis(25);

/// How often a message is offered to an agent that is unavailable, and the pause in between.
const MAX_OFFERS: usize = 4;
const OFFER_PAUSE: Duration = Duration::from_secs(1);

pub(super) struct Peer {
    pub(super) link: Link,
    pub(super) endpoint: Url,
    pub(super) tenant: Option<String>,
    pub(super) timeout: Duration,
    pub(super) poll_interval: Duration,
}

/// What tells one status of a task from the next, if anything does.
pub(super) fn mark(status: &TaskStatus) -> Option<String> {
    let message_id = status.message.as_ref().map(|message| message.message_id.as_str());
    let time = status.timestamp.map(|time| time.timestamp_micros());
    (message_id.is_some() || time.is_some()).then(|| json!([message_id, time]).to_string())
}

impl Peer {
    /// Sends a message and waits for what comes of it. `answered` marks the status that it answers.
    pub(super) async fn exchange(
        &self,
        message: Message,
        answered: Option<String>,
        context: &ToolContext,
    ) -> Result<SendMessageResponse, Fault> {
        let sent = match &message.task_id {
            // The request is seen through even after a cancellation, which needs the task's id.
            None => self.send(&message, true, context).await,
            Some(id) => {
                self.or_cancel(id, context, self.answer(id, &message, answered.is_some(), context))
                    .await
            }
        };
        let task = match sent? {
            SendMessageResponse::Task(task) => task,
            reply => return Ok(reply),
        };
        let id = task.id.clone();
        let settled = self.or_cancel(&id, context, self.watch(task, answered, context)).await;
        settled.map(SendMessageResponse::Task)
    }

    async fn send(
        &self,
        message: &Message,
        at_once: bool,
        context: &ToolContext,
    ) -> Result<SendMessageResponse, Fault> {
        let params =
            json!({ "message": message, "configuration": { "returnImmediately": at_once } });
        let timeout = self.timeout.saturating_add(REQUEST_TIMEOUT);
        let mut offers = 0;
        loop {
            offers += 1;
            let sent = self.request(methods::SEND_MESSAGE, params.clone(), timeout).await;
            if offers == MAX_OFFERS
                || !sent.as_ref().is_err_and(|it| it.kind == FaultKind::Unavailable)
            {
                return sent;
            }
            tokio::select! {
                () = sleep(OFFER_PAUSE) => {}
                () = context.cancelled() => return sent,
            }
        }
    }

    /// An agent may return its old status at once, so without a mark the request waits for the new one.
    async fn answer(
        &self,
        id: &str,
        message: &Message,
        is_marked: bool,
        context: &ToolContext,
    ) -> Result<SendMessageResponse, Fault> {
        let fault = match self.send(message, is_marked, context).await {
            Err(fault) => fault,
            sent => return sent,
        };
        // After a sign-in, say, the task may have gone on without our answer.
        match self.get(id).await {
            Ok(task) if !is_asking(&task.status) => Ok(SendMessageResponse::Task(task)),
            _ => Err(fault),
        }
    }

    /// Outlasts an agent's restart: only the call's time limit ends the wait.
    async fn watch(
        &self,
        mut task: Task,
        answered: Option<String>,
        context: &ToolContext,
    ) -> Result<Task, Fault> {
        let (mut pause, mut reports) = (FIRST_POLL.min(self.poll_interval), 0);
        let mut reported = answered.clone();
        loop {
            let mark = mark(&task.status);
            let is_answered = answered.is_some() && mark == answered;
            if task.status.state.is_terminal() || is_asking(&task.status) && !is_answered {
                return Ok(task);
            }
            if let Some(text) =
                task.status.message.as_ref().and_then(Message::text).filter(|_| mark != reported)
            {
                (reported, reports) = (mark, reports + 1);
                context.progress(Progress::new(reports).with_message(self.link.secrets.hide(text)));
            }
            sleep(pause).await;
            pause = self.poll_interval.min(pause * 2);
            match self.get(&task.id).await {
                Ok(newer) => task = newer,
                Err(fault) if matches!(fault.kind, FaultKind::Unavailable | FaultKind::Broken) => {}
                Err(fault) => return Err(fault),
            }
        }
    }

    /// Does `work`, unless the call is cancelled first: then so is the task.
    async fn or_cancel<T>(
        &self,
        id: &str,
        context: &ToolContext,
        work: impl Future<Output = Result<T, Fault>>,
    ) -> Result<T, Fault> {
        tokio::select! {
            biased;
            () = context.cancelled() => {}
            outcome = work => return outcome,
        }
        Err(Fault::refused(self.cancel(id).await))
    }

    /// Cancels a task, and says in a sentence how that went.
    pub(super) async fn cancel(&self, id: &str) -> String {
        match self
            .request::<Value>(methods::CANCEL_TASK, json!({ "id": id }), REQUEST_TIMEOUT)
            .await
        {
            Ok(_) => "Its task was cancelled.".to_owned(),
            Err(fault) => format!("Its task could not be cancelled: {}", fault.message),
        }
    }

    async fn get(&self, id: &str) -> Result<Task, Fault> {
        self.request(methods::GET_TASK, json!({ "id": id }), REQUEST_TIMEOUT).await
    }

    async fn request<T: DeserializeOwned>(
        &self,
        method: &str,
        mut params: Value,
        timeout: Duration,
    ) -> Result<T, Fault> {
        if let Some(tenant) = &self.tenant {
            params["tenant"] = tenant.as_str().into();
        }
        let request = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        let response = self.link.json(&self.endpoint, Some(&request), timeout).await;
        let mut response = response.map_err(|fault| self.located(fault))?;
        let mut result = response.get_mut("result").map(Value::take).unwrap_or_default();
        // An agent may echo the credentials that it was sent. Ids go back to it as they came.
        self.link.secrets.hide_except(&mut result, |key| key == "id" || key.ends_with("Id"));
        // The protocol lets a task do without a context, and the type that we read it as does not.
        let task = if result["task"].is_object() { &mut result["task"] } else { &mut result };
        if task["status"].is_object() && task["contextId"].is_null() {
            task["contextId"] = "".into();
        }
        serde_json::from_value(result).map_err(|error| {
            self.located(Fault::refused(format!(
                "its response to {method} is not A2A 1.0: {error}"
            )))
        })
    }

    /// Its endpoint, without secrets.
    pub(super) fn address(&self) -> String {
        self.link.secrets.hide(&shown(&self.endpoint))
    }

    /// A card often gives an address that holds only where the agent runs, such as in its container.
    fn located(&self, fault: Fault) -> Fault {
        let address = self.address();
        let message = format!("{} (at {address}, which the agent's card gives)", fault.message);
        Fault { message, ..fault }
    }
}

fn is_asking(status: &TaskStatus) -> bool {
    matches!(status.state, TaskState::InputRequired | TaskState::AuthRequired)
}
