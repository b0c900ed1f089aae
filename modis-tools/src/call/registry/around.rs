//! Wrappers: the host's code around each run of a tool.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use tokio::sync::watch::Sender;

use super::execute::{BatchState, Scope, annotate, conclude};
use super::full::hindrance;
use super::supervise::{GRACE, contained, interruption, watch};
use super::{CheckedCall, ToolRegistry};
use crate::call::session::Stop;
use crate::io::runtime::on_heap;
use crate::io::runtime::{sleep, until};
use crate::{AnyTool, ErrorKind, Tool, ToolCall, ToolError, ToolResult};

/// What a [wrapper](ToolRegistry::around_call) wraps: the wrappers after it, and then the tool.
#[derive(Clone)]
pub struct Next {
    attempts: Arc<Attempts>,
    wrapper: usize,
}

/// The runs of one call's tool.
struct Attempts {
    registry: ToolRegistry,
    tool: AnyTool,
    call: CheckedCall,
    arguments: String,
    batch: Option<Arc<BatchState>>,
    running: Sender<usize>,
    has_started: AtomicBool,
    /// The result of a run after which there must be no other.
    last_word: OnceLock<ToolResult>,
}

impl Next {
    /// Runs the call that the wrapper was given. Each run has the tool's whole time limit.
    ///
    /// The tool does not run again once it is suspended or cancelled, or while an earlier run that
    /// may change something is still on its thread. That run's result is given again instead.
    pub fn run(&self, call: CheckedCall) -> impl Future<Output = ToolResult> + Send + use<> {
        let Self { attempts, wrapper } = self.clone();
        async move {
            match attempts.registry.settings.around.get(wrapper) {
                Some(wrap) => {
                    let next = Self { attempts: attempts.clone(), wrapper: wrapper + 1 };
                    attempts.adopt(wrap((call, next)).await)
                }
                None => attempts.run_tool().await,
            }
        }
    }
}

impl fmt::Debug for Next {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Next").finish_non_exhaustive()
    }
}

impl Attempts {
    async fn run_tool(&self) -> ToolResult {
        struct Counted<'a>(&'a Sender<usize>);
        impl Drop for Counted<'_> {
            fn drop(&mut self) {
                self.0.send_modify(|running| *running -= 1);
            }
        }
        if let Some(result) = self.last_word.get() {
            return result.clone();
        }
        let (context, scope) = (self.call.context().for_attempt(), self.batch.as_ref());
        let outcome = match hindrance(&self.call, context.session()) {
            Some(_) if self.has_started.load(Ordering::Relaxed) => Err(interruption(None, None)),
            Some(error) => Err(error),
            None => {
                self.has_started.store(true, Ordering::Relaxed);
                self.running.send_modify(|running| *running += 1);
                let _counted = Counted(&self.running);
                let work = self.registry.start(&self.tool, &self.arguments, &context, scope);
                watch(Box::pin(work), &context, self.registry.limit_of(&self.tool)).await
            }
        };
        let is_cancelled = context.session().is_cancelled();
        let notes = context.take_notes();
        let is_unsafe = notes.has_running_thread && !self.tool.definition().is_read_only();
        let result = conclude(&self.call, notes, self.call.name(), outcome, scope);
        if is_cancelled || is_unsafe || result.pending().is_some() {
            self.last_word.get_or_init(|| result.clone());
        }
        result
    }

    /// Makes what a wrapper returned the answer to this call, though it may be another's, from a cache.
    fn adopt(&self, result: ToolResult) -> ToolResult {
        let (call, name) = (ToolCall::clone(&self.call), self.call.name());
        match self.last_word.get().filter(|own| own.pending().is_some()) {
            Some(suspended) => suspended.clone(),
            None if result.pending().is_some() => {
                let message = "A wrapper answered with another call's request.";
                ToolResult::of(call, name, Err(ToolError::new(ErrorKind::Internal, message)))
            }
            None => result.readdressed(call, name),
        }
    }

    /// Completes when the wrappers have had their time, or the session is cancelled, with no tool running.
    async fn stalled(&self) -> ToolError {
        let (session, limit) = (self.call.context().session(), self.registry.settings.timeout);
        let mut running = self.running.subscribe();
        let idle = async {
            loop {
                let is_idle = *running.borrow_and_update() == 0;
                if !is_idle {
                    let _ = running.changed().await;
                } else if let Err(stop) =
                    until(running.changed(), until(session.cancelled(), sleep(limit))).await
                {
                    return stop.is_err().then_some(limit);
                }
            }
        };
        // A wrapper may hold a run that it no longer polls.
        let abandoned = async {
            session.cancelled().await;
            sleep(2 * GRACE).await;
        };
        let passed_limit = until(idle, abandoned).await.unwrap_or_default();
        if self.has_started.load(Ordering::Relaxed) {
            return interruption(None, passed_limit);
        }
        let cause = passed_limit.map_or("the run was cancelled", |_| "a wrapper timed out");
        ToolError::never_started(cause)
    }
}

/// Runs a call that has passed its checks, inside the registry's wrappers.
pub(super) async fn run(
    registry: &ToolRegistry,
    tool: &AnyTool,
    call: CheckedCall,
    arguments: String,
    scope: Scope<'_>,
) -> ToolResult {
    let attempts = Arc::new(Attempts {
        registry: registry.clone(),
        tool: tool.clone(),
        call: call.clone(),
        arguments,
        batch: scope.cloned(),
        running: Sender::new(0),
        has_started: AtomicBool::new(false),
        last_word: OnceLock::new(),
    });
    let wrapped = contained(Next { attempts: attempts.clone(), wrapper: 0 }.run(call.clone()));
    let outcome = until(wrapped, on_heap(|| attempts.stalled())).await.flatten();
    let notes = call.context().take_notes();
    match outcome {
        // A wrapper may ask, as a tool may.
        Ok(result) if !matches!(notes.stop, Some(Stop::Waiting(_))) => annotate(result, notes),
        outcome => {
            let outcome = outcome.map(|_| Default::default());
            conclude(&call, notes, call.name(), outcome, scope)
        }
    }
}
