//! A task's changes as server-sent events.
//!
//! The model's text arrives as pieces of the `answer` artifact. Each reply replaces the one before,
//! and the last chunk is the whole answer, so a client that missed pieces still ends up with it.

use std::collections::VecDeque;

use a2a::{Artifact, JsonRpcId, StreamResponse};
use a2a::{TaskArtifactUpdateEvent, TaskStatusUpdateEvent};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures_util::stream;
use tokio::sync::OwnedSemaphorePermit;

use super::rpc::Success;
use crate::a2a::work::{Follower, Task, Update, answer_artifact};

/// The task as it is, and then its changes until it ends or asks something.
pub(super) struct Events {
    follower: Follower,
    ready: VecDeque<StreamResponse>,
    is_over: bool,
}

impl Events {
    /// A repeated message may find its task settled already.
    pub(super) fn of_message(follower: Follower, history_length: Option<usize>) -> Box<Self> {
        let is_over = !follower.task().record.state.is_active();
        let ready = [StreamResponse::Task(follower.task().to_wire(history_length))].into();
        Box::new(Self { follower, ready, is_over })
    }

    /// A task that waits for an answer is followed through what comes after it.
    pub(super) fn of_subscription(follower: Follower) -> Box<Self> {
        let mut events = Self::of_message(follower, None);
        events.is_over = false;
        events
    }

    async fn next(&mut self) -> Option<StreamResponse> {
        if self.ready.is_empty() && !self.is_over {
            match self.follower.next().await? {
                Update::Text { text, is_first, is_seen } => {
                    is_seen.store(true, std::sync::atomic::Ordering::SeqCst);
                    let piece = answer_artifact(&text);
                    return Some(chunk(self.follower.task(), piece, !is_first, false));
                }
                Update::Status(task) => {
                    let whole = |artifact: &Artifact| chunk(&task, artifact.clone(), false, true);
                    self.ready.extend(task.artifacts().iter().map(whole).chain([status(&task)]));
                    self.is_over = !task.record.state.is_active();
                }
            }
        }
        self.ready.pop_front()
    }
}

/// The stream keeps the request's permit until it ends.
pub(super) fn respond(
    id: JsonRpcId,
    events: Box<Events>,
    permit: OwnedSemaphorePermit,
) -> Response {
    let events = stream::unfold((id, events, permit), |(id, mut events, permit)| async move {
        let event = events.next().await?;
        let response = Success::new(id.clone(), event);
        Some((Event::default().json_data(response), (id, events, permit)))
    });
    Sse::new(events).keep_alive(KeepAlive::default()).into_response()
}

fn status(task: &Task) -> StreamResponse {
    StreamResponse::StatusUpdate(TaskStatusUpdateEvent {
        task_id: task.record.id.clone(),
        context_id: task.record.context_id.clone(),
        status: task.status(),
        metadata: None,
    })
}

fn chunk(task: &Task, artifact: Artifact, append: bool, is_last: bool) -> StreamResponse {
    StreamResponse::ArtifactUpdate(TaskArtifactUpdateEvent {
        task_id: task.record.id.clone(),
        context_id: task.record.context_id.clone(),
        artifact,
        append: Some(append),
        last_chunk: Some(is_last),
        metadata: None,
    })
}
