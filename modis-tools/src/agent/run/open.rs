//! A reply whose calls are under way, and how far each has come.

use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Answer, ErrorKind, Pending, Refusal, Request, ToolCall, ToolError};
use crate::{ToolRegistry, ToolResult};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::agent) struct OpenReply {
    pub(in crate::agent) messages: Vec<Value>,
    pub(in crate::agent) slots: Vec<Slot>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::agent) struct Slot {
    pub(in crate::agent) call: ToolCall,
    pub(in crate::agent) stage: Stage,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(in crate::agent) enum Stage {
    /// Never started.
    Queued,
    /// In flight. If it was resumed, this is what with.
    Running(Option<Box<Resumption>>),
    /// Suspended, with no answer yet.
    Asking(Box<Pending>),
    /// Suspended, and ready to go on.
    Answered(Box<Resumption>),
    Finished(ToolResult),
}

/// A suspended call with its answer.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::agent) struct Resumption {
    pub(in crate::agent) pending: Pending,
    pub(in crate::agent) answer: Answer,
}

impl Slot {
    pub(in crate::agent) fn request(&self) -> Option<&Request> {
        match &self.stage {
            Stage::Asking(pending) => Some(pending.request()),
            _ => None,
        }
    }

    pub(in crate::agent) fn has_files(&self) -> bool {
        matches!(&self.stage, Stage::Finished(result) if !result.parts().is_empty())
    }

    /// The call as it was suspended, if it is still to go on.
    pub(in crate::agent) fn pending(&self) -> Option<&Pending> {
        match &self.stage {
            Stage::Asking(pending) => Some(pending),
            Stage::Answered(resumed) | Stage::Running(Some(resumed)) => Some(&resumed.pending),
            _ => None,
        }
    }

    /// Takes an answer as final, however long the run then waits to be resumed.
    pub(super) fn settle(&mut self, answer: Answer) {
        if let Stage::Asking(pending) = &self.stage {
            self.stage =
                Stage::Answered(Box::new(Resumption { pending: pending.without_expiry(), answer }));
        }
    }

    /// Refuses the open request if its time has passed.
    pub(super) fn expire(&mut self) {
        if self.request().and_then(Request::expiry).is_some_and(|time| time <= SystemTime::now()) {
            self.settle(Answer::refuse(Refusal::Expired));
        }
    }

    /// Settles what happened while the run was stored: its process died, or a request expired.
    pub(in crate::agent) fn recover(&mut self, registry: &ToolRegistry) {
        self.expire();
        let Stage::Running(resumed_with) = &mut self.stage else { return };
        let definition = registry.definition_of(&self.call);
        self.stage = match definition.is_some_and(|it| it.is_idempotent() || it.is_read_only()) {
            true => resumed_with.take().map_or(Stage::Queued, Stage::Answered),
            false => {
                let name = definition.map_or(self.call.name(), |definition| definition.name());
                Stage::Finished(ToolResult::of(self.call.clone(), name, Err(interrupted())))
            }
        };
    }

    /// The call's result, or one that says why it has none.
    pub(super) fn into_result(self) -> ToolResult {
        let given_up = |pending: &Pending| {
            let prompt = pending.request().prompt();
            let mut message = format!("{}: {prompt}", Refusal::Cancelled);
            // A call with state, such as a sub-agent's, stopped part of the way through its work.
            if let Some(account) = pending.account() {
                message += &format!("\n{account}");
            } else if pending.request().state().is_some() {
                message += "\nIt had started, and may have had effects.";
            }
            ToolError::new(ErrorKind::Declined, message)
        };
        let error = match self.stage {
            Stage::Finished(result) => return result.answering(self.call),
            Stage::Queued => {
                ToolError::new(ErrorKind::NotStarted, "It never started, because the run ended.")
            }
            Stage::Running(_) => interrupted(),
            Stage::Asking(pending) => given_up(&pending),
            Stage::Answered(answered) => given_up(&answered.pending),
        };
        ToolResult::new(&self.call, Err(error))
    }
}

fn interrupted() -> ToolError {
    let message = "It was interrupted before its result was stored, and may have had effects.";
    ToolError::new(ErrorKind::Cancelled, message)
}
