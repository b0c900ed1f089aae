//! What a tool can see and do while it runs.

use std::any::Any;
use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::cancel::Signal;
use super::pending::Answered;
use crate::io::{lock, runtime};
use crate::{
    Answer, ErrorKind, Pending, Progress, Refusal, Request, Session, StateError, Suspended,
    ToolCall, ToolError,
};

/// One call's view of its [`Session`]. Take it as a `&ToolContext` parameter.
///
/// Clones are cheap and belong to the same call. The default one is for calling a tool's function
/// from a test.
pub struct ToolContext {
    /// `None` for a tool that never looks at its context.
    seen: Option<(Session, ToolCall)>,
    /// Made on first use, so the usual call allocates nothing for it.
    state: OnceLock<Arc<CallState>>,
}

struct CallState {
    signal: Arc<Signal>,
    /// Whether the tool has shown that it watches for cancellation.
    watches_signal: AtomicBool,
    /// Closures on the blocking pool, which nothing can stop.
    threads: AtomicUsize,
    notes: Mutex<Notes>,
    /// What the executor hands to a tool of the library's own.
    attached: OnceLock<Arc<dyn Any + Send + Sync>>,
}

/// What a call leaves for the executor.
#[derive(Default)]
pub(crate) struct Notes {
    pub(crate) stop: Option<Stop>,
    pub(crate) repairs: Vec<String>,
    /// The arguments that an approver put in the place of the model's.
    pub(crate) correction: Option<Value>,
    pub(crate) has_running_thread: bool,
    /// Earlier answers, and whether this run has used each.
    answers: Vec<(Answered, bool)>,
}

pub(crate) enum Stop {
    Waiting(Box<Pending>),
    Refused,
}

impl ToolContext {
    /// A context for running a tool outside a registry. It takes the session's answers to this call.
    pub fn new(session: &Session, call: &ToolCall) -> Self {
        let context = Self::unanswered(session, call);
        if let Some(answers) = session.take_answers(call) {
            lock(&context.shared().notes).answers =
                answers.into_iter().map(|it| (it, false)).collect();
        }
        context
    }

    /// A context for a call that has no answers.
    #[inline]
    pub(crate) fn unanswered(session: &Session, call: &ToolCall) -> Self {
        Self { seen: Some((session.clone(), call.clone())), state: OnceLock::new() }
    }

    /// A context that only takes notes.
    #[inline]
    pub(crate) const fn unseen() -> Self {
        Self { seen: None, state: OnceLock::new() }
    }

    /// A context for one of several runs of this call's tool, each of which has the answers that are left.
    pub(crate) fn for_attempt(&self) -> Self {
        let attempt = Self::unanswered(self.session(), self.call());
        lock(&attempt.shared().notes).answers = lock(&self.shared().notes).answers.clone();
        attempt
    }

    fn shared(&self) -> &Arc<CallState> {
        self.state.get_or_init(|| {
            let signal = self.seen.as_ref().map(|(session, _)| session.signal().child());
            let (watches_signal, threads, notes, attached) = Default::default();
            let signal = signal.unwrap_or_default();
            Arc::new(CallState { signal, watches_signal, threads, notes, attached })
        })
    }

    /// The provider's id for this call.
    pub fn call_id(&self) -> &str {
        self.call().id()
    }

    /// The conversation that the call belongs to.
    pub fn session(&self) -> &Session {
        &self.seen().0
    }

