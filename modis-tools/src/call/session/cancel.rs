//! A signal that is raised once and reaches every descendant.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};

use tokio::sync::Notify;

use crate::io::lock;

#[derive(Debug, Default)]
pub(super) struct Signal {
    raised: AtomicBool,
    waiters: Notify,
    children: Mutex<Vec<Weak<Signal>>>,
    /// Kept alive, since its own parent reaches this signal only through it.
    parent: Option<Arc<Signal>>,
}

impl Signal {
    /// A signal that this one raises, and that can be raised alone.
    pub(super) fn child(self: &Arc<Self>) -> Arc<Self> {
        let mut children = lock(&self.children);
        let raised = AtomicBool::new(self.is_raised());
        let (waiters, parent) = (Notify::new(), Some(self.clone()));
        let child = Arc::new(Self { raised, waiters, children: Mutex::default(), parent });
        if children.len() == children.capacity() {
            children.retain(|child| child.strong_count() > 0);
        }
        children.push(Arc::downgrade(&child));
        child
    }

    /// Works from a list, as `drop` does, so that a long chain of sessions costs no stack.
    pub(super) fn raise(&self) {
        let raise_one = |signal: &Self| {
            signal.raised.store(true, Ordering::SeqCst);
            signal.waiters.notify_waiters();
            std::mem::take(&mut *lock(&signal.children))
        };
        let mut waiting = raise_one(self);
        while let Some(child) = waiting.pop() {
            waiting.extend(child.upgrade().iter().flat_map(|child| raise_one(child)));
        }
    }

    #[inline]
    pub(super) fn is_raised(&self) -> bool {
        self.raised.load(Ordering::SeqCst)
    }

    pub(super) async fn raised(&self) {
        // Made before the check, so that a signal between the two is not missed.
        let notified = self.waiters.notified();
        if !self.is_raised() {
            notified.await;
        }
    }
}

impl Drop for Signal {
    fn drop(&mut self) {
        while let Some(mut parent) = self.parent.take().and_then(Arc::into_inner) {
            self.parent = parent.parent.take();
        }
    }
}
