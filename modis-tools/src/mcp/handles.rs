//! Values that wait under an unguessable handle.
//!
//! Only the handle leaves the process, so whoever holds it can neither read nor alter the value.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use tokio::time::Instant;

use crate::io::{lock, runtime};

/// How long a value may outstay its lifetime before it is dropped.
const SWEEP_PAUSE: Duration = Duration::from_secs(60);
/// The most values in a store. Beyond it, the one that has waited longest is dropped.
const CAPACITY: usize = 1024;

pub(super) struct HandleStore<T> {
    held: Arc<Mutex<Held<T>>>,
    lifetime: Duration,
}

struct Held<T> {
    values: HashMap<String, (Instant, T)>,
    has_sweeper: bool,
}

impl<T: Send + 'static> HandleStore<T> {
    pub(super) fn new(lifetime: Duration) -> Self {
        let held = Held { values: HashMap::new(), has_sweeper: false };
        Self { held: Arc::new(Mutex::new(held)), lifetime }
    }

    pub(super) fn is_empty(&self) -> bool {
        lock(&self.held).values.is_empty()
    }

    /// Stores a value, and gives its handle.
    pub(super) fn put(&self, value: T) -> String {
        let mut random = [0; 18];
        getrandom::fill(&mut random).expect("the system gives random bytes");
        let handle = URL_SAFE_NO_PAD.encode(random);

        let Held { values, has_sweeper } = &mut *lock(&self.held);
        if !std::mem::replace(has_sweeper, true) {
            runtime::handle().spawn(sweep(Arc::downgrade(&self.held), self.lifetime));
        }
        if values.len() >= CAPACITY {
            let oldest = values.iter().min_by_key(|(_, (since, _))| *since);
            oldest.map(|(handle, _)| handle.clone()).and_then(|oldest| values.remove(&oldest));
        }
        values.insert(handle.clone(), (Instant::now(), value));
        handle
    }

    /// Takes a value out, so that its handle works once.
    pub(super) fn take(&self, handle: &str) -> Option<T> {
        let (since, value) = lock(&self.held).values.remove(handle)?;
        (since.elapsed() < self.lifetime).then_some(value)
    }

    /// A copy of a value, whose lifetime starts anew.
    pub(super) fn renew(&self, handle: &str) -> Option<T>
    where
        T: Clone,
    {
        let values = &mut lock(&self.held).values;
        let (since, value) =
            values.get_mut(handle).filter(|(since, _)| since.elapsed() < self.lifetime)?;
        *since = Instant::now();
        Some(value.clone())
    }
}

/// Drops expired values until none is left: one may hold a browser, or a call on another server.
async fn sweep<T>(held: Weak<Mutex<Held<T>>>, lifetime: Duration) {
    loop {
        runtime::sleep(SWEEP_PAUSE).await;
        let Some(held) = held.upgrade() else { return };
        let Held { values, has_sweeper } = &mut *lock(&held);
        values.retain(|_, (since, _)| since.elapsed() < lifetime);
        if values.is_empty() {
            *has_sweeper = false;
            return;
        }
    }
}
