//! Passes what happens to a task on this replica to the requests that wait for it.

use std::collections::HashMap;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use tokio::sync::broadcast;

use super::Task;
use crate::io::lock;

/// A follower that falls further behind misses text, and still gets the whole answer at the end.
const BACKLOG: usize = 256;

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

#[derive(Default)]
pub(super) struct Hub(Mutex<HashMap<String, broadcast::Sender<Update>>>);

impl Hub {
    pub(super) fn subscribe(&self, task_id: &str) -> broadcast::Receiver<Update> {
        let mut channels = lock(&self.0);
        channels
            .entry(task_id.to_owned())
            .or_insert_with(|| broadcast::Sender::new(BACKLOG))
            .subscribe()
    }

    pub(super) fn unsubscribe(&self, task_id: &str, updates: broadcast::Receiver<Update>) {
        let mut channels = lock(&self.0);
        drop(updates);
        if channels.get(task_id).is_some_and(|channel| channel.receiver_count() == 0) {
            channels.remove(task_id);
        }
    }

    pub(super) fn publish(&self, task_id: &str, update: impl FnOnce() -> Update) {
        let channel = lock(&self.0).get(task_id).cloned();
        _ = channel.map(|channel| channel.send(update()));
    }
}
