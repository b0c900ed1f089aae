//! Passes what happens to a task on this replica to the requests that wait for it.

use std::collections::HashMap;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use tokio::sync::broadcast;

use super::Task;
use crate::io::lock;

/// A follower that falls further behind misses text, and still gets the whole answer at the end.
const BACKLOG: usize = 256;
const STATUS_BACKLOG: usize = 8;

#[derive(Clone)]
pub(in crate::a2a) enum Update {
    Status(Arc<Task>),
    /// The next piece of one of the model's replies.
    Text {
        text: Arc<str>,
        is_first: bool,
        /// Set by a follower that shows the text, after which a broken reply is not asked for again.
        is_seen: Arc<AtomicBool>,
    },
}

type Channels = Mutex<HashMap<String, broadcast::Sender<Update>>>;

/// Those who only wait for a status have channels of their own, which no piece of text wakes.
#[derive(Default)]
pub(super) struct Hub {
    with_text: Channels,
    without_text: Channels,
}

impl Hub {
    fn channels(&self, has_text: bool) -> &Channels {
        if has_text { &self.with_text } else { &self.without_text }
    }

    pub(super) fn subscribe(&self, task_id: &str, has_text: bool) -> broadcast::Receiver<Update> {
        let backlog = if has_text { BACKLOG } else { STATUS_BACKLOG };
        let mut channels = lock(self.channels(has_text));
        channels
            .entry(task_id.to_owned())
            .or_insert_with(|| broadcast::Sender::new(backlog))
            .subscribe()
    }

    pub(super) fn unsubscribe(
        &self,
        task_id: &str,
        has_text: bool,
        updates: broadcast::Receiver<Update>,
    ) {
        let mut channels = lock(self.channels(has_text));
        drop(updates);
        if channels.get(task_id).is_some_and(|channel| channel.receiver_count() == 0) {
            channels.remove(task_id);
        }
    }

    pub(super) fn publish_status(&self, task: &Task) {
        for has_text in [true, false] {
            self.publish(&task.record.id, has_text, || Update::Status(Arc::new(task.clone())));
        }
    }

    pub(super) fn publish(&self, task_id: &str, has_text: bool, update: impl FnOnce() -> Update) {
        let channel = lock(self.channels(has_text)).get(task_id).cloned();
        _ = channel.map(|channel| channel.send(update()));
    }
}
