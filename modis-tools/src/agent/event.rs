//! What a host hears while a run goes on.

use std::sync::Arc;
use std::time::Duration;

use serde::{Serialize, Serializer};
use serde_json::json;

use crate::{Progress, Request, ToolCall, ToolResult};

pub(super) type Listener = Arc<dyn Fn(Event) + Send + Sync>;

/// Something that happened in a run. See [`Ask::on_event`](super::Ask::on_event).
///
/// With serde it is an object with a `type`, such as `call_started`, and the variant's fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// The next piece of what the model writes. No piece that [anybody has
    /// seen](super::Ask::with_text_seen) is repeated or taken back.
    Text(String),
    /// A call is about to run. One that was suspended starts again once it has its answer.
    CallStarted(ToolCall),
    /// A running call says how far it has come.
    #[non_exhaustive]
    Progress {
        /// The call.
        call: ToolCall,
        /// What it says.
        progress: Progress,
    },
    /// A call waits for an answer, which [the run](super::Run::answer) takes once it is pending.
    #[non_exhaustive]
    CallSuspended {
        /// The call.
        call: ToolCall,
        /// What it asks.
        request: Box<Request>,
    },
    /// A call has its result.
    CallFinished(ToolResult),
    /// A request to the model failed or got no usable reply, and the model will be asked again.
    #[non_exhaustive]
    Retrying {
        /// How long until then.
        delay: Duration,
        /// What went wrong.
        cause: String,
    },
    /// The model is shown less of the conversation than before. The run's messages are as they were.
    #[non_exhaustive]
    Trimmed {
        /// What was done, in words.
        change: String,
    },
    /// Something happened in a sub-agent's run.
    #[non_exhaustive]
    Delegated {
        /// The sub-agent's name.
        agent: String,
        /// What happened.
        event: Box<Event>,
    },
}

impl Serialize for Event {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let value = match self {
            Self::Text(text) => json!({"type": "text", "text": text}),
            Self::CallStarted(call) => json!({"type": "call_started", "call": call}),
            Self::Progress { call, progress } => {
                let (done, total, message) =
                    (progress.done(), progress.total(), progress.message());
                let progress = json!({"done": done, "total": total, "message": message});
                json!({"type": "progress", "call": call, "progress": progress})
            }
            // A request's state is not for showing.
            Self::CallSuspended { call, request } => {
                json!({"type": "call_suspended", "call": call, "request": request.to_public_value()})
            }
            Self::CallFinished(result) => json!({"type": "call_finished", "result": result}),
            Self::Retrying { delay, cause } => {
                let milliseconds = u64::try_from(delay.as_millis()).unwrap_or(u64::MAX);
                json!({"type": "retrying", "delayMs": milliseconds, "cause": cause})
            }
            Self::Trimmed { change } => json!({"type": "trimmed", "change": change}),
            Self::Delegated { agent, event } => {
                json!({"type": "delegated", "agent": agent, "event": event})
            }
        };
        value.serialize(serializer)
    }
}
