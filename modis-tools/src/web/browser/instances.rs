//! The limit on running browsers, and who gives one up when it is reached.

use std::pin::pin;
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use super::lease::Place;
use crate::io::lock;

/// How often one who waits for a browser looks for a spare one.
const LOOK_INTERVAL: Duration = Duration::from_millis(100);

type SharedPlace = tokio::sync::Mutex<Place>;

#[derive(Debug)]
pub(super) struct Instances {
    permits: Arc<Semaphore>,
    holders: Mutex<Vec<(Weak<SharedPlace>, Arc<Need>)>>,
}

/// Whether a conversation needs its browsers. It does, unless whoever runs its tasks says otherwise.
#[derive(Debug, Default)]
pub(crate) struct Need(Mutex<Tasks>);

#[derive(Debug, Default)]
struct Tasks {
    #[cfg(feature = "a2a")]
    running: usize,
    spare_since: Option<Instant>,
}

#[cfg(feature = "a2a")]
impl Need {
    pub(crate) fn task_begins(&self) {
        let mut tasks = lock(&self.0);
        *tasks = Tasks { running: tasks.running + 1, spare_since: None };
    }

    /// A task that waits for an answer will go on with the page that is open.
    pub(crate) fn task_stops(&self, is_waiting: bool) {
        let mut tasks = lock(&self.0);
        tasks.running -= 1;
        tasks.spare_since = (tasks.running == 0 && !is_waiting).then(Instant::now);
    }

    pub(crate) fn task_is_cancelled(&self) {
        let mut tasks = lock(&self.0);
        tasks.spare_since = (tasks.running == 0).then(Instant::now);
    }
}

impl Instances {
    pub(super) fn new(limit: usize) -> Arc<Self> {
        let permits = Arc::new(Semaphore::new(limit.min(Semaphore::MAX_PERMITS)));
        Arc::new(Self { permits, holders: Mutex::default() })
    }

    /// Waits until there is room for a browser in `place`, closing spare ones to make it.
    pub(super) async fn admit(
        &self,
        place: Weak<SharedPlace>,
        need: Arc<Need>,
    ) -> Option<OwnedSemaphorePermit> {
        let mut turn = pin!(self.permits.clone().acquire_owned());
        let permit = loop {
            match timeout(LOOK_INTERVAL, &mut turn).await {
                Ok(permit) => break permit.ok()?,
                Err(_) => self.close_a_spare(),
            }
        };
        let mut holders = lock(&self.holders);
        let may_hold = |it: Arc<SharedPlace>| it.try_lock().map_or(true, |place| place.is_taken());
        holders.retain(|(it, _)| !it.ptr_eq(&place) && it.upgrade().is_some_and(may_hold));
        holders.push((place, need));
        Some(permit)
    }

    /// The one that has been spare for longest.
    fn close_a_spare(&self) {
        let spare = |(place, need): &(Weak<SharedPlace>, Arc<Need>)| {
            let since = lock(&need.0).spare_since?;
            let place = place.upgrade()?.try_lock_owned().ok()?;
            place.is_taken().then_some((since, place))
        };
        let oldest = lock(&self.holders).iter().filter_map(spare).min_by_key(|(since, _)| *since);
        if let Some((_, mut place)) = oldest {
            place.close(
                "The browser was closed between tasks, since another conversation needed one.",
            );
        }
    }
}
