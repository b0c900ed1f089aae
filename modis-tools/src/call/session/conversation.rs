//! What lasts from one call to the next.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::cancel::Signal;
use super::host::{Host, Needs};
use super::pending::Answered;
use super::stored::Stored;
use crate::io::lock;
use crate::{Answer, Pending, Progress, StateError, ToolCall};

type TypeMap = HashMap<TypeId, Arc<dyn Any + Send + Sync>>;
type Listener = Arc<dyn Fn(&ToolCall, &Progress) + Send + Sync>;

/// One conversation: the host's values, the tools' own state, answers and cancellation.
///
/// Clones are cheap and share everything.
#[derive(Clone, Default)]
pub struct Session(Arc<Inner>);

#[derive(Default)]
struct Inner {
    shared: Arc<Shared>,
    stored: Arc<Stored>,
    signal: Arc<Signal>,
    listener: Mutex<Option<Listener>>,
}

/// What a child shares with its parent.
#[derive(Default)]
struct Shared {
    host: Mutex<Host>,
    states: Mutex<TypeMap>,
    answers: Mutex<Vec<(Pending, Vec<Answered>)>>,
    /// Spares the usual call the lock.
    has_answers: AtomicBool,
}

impl Shared {
    fn of(host: Host) -> Arc<Self> {
        Arc::new(Self { host: Mutex::new(host), ..Self::default() })
    }
}

/// The way back to the conversation in which a call was suspended, within one process.
#[derive(Clone)]
pub(super) struct Home {
    host: Host,
    /// Weak, since a suspended call must not keep a conversation's processes and files alive.
    shared: Weak<Shared>,
    stored: Weak<Stored>,
}

impl Session {
    /// A new conversation.
    pub fn new() -> Self {
        Self::default()
    }

    /// A registry's default session.
    pub(crate) fn of_registry() -> Self {
        let session = Self::new();
        lock(&session.0.shared.host).is_default = true;
        session
    }

    /// The same conversation with its own cancellation and progress listener, for one run or request.
    ///
    /// Cancelling this session cancels the child; cancelling the child leaves this one usable.
    #[must_use]
    pub fn child(&self) -> Self {
        self.derive(self.0.shared.clone(), self.0.stored.clone())
    }

    /// A child without the stored state, so that a run's own is all there is, whatever a copy of
    /// that run or another replica has done since.
    #[cfg(feature = "agent")]
    pub(crate) fn child_without_stored_state(&self) -> Self {
        self.derive(self.0.shared.clone(), Arc::default())
    }

    /// A new conversation that starts with this one's host values and owner, and is cancelled with it.
    #[must_use]
    pub fn fork(&self) -> Self {
        self.derive(Shared::of(lock(&self.0.shared.host).forked()), Arc::default())
    }

    /// Where a call goes on if the host names no session: its own, if this process still knows it.
    pub(crate) fn for_resuming(&self, pending: &Pending) -> Self {
        let Some(Home { host, shared, stored }) = pending.home() else { return self.clone() };
        let shared = shared.upgrade().unwrap_or_else(|| Shared::of(host.clone()));
        self.derive(shared, stored.upgrade().unwrap_or_default())
    }

    /// What a call that is suspended here needs of a session, and its way back to this one.
    pub(super) fn origin(&self) -> (Needs, Option<Home>) {
        let host = lock(&self.0.shared.host).clone();
        let (shared, stored) = (Arc::downgrade(&self.0.shared), Arc::downgrade(&self.0.stored));
        (host.needs(), (!host.is_default).then_some(Home { host, shared, stored }))
    }

    /// Why this session must not resume the call: it would run as nobody, or as somebody else.
    pub(crate) fn why_unfit_for(&self, pending: &Pending) -> Option<String> {
        lock(&self.0.shared.host).lacks(&pending.session)
    }

    /// A child that `signal` cancels.
    pub(super) fn child_under(&self, signal: &Arc<Signal>) -> Self {
        let Inner { shared, stored, listener, .. } = &*self.0;
        let (shared, stored) = (shared.clone(), stored.clone());
        let listener = Mutex::new(lock(listener).clone());
        Self(Arc::new(Inner { shared, stored, signal: signal.child(), listener }))
    }

    fn derive(&self, shared: Arc<Shared>, stored: Arc<Stored>) -> Self {
        let listener = Mutex::new(lock(&self.0.listener).clone());
        Self(Arc::new(Inner { shared, stored, signal: self.0.signal.child(), listener }))
    }

