//! The calls that a run's tools make, such as a script's: charged and told as the model's own are.

use std::sync::{Arc, OnceLock};

use super::Caller;
use crate::agent::{Event, Limit};
use crate::call::registry::Watcher;
use crate::{ToolCall, ToolResult};

pub(super) struct InnerWatcher {
    caller: Caller,
    /// The limit that kept a call from starting.
    pub(super) exceeded: OnceLock<Limit>,
}

impl InnerWatcher {
    pub(super) fn new(caller: Caller) -> Arc<Self> {
        Arc::new(Self { caller, exceeded: OnceLock::new() })
    }
}

impl Watcher for InnerWatcher {
    fn admit(&self, call: &ToolCall, is_resumed: bool) -> Result<(), String> {
        self.caller.tell(|| Event::CallStarted(call.clone()));
        if !is_resumed && let Err(limit) = self.caller.account.charge_tool_call() {
            self.exceeded.get_or_init(|| limit);
            return Err(format!("It never started, because {limit} was reached."));
        }
        Ok(())
    }

    fn finished(&self, result: &ToolResult) {
        // The outer call tells of a request, under the id that the run takes an answer for.
        if result.pending().is_none() {
            self.caller.tell(|| Event::CallFinished(result.clone()));
        }
    }
}
