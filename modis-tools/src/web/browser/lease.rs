//! Which Chromium is whose: it is started at a conversation's first call, used by one call at a
//! time, replaced after a crash, and closed when it is idle.

use std::collections::HashMap;
use std::ops::Deref;
use std::sync::{Arc, Weak};
use std::time::Duration;

use tokio::sync::{Mutex, OwnedMappedMutexGuard, OwnedMutexGuard, OwnedSemaphorePermit};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};

use super::{Browser, Chromium, fault};
use crate::io::lock;
use crate::{Session, ToolError};

/// A conversation's place for each group of browser tools.
#[derive(Default)]
struct Places(std::sync::Mutex<HashMap<u64, Arc<Mutex<Place>>>>);

#[derive(Default)]
pub(super) struct Place {
    running: Option<Running>,
    /// Why the previous Chromium is gone, until the model has been told.
    loss: Option<&'static str>,
}

impl Place {
    pub(super) fn is_taken(&self) -> bool {
        self.running.is_some()
    }

    pub(super) fn close(&mut self, why: &'static str) {
        *self = Self { running: None, loss: Some(why) };
    }
}

struct Running {
    chromium: Chromium,
    last_used: Instant,
    _closing_when_idle: JoinSet<()>,
    _permit: OwnedSemaphorePermit,
}

/// The sole use of a conversation's Chromium.
pub(crate) struct Lease(OwnedMappedMutexGuard<Place, Running>);

impl Deref for Lease {
    type Target = Chromium;

    fn deref(&self) -> &Chromium {
        &self.0.chromium
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.0.last_used = Instant::now();
    }
}

impl Browser {
    /// The conversation's Chromium, started if it has none.
    pub(crate) async fn started(&self, session: &Session) -> Result<Lease, ToolError> {
        let mut place = self.place(session).await;
        if place.running.is_none() {
            let running =
                self.start(Arc::downgrade(OwnedMutexGuard::mutex(&place)), session).await?;
            if let Some(loss) = place.loss.take() {
                let note = format!("{loss} This is a new one, without cookies.");
                running.chromium.activity().note(&note);
            }
            place.running = Some(running);
        }
        lease(place)
    }

    /// The conversation's Chromium, for an action on the page that is open.
    pub(crate) async fn running(&self, session: &Session) -> Result<Lease, ToolError> {
        lease(self.place(session).await)
    }

    /// Waits for the conversation's earlier calls, and clears away a Chromium that is past use.
    async fn place(&self, session: &Session) -> OwnedMutexGuard<Place> {
        let place = lock(&session.state::<Places>().0).entry(self.id).or_default().clone();
        let mut place = place.lock_owned().await;
        if let Some(running) = &place.running
            && !running.chromium.recover().await
        {
            place.close("The browser crashed or hung.");
        }
        place
    }

    async fn start(
        &self,
        place: Weak<Mutex<Place>>,
        session: &Session,
    ) -> Result<Running, ToolError> {
        let permit =
            timeout(self.timeout, self.instances.admit(place.clone(), session.state())).await;
        let permit = permit.ok().flatten().ok_or_else(|| {
            fault("browser_busy", "Other conversations are using every browser. Try later.")
        })?;
        let (chromium, mut closing) = (Chromium::start(self).await?, JoinSet::new());
        closing.spawn(close_when_idle(place, self.idle_timeout));
        Ok(Running {
            chromium,
            last_used: Instant::now(),
            _closing_when_idle: closing,
            _permit: permit,
        })
    }
}

fn lease(place: OwnedMutexGuard<Place>) -> Result<Lease, ToolError> {
    OwnedMutexGuard::try_map(place, |place| place.running.as_mut()).map(Lease).map_err(|place| {
        let loss = place.loss.unwrap_or("The browser has no page open.");
        fault("no_page", format!("{loss} Fetch a page first."))
    })
}

async fn close_when_idle(place: Weak<Mutex<Place>>, limit: Duration) {
    let mut left = limit;
    loop {
        sleep(left).await;
        let Some(place) = place.upgrade() else { return };
        let mut place = place.lock().await;
        let Some(running) = &place.running else { return };
        left = limit.saturating_sub(running.last_used.elapsed());
        if left.is_zero() {
            place.close("The browser was closed after lying idle.");
            return;
        }
    }
}
