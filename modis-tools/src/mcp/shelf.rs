//! Values that wait under an unguessable handle.
//!
//! Only the handle leaves the process, so whoever holds it can neither read nor alter the value.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use tokio::time::Instant;

use crate::session::lock;

/// The most values on a shelf. Beyond it, the one that has waited longest is dropped.
const CAPACITY: usize = 1024;

pub(super) struct Shelf<T> {
    values: Mutex<HashMap<String, (Instant, T)>>,
    lifetime: Duration,
}

impl<T> Shelf<T> {
    pub(super) fn new(lifetime: Duration) -> Self {
        Self { values: Mutex::default(), lifetime }
    }

    /// Stores a value, and gives its handle.
    pub(super) fn put(&self, value: T) -> String {
        let mut random = [0; 18];
        getrandom::fill(&mut random).expect("the system gives random bytes");
        let handle = URL_SAFE_NO_PAD.encode(random);

        let mut values = lock(&self.values);
        values.retain(|_, (since, _)| since.elapsed() < self.lifetime);
        if values.len() >= CAPACITY {
            let oldest = values.iter().min_by_key(|(_, (since, _))| *since);
            oldest.map(|(handle, _)| handle.clone()).and_then(|oldest| values.remove(&oldest));
        }
        values.insert(handle.clone(), (Instant::now(), value));
        handle
    }

    /// Takes a value off the shelf, so that its handle works once.
    pub(super) fn take(&self, handle: &str) -> Option<T> {
        let (since, value) = lock(&self.values).remove(handle)?;
        (since.elapsed() < self.lifetime).then_some(value)
    }

    /// A copy of a value, whose lifetime starts anew.
    pub(super) fn renew(&self, handle: &str) -> Option<T>
    where
        T: Clone,
    {
        let mut values = lock(&self.values);
        let (since, value) =
            values.get_mut(handle).filter(|(since, _)| since.elapsed() < self.lifetime)?;
        *since = Instant::now();
        Some(value.clone())
    }
}