    /// The value of this type that the host [inserted](Session::insert).
    pub fn value<T: Send + Sync + 'static>(&self) -> Option<Arc<T>> {
        self.session().value()
    }

    /// The conversation's [state](Session::state) of type `T`.
    pub fn state<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        self.session().state()
    }

    /// The conversation's [stored state](Session::stored_state) under `key`, which can outlive the process.
    ///
    /// # Errors
    /// The key is in use for another type, or what was restored under it is no `T`.
    pub fn stored_state<T>(&self, key: &str) -> Result<Arc<T>, StateError>
    where
        T: Default + Serialize + DeserializeOwned + Send + Sync + 'static,
    {
        self.session().stored_state(key)
    }

    /// Tells the host how far the call has come.
    pub fn progress(&self, progress: Progress) {
        self.session().report(self.call(), &progress);
    }

    /// Whether the call has been cancelled or has run out of time.
    ///
    /// A tool that checks this, or waits on [`cancelled`](Self::cancelled), gets three seconds to
    /// clean up, and the model is shown what it returns. Any other is dropped at once.
    pub fn is_cancelled(&self) -> bool {
        self.watched_signal().is_raised()
    }

    /// Completes when the call is cancelled or runs out of time.
    pub async fn cancelled(&self) {
        self.watched_signal().raised().await;
    }

    fn watched_signal(&self) -> &Arc<Signal> {
        self.shared().watches_signal.store(true, SeqCst);
        &self.shared().signal
    }

    /// Asks a person, and gives their answer once they have accepted.
    ///
    /// Until then the call is suspended. It is then run again from the top, so ask before doing
    /// anything that must not happen twice, and ask the same thing each time.
    ///
    /// # Errors
    /// There is no answer yet, or it is a refusal. Return the error with `?`: the executor reads
    /// the context, so it may be wrapped in any other error.
    pub fn ask(&self, request: Request) -> Result<Answer, Suspended> {
        let mut notes = lock(&self.shared().notes);
        let Notes { stop, answers, .. } = &mut *notes;
        let prompt = request.prompt().to_owned();
        if matches!(stop, Some(Stop::Waiting(_))) {
            return Err(Suspended::new(prompt, None));
        }
        let fits = |(earlier, used): &&mut (Answered, bool)| {
            !used && earlier.request.asks_the_same(&request)
        };
        let Some((earlier, used)) = answers.iter_mut().find(fits) else {
            drop(notes);
            return Err(self.suspend(request));
        };
        *used = true;
        let answer = earlier.without_lost_correction();
        *stop = answer.refusal().map(|_| Stop::Refused);
        let said = match (answer.refusal(), answer.data().and_then(Value::as_str)) {
            (None, _) => return Ok(answer),
            (_, Some(comment)) => format!(" They said: {comment}"),
            // A model that reads only the question puts it again.
            (Some(Refusal::Declined), None) => " The user said no.".to_owned(),
            _ => String::new(),
        };
        Err(Suspended::new(prompt + &said, answer.refusal()))
    }

    /// Asks, whatever has been answered before.
    pub(crate) fn suspend(&self, mut request: Request) -> Suspended {
        let Notes { stop, answers, .. } = &mut *lock(&self.shared().notes);
        let prompt = request.prompt().to_owned();
        request.id = format!("{}:{}", self.call().id(), answers.len() + 1);
        let answered = answers.iter().map(|(answered, _)| answered.clone()).collect();
        *stop = Some(Stop::Waiting(Box::new(Pending::new(self, request, answered))));
        Suspended::new(prompt, None)
    }

    pub(crate) fn forget_request(&self) {
        lock(&self.shared().notes).stop = None;
    }

    /// The first unused answer from `start` on that corrects the arguments, and its place.
    ///
    /// A request with state is relayed for another call, and a correction is meant for that one.
    pub(crate) fn correction_from(&self, start: usize) -> Option<(usize, Value)> {
        let answers = &lock(&self.state.get()?.notes).answers;
        answers.iter().enumerate().skip(start).find_map(|(at, (earlier, used))| {
            let is_own = !used && earlier.request.state().is_none();
            Some((at, earlier.answer.arguments().filter(|_| is_own)?.clone()))
        })
    }

    /// Notes a correction for the result, and gives its text.
    pub(crate) fn note_correction(&self, arguments: &Value) -> String {
        let notes = &mut *lock(&self.shared().notes);
        (notes.correction, notes.repairs) = (Some(arguments.clone()), Vec::new());
        arguments.to_string()
    }

    /// The request that this call was last suspended on, and its answer, which may be a refusal.
    ///
    /// This is for a tool that cannot ask the same thing twice, such as one that relays another
    /// agent's questions. It goes on from the request's [state](Request::with_state) instead.
    /// Such a call cannot start again with [other arguments](Answer::with_arguments), so an answer
    /// that has any comes as a refusal which names them.
    pub fn take_answer(&self) -> Option<(Request, Answer)> {
        let (request, answer) = self.take_answer_to_pass_on()?;
        let answered = Answered { request, answer };
        let answer = answered.without_lost_correction();
        Some((answered.request, answer))
    }

    /// The same, for a tool that hands the whole answer to the call that asked.
    pub(crate) fn take_answer_to_pass_on(&self) -> Option<(Request, Answer)> {
        let answers = &mut lock(&self.state.get()?.notes).answers;
        // A hook may have asked something since, and the tool must not start again because of that.
        let last = answers.len().checked_sub(1)?;
        let is_untaken = |it: &Answered| it.request.state().is_some_and(|state| state != "taken");
        let at = answers.iter().rposition(|(it, used)| !used && is_untaken(it)).unwrap_or(last);
        let (kept, _) = answers.get_mut(at).filter(|(_, used)| !*used)?;
        let newest = kept.clone();
        // The state has done its job, and may be a whole transcript. A mark stays in its place, so
        // that this answer is never taken for that of a request without state.
        if kept.request.state().is_some() {
            kept.request = kept.request.clone().with_state("taken".into());
        }
        answers.iter_mut().for_each(|(_, used)| *used = true);
        Some((newest.request, newest.answer))
    }

    /// Runs blocking work on another thread, as a plain `fn` tool is run.
    ///
    /// If the call is interrupted while the work goes on, later calls of its batch that could
    /// conflict with it are never started.
    ///
    /// # Errors
    /// The call was cancelled before the work began.
    pub async fn run_blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, ToolError> {
        struct Thread(Arc<CallState>);
        impl Drop for Thread {
            fn drop(&mut self) {
                self.0.threads.fetch_sub(1, SeqCst);
            }
        }
        self.shared().threads.fetch_add(1, SeqCst);
        let (thread, span) = (Thread(self.shared().clone()), tracing::Span::current());
        let done = runtime::handle().spawn_blocking(move || {
            let thread = thread;
            (!thread.0.signal.is_raised()).then(|| span.in_scope(work))
        });
        match done.await {
            Ok(Some(value)) => Ok(value),
            Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
            _ => Err(ToolError::new(ErrorKind::Cancelled, "The call was cancelled.")),
        }
    }

    pub(crate) fn call(&self) -> &ToolCall {
        &self.seen().1
    }

    fn seen(&self) -> &(Session, ToolCall) {
        static UNUSED: LazyLock<(Session, ToolCall)> =
            LazyLock::new(|| (Session::new(), ToolCall::new("", "", "")));
        self.seen.as_ref().unwrap_or_else(|| &UNUSED)
    }

    pub(crate) fn attach(&self, value: Arc<dyn Any + Send + Sync>) {
        self.shared().attached.get_or_init(|| value);
    }

    pub(crate) fn attached<T: Any + Send + Sync>(&self) -> Option<Arc<T>> {
        self.state.get()?.attached.get()?.clone().downcast().ok()
    }

    /// The same conversation, cancelled when this call is interrupted.
    pub(crate) fn session_of_call(&self) -> Session {
        self.session().child_under(&self.shared().signal)
    }

    pub(crate) fn note_repairs(&self, repairs: Vec<String>) {
        lock(&self.shared().notes).repairs = repairs;
    }

    pub(crate) fn was_interrupted(&self) -> bool {
        self.shared().signal.is_raised()
    }

    /// Tells the tool to stop. Returns whether it is listening.
    pub(crate) fn interrupt(&self) -> bool {
        self.shared().signal.raise();
        self.is_watching()
    }

    /// Whether the tool has looked at its cancellation, and so may have returned early because of it.
    #[inline]
    pub(crate) fn is_watching(&self) -> bool {
        self.state.get().is_some_and(|state| state.watches_signal.load(SeqCst))
    }

    /// Whether the call may have left notes, or looked at its cancellation.
    #[inline]
    pub(crate) fn is_touched(&self) -> bool {
        self.state.get().is_some()
    }

    pub(crate) fn take_notes(&self) -> Notes {
        let Some(state) = self.state.get() else { return Notes::default() };
        let has_running_thread = state.threads.load(SeqCst) > 0;
        Notes { has_running_thread, ..std::mem::take(&mut *lock(&state.notes)) }
    }
}

impl Clone for ToolContext {
    fn clone(&self) -> Self {
        let state = OnceLock::from(self.shared().clone());
        Self { seen: self.seen.clone(), state }
    }
}

impl Default for ToolContext {
    fn default() -> Self {
        Self::new(&Session::new(), &ToolCall::new("", "", ""))
    }
}

impl fmt::Debug for ToolContext {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ToolContext").field("call_id", &self.call_id()).finish_non_exhaustive()
    }
}