    /// Gives tools a value, such as the user's identity, replacing any other of its type.
    pub fn insert<T: Send + Sync + 'static>(&self, value: T) {
        let replaced = lock(&self.0.shared.host).insert(value);
        drop(replaced);
    }

    /// Says whom the conversation is for, such as a user's id. A call that is suspended here can
    /// then be resumed only in a session with the same owner, in any process.
    pub fn set_owner(&self, owner: impl Into<String>) {
        lock(&self.0.shared.host).owner = Some(owner.into());
    }

    /// The value of this type that the host inserted.
    pub fn value<T: Send + Sync + 'static>(&self) -> Option<Arc<T>> {
        lock(&self.0.shared.host).get()
    }

    /// This conversation's state of type `T`, made on first use. Put what changes in a `Mutex`.
    pub fn state<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        let states = &self.0.shared.states;
        let found = lock(states).get(&TypeId::of::<T>()).and_then(|it| it.clone().downcast().ok());
        found.unwrap_or_else(|| {
            let fresh = Arc::new(T::default());
            let stored = lock(states).entry(TypeId::of::<T>()).or_insert(fresh.clone()).clone();
            stored.downcast().unwrap_or(fresh)
        })
    }

    /// This conversation's state under `key`, made on first use. Unlike [`state`](Self::state), it
    /// can be [saved](Self::save_state), and the agent loop keeps it in its run.
    ///
    /// # Errors
    /// The key is in use for another type, or what was restored under it is no `T`.
    pub fn stored_state<T>(&self, key: &str) -> Result<Arc<T>, StateError>
    where
        T: Default + Serialize + DeserializeOwned + Send + Sync + 'static,
    {
        self.0.stored.get(key)
    }

    /// All [stored state](Self::stored_state) as JSON, by key. A state whose lock a panic has
    /// poisoned goes back to what was last saved or restored. Restored state that no tool has asked
    /// for, or that does not fit the type asked for, is saved again unchanged.
    ///
    /// ```
    /// use std::sync::Mutex;
    ///
    /// let (before, after) = (modis_tools::Session::new(), modis_tools::Session::new());
    /// *before.stored_state::<Mutex<u32>>("count")?.lock().unwrap() += 1;
    /// after.restore_state(before.save_state()?);
    /// assert_eq!(*after.stored_state::<Mutex<u32>>("count")?.lock().unwrap(), 1);
    /// # Ok::<(), modis_tools::StateError>(())
    /// ```
    ///
    /// # Errors
    /// A state has no JSON form, such as a NaN or a map whose keys are tuples.
    pub fn save_state(&self) -> Result<Map<String, Value>, StateError> {
        self.0.stored.save()
    }

    /// Takes in what [`save_state`](Self::save_state) gave. A key that is here already keeps its
    /// state, unless that was never saved and is still the default.
    pub fn restore_state(&self, saved: Map<String, Value>) {
        self.0.stored.restore(saved);
    }

    /// Sets the function that hears of each call's progress. It should return quickly.
    pub fn on_progress(&self, listener: impl Fn(&ToolCall, &Progress) + Send + Sync + 'static) {
        *lock(&self.0.listener) = Some(Arc::new(listener));
    }

    /// Interrupts the running calls, and keeps any other from starting. There is no way back:
    /// to stop one run only, cancel a [`child`](Self::child).
    pub fn cancel(&self) {
        self.0.signal.raise();
    }

    /// Whether the session has been cancelled.
    #[inline]
    pub fn is_cancelled(&self) -> bool {
        self.0.signal.is_raised()
    }

    /// Completes when the session is cancelled.
    pub async fn cancelled(&self) {
        self.0.signal.raised().await;
    }

    /// Answers a suspended call. Executing [that call](Pending::call) in this session then goes on.
    ///
    /// The answer counts once, and only for that request of that call with those arguments.
    /// Neither the call nor its batch starts unless this session has the [owner](Self::set_owner),
    /// and the types of [host value](Self::insert), of the one in which it was suspended.
    pub fn answer(&self, pending: &Pending, answer: Answer) {
        let mut answers = lock(&self.0.shared.answers);
        answers.retain(|(earlier, _)| earlier.call() != pending.call());
        answers.push((pending.clone(), pending.answers_with(answer)));
        self.0.shared.has_answers.store(true, Ordering::SeqCst);
    }

    /// Whether a tool has kept [state](Self::state) here.
    #[cfg(feature = "mcp")]
    pub(crate) fn has_state(&self) -> bool {
        !lock(&self.0.shared.states).is_empty() || !self.0.stored.is_empty()
    }

    /// Whether both are views of one conversation.
    #[cfg(feature = "mcp")]
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0.shared, &other.0.shared)
    }

    #[inline]
    pub(crate) fn may_have_answers(&self) -> bool {
        self.0.shared.has_answers.load(Ordering::SeqCst)
    }

    /// Why this session must not resume some of these calls. Their answers are dropped.
    pub(crate) fn refuse_to_resume(&self, calls: &[ToolCall]) -> Option<String> {
        let mut answers = self.may_have_answers().then(|| lock(&self.0.shared.answers))?;
        let mut reason = None;
        answers.retain(|(pending, _)| {
            let unfit = calls.contains(pending.call()).then(|| self.why_unfit_for(pending));
            unfit.flatten().map(|why| reason = Some(why)).is_none()
        });
        self.0.shared.has_answers.store(!answers.is_empty(), Ordering::SeqCst);
        reason
    }

    pub(super) fn take_answers(&self, call: &ToolCall) -> Option<Vec<Answered>> {
        self.take_answered(call).map(|(_, answers)| answers)
    }

    fn take_answered(&self, call: &ToolCall) -> Option<(Pending, Vec<Answered>)> {
        let mut answers = self.may_have_answers().then(|| lock(&self.0.shared.answers))?;
        let found = answers.iter().position(|(answered, _)| answered.call() == call);
        let taken = answers.swap_remove(found?);
        self.0.shared.has_answers.store(!answers.is_empty(), Ordering::SeqCst);
        self.why_unfit_for(&taken.0).is_none().then_some(taken)
    }

    pub(crate) fn has_answers_for(&self, call: &ToolCall) -> bool {
        let has_some = || lock(&self.0.shared.answers).iter().any(|(it, _)| it.call() == call);
        self.may_have_answers() && has_some()
    }

    /// Suspends a call that was accepted and cannot run now, so that its answers are not lost.
    pub(crate) fn put_off(
        &self,
        call: &ToolCall,
        why: &str,
    ) -> Option<Result<Pending, crate::Suspended>> {
        let (pending, answers) = self.take_answered(call)?;
        pending.put_off(answers, why)
    }

    pub(super) fn signal(&self) -> &Arc<Signal> {
        &self.0.signal
    }

    pub(super) fn report(&self, call: &ToolCall, progress: &Progress) {
        let listener = lock(&self.0.listener).clone();
        listener.inspect(|listener| listener(call, progress));
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session").field("cancelled", &self.is_cancelled()).finish_non_exhaustive()
    }
}
