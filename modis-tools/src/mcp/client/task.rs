//! A call that the server runs as a task, which outlives its request.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use super::link::Link;
use super::request::OpenRequest;

const DEFAULT_PAUSE: Duration = Duration::from_millis(500);
const MIN_PAUSE: Duration = Duration::from_millis(20);
const MAX_PAUSE: Duration = Duration::from_secs(10);

/// Dropping it cancels the task that it holds.
#[derive(Default)]
pub(super) struct OpenTask(Option<(Arc<Link>, String)>);

impl OpenTask {
    pub(super) fn hold(&mut self, link: &Arc<Link>, id: &str) {
        self.0 = Some((link.clone(), id.to_owned()));
    }

    /// It has ended, or a suspended call will come back to it.
    pub(super) fn release(&mut self) {
        self.0 = None;
    }
}

impl Drop for OpenTask {
    fn drop(&mut self) {
        if let Some((link, id)) = self.0.take() {
            let params = json!({"taskId": id});
            link.clone()
                .give_up(async move { _ = OpenRequest::ask(&link, "tasks/cancel", params).await });
        }
    }
}

/// The task that a result announces in its own place, on either revision.
pub(super) fn announced(result: &Value, was_asked_for: bool) -> Option<&Value> {
    let task = match result["resultType"] == "task" {
        true => result,
        false => result.get("task").filter(|_| was_asked_for)?,
    };
    task["taskId"].is_string().then_some(task)
}

/// How long to wait before looking at a task again.
pub(super) fn pause(task: &Value) -> Duration {
    let asked = task["pollIntervalMs"].as_u64().or(task["pollInterval"].as_u64());
    asked.map_or(DEFAULT_PAUSE, Duration::from_millis).clamp(MIN_PAUSE, MAX_PAUSE)
}
