//! A signal that is raised once and reaches every descendant.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};

use tokio::sync::Notify;

use super::lock;

#[derive(Debug, Default)]
pub(super) struct Signal {
    raised: AtomicBool,
    waiters: Notify,
    children: Mutex<Vec<Weak<Signal>>>,
    /// Kept alive, since its own parent reaches this signal only through it.
    _parent: Option<Arc<Signal>>,
}

impl Signal {
    /// A signal that this one raises, and that can be raised alone.
    pub(super) fn child(self: &Arc<Self>) -> Arc<Self> {
        let mut children = lock(&self.children);
        let raised = AtomicBool::new(self.is_raised());
        let child = Arc::new(Self { raised, _parent: Some(self.clone()), ..Self::default() });
        if children.len() == children.capacity() {
            children.retain(|child| child.strong_count() > 0);
        }
        children.push(Arc::downgrade(&child));
        child
    }

    pub(super) fn raise(&self) {
        self.raised.store(true, Ordering::SeqCst);
        self.waiters.notify_waiters();
        let children = std::mem::take(&mut *lock(&self.children));
        children.iter().filter_map(Weak::upgrade).for_each(|child| child.raise());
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
