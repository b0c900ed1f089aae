//! What a host hears while a run goes on.

use std::sync::Arc;
use std::time::Duration;

use crate::{Progress, Request, ToolCall, ToolResult};

pub(super) type Listener = Arc<dyn Fn(Event) + Send + Sync>;

/// Something that happened in a run. See [`Ask::on_event`](super::Ask::on_event).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// The next piece of what the model writes. No piece is ever repeated or taken back.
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
    /// A request to the model failed, and will be sent again.
    #[non_exhaustive]
    Retrying {
        /// How long until then.
        delay: Duration,
        /// What went wrong.
        cause: String,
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
