//! What a result says about the next request of its call.

use std::collections::VecDeque;
use std::time::Duration;

use rmcp::model::{ElicitRequestParams, InputResponses};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::time::sleep;

use super::exchange::Exchange;
use super::mend::well_formed;
use super::request::OpenRequest;
use super::task::{self, OpenTask};
use super::trouble::{Kind, Trouble};
use crate::mcp::MAX_ROUNDS;
use crate::{Progress, ToolError};

/// The pause before calling again when a server asks for that, and for no input.
const RETRY_PAUSE: Duration = Duration::from_millis(100);

/// What the next request of a call carries, and the questions that must be answered before it.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Round {
    number: usize,
    pub(super) state: Option<String>,
    pub(super) questions: VecDeque<(String, ElicitRequestParams)>,
    pub(super) answers: InputResponses,
    pub(super) sign_ins: usize,
    /// Whether it needs a server's link of the newest revision.
    pub(super) is_newest: bool,
    pub(super) task: Option<Task>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Task {
    pub(super) id: String,
    /// On 2025-11-25, the result and any questions come on a request of their own.
    pub(super) is_due: bool,
    pub(super) status: String,
    reports: u32,
    /// The keys of its questions so far, which it may still list after they are answered.
    asked: Vec<String>,
}

impl Exchange<'_> {
    /// The call's result, or nothing if `round` now says what to send next.
    pub(super) async fn read(
        &self,
        mut result: Value,
        request: &OpenRequest,
        round: &mut Round,
        open: &mut OpenTask,
    ) -> Result<Option<Value>, ToolError> {
        let is_older = request.link.is_older();
        (round.state, round.answers) = Default::default();
        match (request.method, task::announced(&result, self.needs_task)) {
            ("tasks/update", _) => return Ok(None),
            ("tasks/get", _) => {}
            ("tasks/result", _) => {
                open.release();
                return Ok(Some(result));
            }
            (_, Some(task)) => {
                let id = task["taskId"].as_str().unwrap_or_default().to_owned();
                open.hold(&request.link, &id);
                round.task = Some(Task { id, ..Task::default() });
                return Ok(None);
            }
            _ if result["resultType"] == "input_required" => {
                round.state = result["requestState"].as_str().map(str::to_owned);
                if !self.queue_questions(&result, round)? {
                    self.count_round(round)?;
                    sleep(RETRY_PAUSE).await;
                }
                return Ok(None);
            }
            _ => return Ok(Some(result)),
        }
        let Some(task) = &mut round.task else { return Ok(Some(result)) };
        if let Some(status) = result["statusMessage"].as_str().filter(|it| *it != task.status) {
            (task.status, task.reports) = (status.to_owned(), task.reports + 1);
            self.context
                .progress(Progress::new(task.reports).with_message(self.remote.quote(status)));
        }
        let status = result["status"].as_str().unwrap_or_default().to_owned();
        if ["completed", "failed", "cancelled"].contains(&&*status) {
            open.release();
        }
        let trouble = match &*status {
            "cancelled" => Kind::Refused(0).because("it cancelled the task"),
            "completed" | "failed" | "input_required" if is_older => {
                task.is_due = true;
                return Ok(None);
            }
            "completed" => return Ok(Some(result["result"].take())),
            "failed" => {
                Trouble::from(&serde_json::from_value(well_formed(result["error"].take()))?)
            }
            _ => {
                if !self.queue_questions(&result, round)? {
                    sleep(task::pause(&result)).await;
                }
                return Ok(None);
            }
        };
        Err(self.fail(&trouble, round))
    }

    /// Says whether a result has any new questions.
    fn queue_questions(&self, result: &Value, round: &mut Round) -> Result<bool, ToolError> {
        for (key, request) in result["inputRequests"].as_object().into_iter().flatten() {
            match &mut round.task {
                Some(task) if task.asked.contains(key) => continue,
                Some(task) => task.asked.push(key.clone()),
                None => {}
            }
            if request["method"] != "elicitation/create" {
                return Err(self
                    .remote
                    .failure("asked for sampling or roots, which this client does not offer"));
            }
            let question =
                ElicitRequestParams::deserialize(&request["params"]).map_err(|error| {
                    self.remote.failure(&format!("asked a question that cannot be read ({error})"))
                })?;
            round.questions.push_back((key.clone(), question));
        }
        if !round.questions.is_empty() {
            self.count_round(round)?;
        }
        Ok(!round.questions.is_empty())
    }

    fn count_round(&self, round: &mut Round) -> Result<(), ToolError> {
        round.number += 1;
        match round.number > MAX_ROUNDS {
            true => Err(self.remote.failure(&format!("asked for input over {MAX_ROUNDS} times"))),
            false => Ok(()),
        }
    }
}
